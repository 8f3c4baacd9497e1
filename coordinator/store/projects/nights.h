/* Nights, and the commits that they are compared with. Rows are as db_row() returns them. */
#pragma once

#include "coordinator/store/sql/db.h"

/* Queues a night, unless one is waiting to start already. {"id"} of either. */
json_t *store_add_night(Db *db, const char *project, GError **error);

/* {"now", "until"}, in seconds since 1970: the schedule has been followed up to then. It begins
 * when this is first asked. */
json_t *store_schedule(Db *db, const char *project, GError **error);
bool store_scheduled_until(Db *db, const char *project, gint64 until_s, GError **error);

/* The oldest that has not been assessed: {"id", "plan", "failures", "due", "measured": whether all
 * of its runs have reports}. */
json_t *store_current_night(Db *db, const char *project, GError **error);

/* {"plan", "assessed"}. */
json_t *store_night(Db *db, const char *project, gint64 id, GError **error);

bool store_night_plan(Db *db, gint64 id, const json_t *plan, GError **error);
bool store_night_failed(Db *db, gint64 id, gint64 wait_s, GError **error);
bool store_night_assessed(Db *db, gint64 id, GError **error);

/* {target or "": commit}. A file that has none takes those of a job with its `name`. */
json_t *store_baselines(Db *db, const char *project, const char *file, const char *name,
                        GError **error);
bool store_baseline(Db *db, const char *project, const char *file, const char *name,
                    const char *target, const char *commit, GError **error);
