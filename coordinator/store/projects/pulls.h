/* Pull requests: when each is to be looked at, and its state. Rows are as db_row() returns them. */
#pragma once

#include "coordinator/store/sql/db.h"

/* Has it looked at as soon as may be. */
bool store_wake_pull(Db *db, const char *project, gint64 number, GError **error);

/* An object if it is time to list the project's pull requests, which it then is not for `poll_s`.
 */
json_t *store_claim_poll(Db *db, const char *project, int poll_s, GError **error);

/* Wakes those of `listed` (from forge_open_pulls()) that have changed, and those that have left it.
 * The first time, they are only noted, with the "adopted" head. */
bool store_polled(Db *db, const char *project, const json_t *listed, GError **error);

/* [{"number", "state", "wakes", "failures"}] of some that are due. */
json_t *store_due_pulls(Db *db, const char *project, GError **error);

/* {"state"}. */
json_t *store_pull(Db *db, const char *project, gint64 number, GError **error);
bool store_pull_state(Db *db, const char *project, gint64 number, const json_t *state,
                      GError **error);

/* Ends a look that began at `wakes`. Without a `stamp`, the next poll brings another. */
bool store_pull_seen(Db *db, const char *project, gint64 number, gint64 wakes, const char *stamp,
                     GError **error);
bool store_pull_failed(Db *db, const char *project, gint64 number, gint64 wakes, gint64 wait_s,
                       const char *message, GError **error);

/* [{"number", "outcome", "adopted"}] of the open ones with this head, from their states. */
json_t *store_pulls_at(Db *db, const char *project, const char *head, GError **error);

/* [{"number", "state"}] of the open ones that have a merge base. */
json_t *store_planned_pulls(Db *db, const char *project, GError **error);

/* {"rank", "digest"}. */
json_t *store_status(Db *db, const char *project, const char *commit, GError **error);
bool store_put_status(Db *db, const char *project, const char *commit, gint64 rank,
                      const char *digest, GError **error);

/* [{"id", "first_try", "done"}] of its runs, oldest first. */
json_t *store_pull_runs(Db *db, const char *project, gint64 number, GError **error);
