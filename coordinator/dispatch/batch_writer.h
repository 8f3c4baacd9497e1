/* Stores events in batches, on a thread of its own, while the dispatcher gathers the next batch.
 * All of these functions are for the dispatcher's thread. */
#pragma once

#include "coordinator/context.h"
#include "coordinator/store/messages/agent_event.h"

typedef struct BatchWriter BatchWriter;

BatchWriter *batch_writer_new(const Farm *farm, GError **error);
void batch_writer_free(BatchWriter *writer);

/* Takes `entry`. When too much is waiting already it is dropped, and its agent says it again. */
void batch_writer_add(BatchWriter *writer, AgentEvent *entry);

/* Starts a batch if one is due. Returns one whose fates are final, for the caller to release; or
 * NULL. Call it again when batch_writer_fd() can be read, or BATCH_WRITER_TICK_MS have passed. */
GPtrArray *batch_writer_turn(BatchWriter *writer);
int batch_writer_fd(const BatchWriter *writer);

enum { BATCH_WRITER_TICK_MS = 100 };
