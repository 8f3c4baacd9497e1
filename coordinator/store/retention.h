/* The deletions behind upkeep/retention.h. */
#pragma once

#include "coordinator/store/sql/db.h"

/* Removes the slices, logs and files of at most `limit` runs that ended over `days` ago. */
bool store_prune_runs(Db *db, int days, int limit, gint64 *count, GError **error);

/* An upload leans on earlier ones of its name, so they go together, once none has been used for
 * `days`. */
bool store_prune_uploads(Db *db, int days, GError **error);

/* What nothing reads any more: builds' outputs once their run has ended, and old failures. */
bool store_prune_leftovers(Db *db, GError **error);
