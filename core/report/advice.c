#include "core/report/advice.h"

#include "core/job/command.h"
#include "core/stats/rule.h"

static void advise_on_axes(const Job *job, json_t *warnings)
{
    g_autoptr(GRegex) braces = g_regex_new("(?<![$])[{]([A-Za-z_][A-Za-z0-9_-]*)[}]", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(json_t) axes = json_object();
    const char *axis, *unused = NULL;
    json_t *value;

    json_object_update(axes, job->axes);
    json_object_set_new(axes, job_varied_axis(job), json_true());
    json_object_foreach (axes, axis, value)
        unused = command_mentions(job->run, axis) ? unused : axis;
    if (!unused || job->protocol != PROTOCOL_COMMAND)
        return;
    for (g_regex_match(braces, job->run, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        if (json_object_get(axes, name))
            continue;
        json_array_append_new(warnings,
                              json_sprintf("\"run\" has {%s}, which is no axis, and does not "
                                           "use the axis {%s}.",
                                           name, unused));
        return;
    }
}

static void advise(json_t *warnings, bool applies, const char *text)
{
    if (applies)
        json_array_append_new(warnings, json_string(text));
}

void advice_on_threshold(const char *name, double value, json_t *warnings)
{
    if (value >= 1)
        json_array_append_new(
            warnings,
            json_sprintf("%s is %g, which is %g%%: it lets through up to %g times the cost. "
                         "For %g%%, write %g.",
                         name, value, value * 100, 1 + value, value, value / 100));
}

/* `value` is a threshold, or an object that holds some. */
static void advise_on_thresholds(const char *path, json_t *value, json_t *warnings)
{
    g_autofree char *quoted = g_strdup_printf("\"%s\"", path);
    const char *key;
    json_t *member;

    advice_on_threshold(quoted, json_number_value(value), warnings);
    json_object_foreach (value, key, member) {
        g_autofree char *inner = g_strconcat(path, ".", key, NULL);
        advise_on_thresholds(inner, member, warnings);
    }
}

static bool any_matches(const json_t *cases, const char *name, const char *metric)
{
    json_each (row, cases) {
        if (g_pattern_match_simple(name, json_text_or(row, "name", "")) &&
            g_pattern_match_simple(metric, json_text_or(row, "metric", "")))
            return true;
    }
    return false;
}

static void advise_on_names(json_t *patterns, const char *path, const char *metric,
                            const json_t *cases, json_t *warnings)
{
    const char *name;
    json_t *unused;

    json_object_foreach (patterns, name, unused) {
        if (!any_matches(cases, name, metric))
            json_array_append_new(
                warnings,
                json_sprintf("The pattern \"%s\" of \"%s\" matches no case. It must match "
                             "a whole name, without the axes, such as \"%s\".",
                             name, path, json_text_or(json_array_get(cases, 0), "name", "")));
    }
}

void advice_on_cases(const Job *job, const json_t *cases, json_t *warnings)
{
    const char *metric;
    json_t *entry;

    /* A failure may hide the cases that the patterns are for. */
    json_each (row, cases) {
        if (json_text(row, "cause"))
            return;
    }
    advise_on_names(json_object_get(job->doc, "thresholds"), "thresholds", "*", cases, warnings);
    json_object_foreach (json_object_get(job->doc, "metric_thresholds"), metric, entry) {
        g_autofree char *path = g_strconcat("metric_thresholds.", metric, NULL);
        if (any_matches(cases, "*", metric))
            advise_on_names(entry, path, metric, cases, warnings);
        else
            json_array_append_new(
                warnings,
                json_sprintf("The pattern \"%s\" of \"metric_thresholds\" matches no metric "
                             "that was measured.",
                             metric));
    }
}

void advice_on_job(const Job *job, json_t *warnings)
{
    static const char *const thresholds[] = {"threshold", "thresholds", "metric_thresholds",
                                             "pass_bound"};
    bool has_args = json_array_size(job->variants[LEGACY].args) ||
                    json_array_size(job->variants[CANDIDATE].args);

    advise(warnings, job->min_rounds < RULE_SAFE_ROUNDS,
           "With flags allowed before 12 rounds, the promise is weaker: up to 5% of runs on "
           "identical code flag something, instead of 1%, and more if the benchmark's processes "
           "run at two speeds. A slowdown that strikes only some starts can be missed.");
    advise(warnings, has_args && command_swallows_args(job->run),
           "\"args\" are appended to \"run\", which has a pipe or a comment: they may not reach "
           "the benchmark.");
    advise_on_axes(job, warnings);
    for (size_t i = 0; i < G_N_ELEMENTS(thresholds); i++)
        advise_on_thresholds(thresholds[i], json_object_get(job->doc, thresholds[i]), warnings);
}

void advice_on_run(const Run *run, json_t *warnings)
{
    advice_on_job(run->job, warnings);
    advise(warnings,
           run->across_commits && !json_flag(run->doc, "calibrate") &&
               g_str_equal(run->revisions[LEGACY].tree, run->revisions[CANDIDATE].tree),
           "Both commits have the same files, so this compares the code with itself.");
}
