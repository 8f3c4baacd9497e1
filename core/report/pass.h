/* Whether a run passes, from its report's rows. docs/verdicts.md explains it. */
#pragma once

#include "core/stats/rule.h"

/* Gives a row in which a slowdown would count its "bound", and why it is "unproven" if it is. */
void pass_mark_row(json_t *row, double bound, Obstacle obstacle);

/* OBSTACLE_NONE unless the row is unproven. */
Obstacle pass_obstacle(const json_t *row);

/* Whether it is a secondary metric that has nothing to say. */
bool pass_row_is_quiet(const json_t *row);

/* Sets each row's "blocks", and the report's "verdict" and "bound". */
void pass_conclude(json_t *report);

/* `report` is done, and may have been stored before there were bounds. */
ExitStatus pass_exit_status(const json_t *report, VerdictSet fail_on);

/* "1 regression, 2 removed cases": what fails a run by default. NULL if there is nothing. */
char *pass_describe_faults(const json_t *report);
