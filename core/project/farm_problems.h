/* What is wrong with a farm. */
#pragma once

#include "core/base/json.h"

/* Returns an object of new alerts, each under a key that stays the same while its cause lasts.
 *
 *   agents  [{"name", "devices", "online", "unavailable": why, "busy": whether it has a task}]
 *   waits   [{"target", "devices": a count, "wait_s"}], of tasks that have been queued too long */
json_t *farm_problems_find(const json_t *agents, const json_t *waits);
