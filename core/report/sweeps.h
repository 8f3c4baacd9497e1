/* Crossovers among cases that a benchmark or a job's axes already sweep, with no search. */
#pragma once

#include "core/base/json.h"

/* Adds a row's "parameters" to a copy of its "axes", where they have no value yet. */
void sweeps_merge_parameters(json_t *row);

/* Adds to the report's "crossovers", from its "cases". */
void sweeps_add_crossovers(json_t *report);

/* Warns if the cases of a family all went unmatched, as when a measurement is taken for an axis.
 * `option` is how the user names the axes. */
void sweeps_warn_of_unmatched(json_t *report, const char *option);
