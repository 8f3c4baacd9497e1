/* One case of one comparison: its readings so far, and what they show. */
#pragma once

#include "core/job/job.h"
#include "core/stats/rule.h"

typedef struct Case Case;
struct Case {
    char *name, *metric, *unit;
    bool higher_is_better;
    bool whole_command; /* the value is the wall time of a command */
    bool secondary;     /* a metric that a worker gives beside its time */
    Case *next_metric;  /* links a time to its secondary metrics; borrowed */
    bool exploratory;   /* chosen by a search or a sweep, not named by the job */
    bool eliminated;    /* from a sweep, by a better value */
    char *family;       /* its name without `parameters`; both are NULL if it has none */
    json_t *parameters;
    json_t *point;
    guint point_rank;       /* where the job lists that point */
    json_t *axes;           /* the point's, and any that the benchmark added */
    GArray *observations;   /* of Observation */
    GArray *values[SIDES];  /* of double: each round's median */
    json_t *details[SIDES]; /* what the benchmark declared, or NULL */
    double tick;            /* the coarsest seen, relative to the value */
    double floor;           /* a smaller difference counts as none; in the case's unit */
    double layout_bias;     /* the largest of its observations, in the case's unit */
    GArray *reused;         /* of guint: which of them have one */
    bool confirming;        /* only rounds with no layout bias count */
    double tolerance_used;  /* the largest share of the job's tolerance, or NAN */
    Decision decision;
    char *warning;
    json_t *failure; /* set when the verdict is a failure */
};

/* `reading` gives the case's identity. */
Case *case_new(const json_t *reading, json_t *point);
void case_free(Case *c);

/* Takes in one round's readings, either of which may be NULL. Of a `discarded` round, only the
 * timings are left out: a wrong output or a crash is never excused. */
void case_observe(Case *c, const json_t *const readings[SIDES], Side first, bool discarded);

/* Settles the case as a failure. Only a wrong output overturns what is already settled. */
void case_fail(Case *c, json_t *failure);

/* Drops the observations that have a layout bias, and ignores later ones. */
void case_start_confirming(Case *c);

/* Whether only one side has it. */
bool case_is_one_sided(const Case *c);

/* The job's threshold for it, or the relative size of its floor if that is larger. */
double case_threshold(const Case *c, const Job *job);

/* The median over rounds, or NAN. */
double case_median(const Case *c, Side side);

/* Sets "ratio", "low" and "high". */
void case_put_ratio(const Case *c, json_t *row);

/* A string that is equal for cases that differ only along `axis`, which may be NULL. */
char *case_key(const Case *c, const char *axis);

/* Splits cases by that key: an owning array of arrays of Case. */
GPtrArray *cases_group(const GPtrArray *cases, const char *axis);
