/* The "crossovers" and "boundaries" of a report. */
#pragma once

#include "core/job/job.h"

/* Adds one task's crossovers, and its boundary, which joins that of its target's earlier shards.
 * `cases` are those of the search; `complete` says that it ran to its end. `target` and `device`
 * may be NULL. */
void boundary_add_search(json_t *report, const Job *job, const GPtrArray *cases, const char *target,
                         const char *device, bool complete);

/* Adds the boundary over all devices, if there are any to combine. */
void boundary_add_overall(json_t *report);
