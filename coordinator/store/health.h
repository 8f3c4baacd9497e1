/* What the farm's alerts and metrics are made from. */
#pragma once

#include "coordinator/store/sql/db.h"

/* The two inputs of farm_problems_find(). Unless `all`, only agents that may have a device in
 * quarantine. */
json_t *store_agents_health(Db *db, bool all, GError **error);
json_t *store_long_waits(Db *db, int limit_s, GError **error);

/* [{"metric", "labels": {NAME: TEXT}, "value"}], with each metric's rows together. */
json_t *store_metrics(Db *db, GError **error);
