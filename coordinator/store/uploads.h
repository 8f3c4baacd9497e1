/* Source that clients have uploaded. Unlike a mirror it cannot be fetched again, so it is kept in
 * the database. */
#pragma once

#include "coordinator/store/sql/db.h"

/* Stores the pack at `path`. `trees` is separated by commas. */
bool store_upload(Db *db, const char *project, const char *trees, const char *path, GError **error);

/* {"id", "trees": [...]} for each of the project's uploads, oldest first. */
json_t *store_uploads(Db *db, const char *project, GError **error);

/* {"trees": [...]}: the `limit` that were uploaded last. Any that is half way to `keep_days` (0 for
 * no end) is left out, so that none goes while a client makes a pack that leans on it. */
json_t *store_recent_trees(Db *db, const char *project, int limit, int keep_days, GError **error);

/* Writes an upload's pack to `path`. */
bool store_copy_upload(Db *db, gint64 id, const char *path, GError **error);
