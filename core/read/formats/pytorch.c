/* The records of PyTorch's benchmark database, version 3: in an array, or one a line. */
#include <math.h>

#include "core/read/formats.h"
#include "core/read/name.h"

static bool matches(json_t *record)
{
    return json_is_object(json_object_get(record, "benchmark")) ||
           json_object_get(json_object_get(record, "metric"), "benchmark_values") ||
           (json_text(record, "repo") && !json_object_get(record, "value") &&
            (json_object_size(record) == 1 || json_object_get(record, "workflow_id")));
}

/* One model is often measured in several ways, which only these tell apart. */
static json_t *parameters_of(const json_t *benchmark, const json_t *model)
{
    const json_t *extra = json_object_get(benchmark, "extra_info");
    g_autoptr(json_t) settings =
        json_pack("{sO* sO* sO* sO*}", "mode", json_object_get(benchmark, "mode"), "dtype",
                  json_object_get(benchmark, "dtype"), "backend", json_object_get(model, "backend"),
                  "device", json_object_get(extra, "device"));
    json_t *parameters = json_object();

    name_add_parameters(parameters, settings);
    return parameters;
}

/* Records that differ only in these would pass for repeats of one case. */
static json_t *details_of(const json_t *record, const json_t *benchmark, const json_t *model)
{
    json_t *details = json_pack("{sO*}", "inputs", json_object_get(record, "inputs"));

    json_object_update(details, json_object_get(benchmark, "extra_info"));
    json_object_update(details, json_object_get(model, "extra_info"));
    return details;
}

static void add_named_details(json_t *parameters, const json_t *owner, const ReadOptions *options)
{
    g_autoptr(json_t) named = json_object();

    for (char **key = options->axis_columns; *key; key++)
        json_object_set(named, *key, json_object_get(json_object_get(owner, "extra_info"), *key));
    name_add_parameters(parameters, named);
}

static void read_record(Results *results, G_GNUC_UNUSED const char *key, json_t *record,
                        G_GNUC_UNUSED json_t *state)
{
    const json_t *benchmark = json_object_get(record, "benchmark"),
                 *model = json_object_get(record, "model");
    const json_t *metric = json_object_get(record, "metric");
    const json_t *values = json_object_get(metric, "benchmark_values");
    const char *metric_name = json_text(metric, "name");

    if (!metric_name) {
        results_omit(results,
                     results_case_named(results, json_text_or(benchmark, "name", "record"), NULL),
                     PROBLEM_SKIPPED, "it has no metric");
        return;
    }
    json_t *parameters = parameters_of(benchmark, model);
    g_autofree char *family =
        g_strstrip(g_strjoin(" ", json_text_or(benchmark, "name", ""),
                             json_text_or(model, "name", ""), metric_name, NULL));

    add_named_details(parameters, benchmark, results->options);
    add_named_details(parameters, model, results->options);
    Result *result = results_case(results, NULL, family, parameters);
    g_autoptr(json_t) details =
        *results->options->axis_columns ? NULL : details_of(record, benchmark, model);
    if (json_array_size(values) == 0)
        results_omit(results, result, PROBLEM_SKIPPED, "it has no numbers");
    json_each (value, values)
        results_put(results, result,
                    (Figure){metric_name, json_text(json_object_get(metric, "extra_info"), "unit"),
                             .heading = metric_name, .repeat = value_index > 0, .others = details,
                             .value = json_is_number(value) ? json_number_value(value) : NAN});
}

const JsonFormat pytorch_format = {
    "pytorch-v3", PLACE_ITEM | PLACE_WHOLE, NULL, matches, read_record, NULL};
