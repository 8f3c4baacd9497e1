/* The sweep that picks the best value of a tuning axis for each shape.
 *
 * The best of several noisy results looks better than it is. So the sweep only picks, and the
 * verdict comes from fresh rounds of that pick alone. */
#pragma once

#include "core/job/job.h"
#include "core/measure/case.h"

/* `cases` are those of the sweep, here and below. Settles the ones that cannot be the best. */
void tuning_eliminate(const GPtrArray *cases, const char *axis);

/* Returns an array of the points that won, to be confirmed. */
json_t *tuning_picks(const GPtrArray *cases, const Job *job);

/* Appends a row for each shape to the report's "tunings". */
void tuning_report(json_t *report, const Job *job, const GPtrArray *cases,
                   const GPtrArray *confirmed, const char *target, const char *device);
