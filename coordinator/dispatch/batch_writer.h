/* Stores entries in batches, on a thread of its own, while the dispatcher gathers the next batch.
 * All of these functions are for the dispatcher's thread. */
#pragma once

#include "coordinator/context.h"
#include "coordinator/store/messages/agent_event.h"

typedef struct Clerk Clerk;

Clerk *clerk_new(const Farm *farm, GError **error);
void clerk_free(Clerk *clerk);

/* Takes `entry`. When too much is waiting already it is dropped, and its agent says it again. */
void clerk_add(Clerk *clerk, Entry *entry);

/* Starts a batch if one is due. Returns one whose fates are final, for the caller to release; or
 * NULL. Call it again when clerk_fd() can be read, or CLERK_TICK_MS have passed. */
GPtrArray *clerk_turn(Clerk *clerk);
int clerk_fd(const Clerk *clerk);

enum { CLERK_TICK_MS = 100 };
