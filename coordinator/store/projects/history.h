/* Measurements across runs, in the forms that core/project/history.h and drift.h take. */
#pragma once

#include "coordinator/store/sql/db.h"

bool store_facts(Db *db, gint64 run, const json_t *facts, GError **error);

/* The few finished runs before `run` that its legacy side can be checked against. */
json_t *store_earlier_runs(Db *db, gint64 run, const json_t *facts, GError **error);

/* {"facts", "series"} from a job's last `limit` nightly runs, with their changes found. */
json_t *store_history(Db *db, const char *project, const char *file, gint64 limit, GError **error);

/* [{"file", "name"}] of the jobs that the project's nights have measured. */
json_t *store_nightly_jobs(Db *db, const char *project, GError **error);
