/* Carries out a task: builds its sides, leases its devices, and measures each comparison. */
#pragma once

#include "agent/task/task.h"

/* Returns the task's result: {"host", "kernel", "devices", "builds", "started_at", "version",
 * "measure_s", "notes"}, with any "warning", and a "failure" if it did not get to its end.
 * "notes" are for those who wait for the run's other tasks; see core/report/notes.h. */
json_t *runner_run(const Task *task);

/* Only builds, for devices that may be another host's. The result becomes other tasks' `built`. */
json_t *runner_build(const Task *task);
