/* A job file: how to build and run a benchmark. docs/jobs.md describes every key. */
#pragma once

#include "core/base/side.h"
#include "core/base/verdict.h"
#include "core/read/options.h"
#include "core/stats/grid.h"

enum {
    JOB_VERSION = 1,
    JOB_MAX_BYTES = 1024 * 1024,
    JOB_MAX_POINTS = 10000,
};

/* In "digest", this stands for standard output. */
#define JOB_STANDARD_OUTPUT "-"

typedef enum { PROTOCOL_COMMAND, PROTOCOL_WORKER } Protocol;

typedef struct {
    json_t *env;  /* object, or NULL */
    json_t *args; /* array, or NULL */
} Variant;

typedef struct {
    const char *axis; /* NULL when the job has no search */
    Grid grid;
    bool has_shipped;
    gint64 shipped;
} Crossover;

typedef struct {
    const char *axis; /* NULL when the job has no sweep */
    json_t *values, *baseline;
} Tune;

/* How far two floating-point outputs may differ: by `absolute`, plus `relative` of the legacy one.
 */
typedef struct {
    bool given;
    double relative, absolute;
} Tolerance;

/* One of `count` parts of a job's cases. A count of 0 is the whole, as 1 is. */
typedef struct {
    int index, count;
} Shard;

/* Strings and JSON members point into `doc`; those of absent keys are NULL. */
typedef struct {
    json_t *doc;
    const char *name, *build, *run, *profile, *toolchain, *build_on;
    Protocol protocol;
    json_t *env, *axes, *points, *targets, *overlay, *digest, *frozen, *outputs;
    ReadOptions *results;
    bool has_variants;
    Variant variants[SIDES];
    Crossover crossover;
    Tune tune;
    Tolerance tolerance;
    double threshold, pass_bound;
    VerdictSet fail_on;
    int min_rounds, max_rounds;
    int last_round; /* for a case that keeps the run from passing */
    int devices, profile_cases, shards;
    Shard shard; /* see shard_assign() */
    bool shard_by_name;
    bool flush;
    double budget_s, slice_s, build_timeout_s, run_timeout_s;
} Job;

/* Errors start with `origin`, the file's name. */
Job *job_parse(const char *bytes, size_t size, const char *origin, GError **error);
Job *job_from_json(json_t *doc, const char *origin, GError **error);
void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

/* The job with its "per_target" entry applied. `target` may be NULL. */
Job *job_for_target(const Job *job, const char *target);

/* The axis that is searched or tuned, or NULL. */
const char *job_varied_axis(const Job *job);

/* The smallest relative change that matters in one metric of a case. A `secondary` metric is one
 * that a worker gives beside its time. */
double job_metric_threshold(const Job *job, const char *case_name, const char *metric,
                            bool secondary);

/* The same for a case's time. */
double job_threshold(const Job *job, const char *case_name);

/* Whether "metric_thresholds" has a threshold for that metric of the case. */
bool job_names_metric(const Job *job, const char *case_name, const char *metric);
