/* Brings every run to an end: takes back leases that have run out, gives up tasks that no agent
 * can take, and writes the report of each run whose tasks are done. */
#pragma once

#include "coordinator/context.h"

/* A GThreadFunc for a Farm. It returns when the farm stops. */
void *run_upkeep_run(void *data);
