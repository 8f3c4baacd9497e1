/* Gives the runs and projects that an earlier release stored what the pages need. That means
 * reading all their rounds, so it is done while the farm works, newest first. */
#pragma once

#include "coordinator/store/sql/db.h"

/* A thread's function, which takes the Farm. It returns once nothing is left. */
void *page_cache_refill_run(void *data);

/* Outlines one run now, if it is over and has no outline. */
bool page_cache_refill_index(Db *db, gint64 run, GError **error);
