/* Stores events with one statement for each kind. Repeating an event changes nothing. */
#pragma once

#include "coordinator/store/messages/agent_event.h"
#include "coordinator/store/sql/db.h"

enum {
    STORE_MAX_FARM_FAILURES = 3, /* a task is given up once the farm has failed it this often */
    STORE_FREE_ATTEMPTS = 20, /* until then, a lease that never reached its agent is no failure */
};

/* Sets the fate of each entry; inside a transaction, that holds only if it commits. It passes
 * over tasks that others have locked. An entry with no `key` is the farm's own word. */
bool store_batch(Db *db, AgentEvent *const *entries, guint count, int lease_s, GError **error);
