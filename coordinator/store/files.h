/* Traces and builds' outputs. They arrive in pieces, through store_batch(). */
#pragma once

#include "coordinator/store/sql/db.h"
#include "core/protocol/wire.h"

/* Appends a file of a run's to `content`, and returns {"file": NAME}; JSON null if there is none.
 */
json_t *store_trace(Db *db, gint64 run, const char *id, GString *content, GError **error);

/* Answers a `want` for a file of the build that `lease` needs: fills in `chunk`, and sets `*bytes`
 * unless that then has an "error". */
bool store_built_chunk(Db *db, Lease lease, const json_t *want, json_t *chunk, GBytes **bytes,
                       GError **error);
