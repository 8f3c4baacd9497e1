/* What a reader must know to read a report's numbers rightly, in every form of the report. */
#pragma once

#include "core/base/json.h"

/* A new array of sentences: that the run was interrupted, that whole commands are timed, and how
 * much of a tolerance was used. */
json_t *remarks_on(const json_t *report);

/* The rows that those sentences rest on, borrowed. Either may be NULL. */
typedef struct {
    const json_t *whole_command, *most_tolerance;
} RemarkedRows;

RemarkedRows remarks_rows(const json_t *report);

/* For a table that has a row for which figures_higher_is_better(). */
#define REMARK_ON_RATES "Where higher is better, the cost is legacy over candidate."
