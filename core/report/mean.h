/* Geometric means of the cases' costs. They sum a report up, and decide nothing. */
#pragma once

#include "core/base/json.h"

/* Whether a row of a report belongs in a mean. */
bool mean_includes(const json_t *row);

/* {"cases", "ratio", "low", "high"}, over those of the rows that have a cost. */
json_t *mean_of(const GPtrArray *rows);

/* Gives a report its "means": one for each comparison, device and metric with several cases. */
void mean_add_all(json_t *report);

/* "Geometric mean of 11 cases: -80.8% (-81.1% to -80.5%)", for one of a report's "means". */
char *mean_describe(const json_t *mean);
