/* Runs, and what has been measured for them. */
#pragma once

#include "coordinator/store/sql/db.h"
#include "core/job/run.h"

/* Members that are NULL or 0 pass every run. */
typedef struct {
    const char *project, *kind;
    gint64 pull, before, limit;
} RunFilter;

/* A run is found if any of these fits it. Members that are NULL or 0 fit none. */
typedef struct {
    gint64 run, pull;
    const char *commit; /* how either side's begins */
    const char *job;    /* a part of its name, in any case */
    gint64 limit;
} RunSearch;

/* Inside a transaction: queues a run with one task for each of its targets. They take their turn as
 * if they had come `delay_s` later. Returns its id, or 0. */
gint64 store_add_run(Db *db, const Run *run, const char *submitter, int delay_s, GError **error);

/* Ends its tasks, unless they are all over. Agents learn of it at their next heartbeat. */
bool store_cancel_run(Db *db, gint64 id, const char *reason, bool *cancelled, GError **error);

/* Newest first, as docs/api.md describes them. */
json_t *store_list_runs(Db *db, const RunFilter *filter, GError **error);

/* The same: one, as db_row() returns it; and those that are found, the best fits first. */
json_t *store_listed_run(Db *db, gint64 id, GError **error);
json_t *store_search_runs(Db *db, const RunSearch *search, GError **error);

/* {"spec", "report"}, as db_row() returns it. The report is null until the run is over. */
json_t *store_run(Db *db, gint64 id, GError **error);

/* Arrays, in the order of the run's targets:
 *   progress: {"target", "state", "progress", "agent"}
 *   results:  {"target", "result", "rounds"}, as report_build() takes them
 *   logs:     {"target", "attempt", "name", "text"} */
json_t *store_run_progress(Db *db, gint64 id, GError **error);
json_t *store_run_results(Db *db, gint64 id, GError **error);
json_t *store_run_logs(Db *db, gint64 id, GError **error);

/* The last `characters` of up to `count` logs. Those of earlier attempts are left out first. */
json_t *store_log_ends(Db *db, gint64 id, gint64 count, gint64 characters, GError **error);

bool store_report(Db *db, gint64 id, const json_t *report, GError **error);
