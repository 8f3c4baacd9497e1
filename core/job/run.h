/* What a run compares: a job, two revisions, and the comparisons that follow from them. */
#pragma once

#include "core/job/job.h"

typedef struct {
    const char *commit;
    const char *subject;
    const char *tree; /* all that the build sees, any overlay included */
    bool dirty;       /* a working tree with changes on top of `commit` */
} Revision;

typedef enum {
    STAGE_PLAIN,
    STAGE_SEARCH,    /* the crossover search */
    STAGE_SWEEP,     /* every value of the tuning axis, against the baseline */
    STAGE_CONFIRM,   /* the picks of the sweep, which is the comparison before */
    STAGE_CALIBRATE, /* a fixed number of rounds */
} Stage;

enum { RUN_MAX_COMPARISONS = 4, RUN_CALIBRATION_ROUNDS = 24 };

/* One pair of sides. Each side takes its source from one revision and its settings from one of the
 * job's variants. */
typedef struct {
    const char *name;
    Side revision[SIDES];
    Side variant[SIDES];
    Stage stage;
    bool context; /* describes the candidate commit rather than what that commit changed */
} Comparison;

/* `doc` is how a run is stored and sent; the other members point into it.
 *
 *   {"job": {...}, "job_file": PATH, "repo": URL_OR_DIR, "project": NAME, "seed": N,
 *    "legacy": REVISION, "candidate": REVISION, "targets": [LABEL], "warnings": [TEXT],
 *    "calibrate": BOOL, "origin": ORIGIN, "trust": NAME, "fork": BOOL, "comparison": NAME}
 *
 * docs/reports.md describes the origin. Builds are shared only between runs of equal "trust", which
 * is absent unless the code is a stranger's. The code of a "fork" gets no secrets, whoever wrote
 * it. With a "comparison", the others are left out. */
typedef struct {
    json_t *doc;
    Job *job;
    Revision revisions[SIDES];
    guint32 seed;
    json_t *targets; /* one a task; a lone null means any device */
    Comparison comparisons[RUN_MAX_COMPARISONS];
    int comparison_count;
    bool across_commits; /* some comparison has a different revision on each side */
} Run;

Run *run_from_json(json_t *doc, GError **error);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* NULL if the run has no such comparison. */
const Comparison *run_comparison(const Run *run, const char *name);

/* How many ways the run's allowance of false alarms is split: targets times comparisons. */
int run_shares(const Run *run);

/* Whether its sides are two revisions, rather than two variants or settings of one. */
bool comparison_is_of_commits(const Comparison *comparison);

/* The point as one side gets it: while tuning, the legacy side stays at the baseline. */
json_t *comparison_point(const Comparison *comparison, const Job *job, Side side, json_t *point);
