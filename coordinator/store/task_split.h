/* Splits a run into tasks: for each target its shards, and a build that they wait for. */
#pragma once

#include "coordinator/store/sql/db.h"
#include "core/job/run.h"

/* Call it in the transaction that adds the run. The tasks rank as if queued `delay_s` later. */
bool store_add_tasks(Db *db, gint64 run_id, const Run *run, int delay_s, GError **error);
