/* Frozen tiers: devices on which a job's two sides must choose, and take, the same. */
#pragma once

#include "core/job/run.h"
#include "core/measure/case.h"

/* Whether the comparison is held to that on `device`, which may be NULL. */
bool frozen_applies(const Job *job, const Comparison *comparison, const json_t *device);

/* Marks the report's row of such a case, and makes it a regression if it broke the freeze. */
void frozen_judge(json_t *row, const Case *c, const json_t *device);

/* Warns of what a finished report could not hold to the job's frozen tiers. */
void frozen_warn(json_t *report, const Job *job);

/* A row's ratio, or NAN if it is a regression for another reason than its cost. */
double frozen_cost_ratio(const json_t *row);

/* What a row's timing alone showed. */
Verdict frozen_cost_verdict(const json_t *row);
