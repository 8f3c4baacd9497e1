/* A run's report as JSON: the one form that is stored, served and rendered.
 * docs/reports.md describes its members. */
#pragma once

#include "core/base/verdict.h"
#include "core/job/run.h"

enum { REPORT_VERSION = 1 };

/* `tasks` has, for each of the run's targets, {"target", "result", "rounds": [round]}; or
 * several of those in a row, with "shard" and "shards". A result
 * holds provenance, and a "failure" if the task did not get to its end. The open cases of a task
 * with "interrupted": true keep their intervals, where they would otherwise fail. */
json_t *report_build(const char *id, const Run *run, const json_t *tasks);

/* Writes a report's "verdict", "bound" and "headline" from its cases, and marks those that block a
 * pass. It may be called again after the cases are edited. */
void report_conclude(json_t *report);

/* What can be said of a run that is not over. `tasks` has {"target", "state", "progress"}. */
json_t *report_pending(const char *id, const Run *run, json_t *tasks);

bool report_is_done(const json_t *report);

/* `fail_on` is from --fail-on, or VERDICT_DEFAULT_FAIL_ON. */
ExitStatus report_exit_status(const json_t *report, VerdictSet fail_on);
