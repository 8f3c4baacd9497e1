/* Cases and boundaries over commits. Single rows are as db_row() returns them. */
#pragma once

#include "coordinator/store/sql/db.h"

/* Up to `limit` outlined runs of the job that `run` is of, around it and oldest first:
 * {"run", "commit", "subject", "at", "job", "kind", "facts", "boundaries"}. */
json_t *store_runs_around(Db *db, gint64 run, const char *kind, gint64 limit, GError **error);

/* The same, of the runs whose ids are in the array `runs`. */
json_t *store_moments(Db *db, const json_t *runs, GError **error);

/* {run id: {"legacy", "candidate", "ratio", "verdict", "device", "unit"}} for those of `runs` that
 * measured the case's candidate side. */
json_t *store_points(Db *db, const json_t *runs, const char *key, GError **error);

/* [{"result": a row of the run's report}] for each metric of the case that has `key`. */
json_t *store_case_metrics(Db *db, gint64 run, const char *key, GError **error);

/* {"alert", "finding"} for each of `steps`: the oldest alert, and the latest bisection, of a case
 * that got worse in a run. Either may be null. A step has a "run", and a case's identity. */
json_t *store_blames(Db *db, const json_t *steps, GError **error);

/* `trend` is {"last_run", "steps", "boundaries"}. It does not replace a later one. */
bool store_put_trend(Db *db, const char *project, const char *file, const json_t *trend,
                     GError **error);

/* {"steps", "boundaries"} for each of a project's `limit` jobs that ran last. */
json_t *store_trends(Db *db, const char *project, gint64 limit, GError **error);

/* {"project", "file"} for each job that nights have measured, but that has no trend. */
json_t *store_missing_trends(Db *db, GError **error);

/* {"verdicts": of its last night's nightly runs, "troubled": whether that left a job unrun,
 *  "alerted": whether a regression or a creep is open}. */
json_t *store_standing(Db *db, const char *project, GError **error);
