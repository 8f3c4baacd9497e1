#include "core/job/job.h"

#include <math.h>

#include "core/job/job_check.h"
#include "core/stats/rule.h"

#define CALL_TIME_THRESHOLD 0.25
#define MEMORY_THRESHOLD 0.1

enum { MAX_ROUNDS = 48, LAST_ROUND = 192 };

static Variant variant_from(const json_t *object)
{
    return (Variant){json_object_get(object, "env"), json_object_get(object, "args")};
}

static Crossover crossover_from(const json_t *object)
{
    bool logarithmic = json_text_is(object, "scale", "log");

    return (Crossover){
        .axis = json_text(object, "axis"),
        .grid = {.min = (gint64)json_number_or(object, "min", 0),
                 .max = (gint64)json_number_or(object, "max", 0),
                 .step = logarithmic ? 0 : (gint64)json_number_or(object, "step", 1),
                 .factor = json_number_or(object, "factor", 2)},
        .has_shipped = json_object_get(object, "shipped") != NULL,
        .shipped = (gint64)json_number_or(object, "shipped", 0),
    };
}

static Tune tune_from(const json_t *object)
{
    json_t *values = json_object_get(object, "values");
    json_t *baseline = json_object_get(object, "baseline");

    return (Tune){json_text(object, "axis"), values,
                  baseline ? baseline : json_array_get(values, 0)};
}

static Tolerance tolerance_from(const json_t *object)
{
    return (Tolerance){object != NULL, json_number_or(object, "relative", 0),
                       json_number_or(object, "absolute", 0)};
}

/* `doc` has passed job_check(). */
static Job *job_new(json_t *doc)
{
    Job *job = g_new0(Job, 1);
    const json_t *flush = json_object_get(doc, "flush");

    job->doc = json_incref(doc);
    job->name = json_text(doc, "name");
    job->build = json_text(doc, "build");
    job->run = json_text(doc, "run");
    job->profile = json_text(doc, "profile");
    job->profile_cases = (int)json_number_or(doc, "profile_cases", 3);
    job->shards = (int)json_number_or(doc, "shards", 1);
    job->outputs = json_object_get(doc, "outputs");
    job->build_on = json_text(doc, "build_on");
    job->frozen = json_object_get(doc, "frozen");
    job->toolchain = json_text(doc, "toolchain");
    job->protocol = json_text_is(doc, "protocol", "worker") ? PROTOCOL_WORKER : PROTOCOL_COMMAND;
    job->env = json_object_get(doc, "env");
    job->axes = json_object_get(doc, "axes");
    job->points = json_object_get(doc, "points");
    job->targets = json_object_get(doc, "targets");
    job->overlay = json_object_get(doc, "overlay");
    job->digest = json_object_get(doc, "digest");
    job->results = read_options_new(json_object_get(doc, "results"), true, NULL);
    for (Side side = LEGACY; side <= CANDIDATE; side++) {
        const json_t *variant = json_object_get(doc, side_name(side));
        job->variants[side] = variant_from(variant);
        job->has_variants |= variant != NULL;
    }
    job->crossover = crossover_from(json_object_get(doc, "crossover"));
    job->tune = tune_from(json_object_get(doc, "tune"));
    job->tolerance = tolerance_from(json_object_get(doc, "tolerance"));
    job->budget_s = json_number_or(doc, "budget_s", 3600);
    job->threshold = json_number_or(doc, "threshold", 0.01);
    job->max_rounds = (int)json_number_or(doc, "max_rounds",
                                          MAX(MAX_ROUNDS, json_number_or(doc, "min_rounds", 0)));
    job->min_rounds =
        (int)json_number_or(doc, "min_rounds", MIN(RULE_SAFE_ROUNDS, job->max_rounds));
    job->pass_bound = json_number_or(doc, "pass_bound", RULE_PASS_BOUND);
    verdict_read_set(json_object_get(doc, "fail_on"), &job->fail_on, NULL);
    bool extends = !json_object_get(doc, "max_rounds") &&
                   (job->fail_on & (VERDICT_DEFAULT_FAIL_ON | VERDICT_UNPROVEN));
    job->last_round = extends ? MAX(job->max_rounds, LAST_ROUND) : job->max_rounds;
    job->devices = (int)json_number_or(doc, "devices", 1);
    job->flush = !json_is_false(flush);
    job->slice_s = json_number_or(doc, "slice_s", 0.0005);
    job->build_timeout_s = json_number_or(doc, "build_timeout_s", 3600);
    job->run_timeout_s = json_number_or(doc, "run_timeout_s", 300);
    return job;
}

Job *job_from_json(json_t *doc, const char *origin, GError **error)
{
    if (!job_check(doc, error)) {
        g_prefix_error(error, "%s: ", origin);
        return NULL;
    }
    return job_new(doc);
}

Job *job_parse(const char *bytes, size_t size, const char *origin, GError **error)
{
    g_autoptr(json_t) doc = json_from_user(bytes, size, origin, error);
    return doc ? job_from_json(doc, origin, error) : NULL;
}

void job_free(Job *job)
{
    if (!job)
        return;
    read_options_free(job->results);
    json_decref(job->doc);
    g_free(job);
}

Job *job_for_target(const Job *job, const char *target)
{
    g_autoptr(json_t) doc = json_deep_copy(job->doc);
    json_t *per_target = json_object_get(job->doc, "per_target");
    g_autoptr(json_t) overrides =
        target ? json_deep_copy(json_object_get(per_target, target)) : NULL;
    json_t *shipped = json_object_get(overrides, "shipped");

    if (shipped) {
        json_object_set(json_object_get(doc, "crossover"), "shipped", shipped);
        json_object_del(overrides, "shipped");
    }
    json_object_update_recursive(doc, overrides);
    return job_new(doc);
}

const char *job_varied_axis(const Job *job)
{
    return job->crossover.axis ? job->crossover.axis : job->tune.axis;
}

/* The threshold of the first of `patterns` that matches, or NAN. */
static double threshold_by_name(json_t *patterns, const char *case_name)
{
    const char *pattern;
    json_t *threshold;

    json_object_foreach (patterns, pattern, threshold) {
        if (g_pattern_match_simple(pattern, case_name))
            return json_number_value(threshold);
    }
    return NAN;
}

static double threshold_by_metric(const Job *job, const char *case_name, const char *metric)
{
    const char *pattern;
    json_t *entry;

    json_object_foreach (json_object_get(job->doc, "metric_thresholds"), pattern, entry) {
        double threshold =
            json_is_number(entry) ? json_number_value(entry) : threshold_by_name(entry, case_name);
        if (g_pattern_match_simple(pattern, metric) && !isnan(threshold))
            return threshold;
    }
    return NAN;
}

double job_metric_threshold(const Job *job, const char *case_name, const char *metric,
                            bool secondary)
{
    double threshold = threshold_by_metric(job, case_name, metric);

    if (!isnan(threshold))
        return threshold;
    threshold = threshold_by_name(json_object_get(job->doc, "thresholds"), case_name);
    if (isnan(threshold))
        threshold = job->threshold;
    if (!secondary)
        return threshold;
    return fmax(threshold, g_str_equal(metric, "memory") ? MEMORY_THRESHOLD : CALL_TIME_THRESHOLD);
}

double job_threshold(const Job *job, const char *case_name)
{
    return job_metric_threshold(job, case_name, "time", false);
}

bool job_names_metric(const Job *job, const char *case_name, const char *metric)
{
    return !isnan(threshold_by_metric(job, case_name, metric));
}
