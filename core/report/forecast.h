/* What a job will measure, and whether its budget can decide anything. */
#pragma once

#include "core/job/run.h"

/* Both return {"job", "cases": [{"name", "axes"}], "tried", "round_s", "needed_s", "warnings"}.
 * "needed_s" is the least time in which a run of two commits could flag any of the cases. */

/* From the job alone: a case for each point, and a round as short as any can be. */
json_t *forecast_from_job(const Job *job);

/* From tasks that each ran one round. Cases also have a "target", "metric", "value" and "unit". If
 * anything failed, there is a "failure" (see core/base/verdict.h) too. */
json_t *forecast_from_trial(const Run *run, const json_t *tasks);
