/* A job's nightly medians over time: where they step, and whether the code or the machine did it.
 */
#pragma once

#include "core/base/json.h"

/* Equal for runs of one job, whatever it ships, on one repository. `spec` is a run's. */
char *history_lineage(const json_t *spec);

/* What is kept of a run for this: {"commit", "legacy_tree", "candidate_tree", "one_commit",
 * "threshold", "job", "places": {target or "": {"host", "driver", "kernel", "toolchain"}}}. */
json_t *history_facts(const json_t *spec, const json_t *report);

/* ["driver: 570 to 580", ...] between two runs' facts, on one target. */
json_t *history_differences(const json_t *before, const json_t *after, const char *target);

/* `facts` maps run ids to their facts. Each of `series` has a case's identity, and "points":
 * [[run, legacy median, candidate median]], oldest first. Each is given "changes":
 *   "index", "run", "commit"  the first point of the new level
 *   "ratio"     of the medians, so that a rate which fell is below 1
 *   "cause"     "commits" if paired runs show the step, "creep" if they add up to it over many
 *               nights, "job" if the job changed, "machine", or "unknown" where they have a gap
 *   "differed"  as above, unless commits are the cause
 * A "secondary" series has its own "threshold". It is given only the changes that the code made,
 * and a call_time only those that the same case's time lacks. */
void history_find_changes(json_t *series, const json_t *facts);
