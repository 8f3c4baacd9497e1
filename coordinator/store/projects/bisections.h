/* Bisections (core/project/bisect.h). Rows are as db_row() returns them. */
#pragma once

#include "coordinator/store/sql/db.h"

/* To follow `row` of the run's report. `alert` may be 0. Returns the id, or 0. */
gint64 store_add_bisection(Db *db, gint64 run, gint64 alert, const json_t *row, GError **error);

/* {"id", "run_id", "alert_id", "body", "failures"}: one, the one of a run that is not over, and
 * all that can take a step. */
json_t *store_bisection(Db *db, gint64 id, GError **error);
json_t *store_running_bisection(Db *db, gint64 run, GError **error);
json_t *store_due_bisections(Db *db, GError **error);

/* It is over if it has a finding. */
bool store_put_bisection(Db *db, gint64 id, const json_t *body, GError **error);
bool store_bisection_failed(Db *db, gint64 id, gint64 wait_s, GError **error);
