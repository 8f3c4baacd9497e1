/* The search for the commit that made a case worse. A bisection is a JSON object:
 *
 *   "case"        the row that is followed, from the report that showed the regression
 *   "base"        that report's legacy commit, which every step is compared with
 *   "commits"     the survey's "history" from there to its candidate
 *   "marks"       a letter for each of them: a Mark
 *   "steps"       [{"index", "commit", "run"}], in order
 *   "confirming"  [{"file", "run"}]: the suspect against its parent, for each job that got worse
 *   "finding"     once it is over: "outcome" (culprit, range, unconfirmed or stopped), "text", and
 *                 for the first three "commits", the suspects */
#pragma once

#include "core/base/json.h"

enum { BISECT_MAX_STEPS = 30 };

typedef enum {
    MARK_UNTRIED = '?',
    MARK_GOOD = 'g',
    MARK_BAD = 'b',
    MARK_SKIPPED = 's', /* it does not build, or lacks the case */
    MARK_NONE = 0,      /* the run says nothing about the commit */
} Mark;

/* "good", "bad", "skipped" or "untried". */
const char *bisect_mark_name(Mark mark);

/* Whether a report's row shows that the candidate commit made something worse. */
bool bisect_can_follow(const json_t *row);

/* The worst such row, or NULL. It is a secondary one only if there are no others. */
json_t *bisect_choose_case(const json_t *rows);

/* A copy of the job that measures the case's point alone, or as little more as can be told. */
json_t *bisect_narrow_job(json_t *job, const json_t *row);

/* The first bad commit is above `*good`, which is -1 for the base, and at most `*bad`. */
void bisect_bounds(const char *marks, int *good, int *bad);

/* The commit to try next, or -1 if none is left. The last mark is MARK_BAD from the start. */
int bisect_next(const char *marks);

/* What a step's report says about its candidate. */
Mark bisect_mark(const json_t *row, const json_t *report);

/* The finding, given the report of the last suspect against the first one's parent. `others` are
 * further cases that got worse, or NULL. */
json_t *bisect_conclude(const json_t *bisection, const json_t *others, const json_t *report);
