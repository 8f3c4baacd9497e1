/* How the farm is doing, as page_farm() takes it. */
#pragma once

#include "coordinator/store/sql/db.h"

/* For each target of tasks that are queued, at work or among the last to have started: {"target",
 * "queued", "active", "oldest_wait_s", "recent_wait_s": the median of those last}. */
json_t *store_queue(Db *db, GError **error);

/* {agent: {"tasks", "failures": the last few, of the last week}}. */
json_t *store_agents_work(Db *db, GError **error);
