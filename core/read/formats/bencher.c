/* The Bencher Metric Format: benchmarks by name, each with its measures, or a list of variants. */
#include <math.h>

#include "core/read/formats.h"
#include "core/read/name.h"

/* Bencher's own measures have fixed units, which no file repeats. */
static const char *unit_of(const char *measure)
{
    static const char *const built_in[][2] = {
        {"latency", "ns"}, {"throughput", "ops/s"}, {"file-size", "bytes"}, {"build-time", "s"}};

    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++) {
        if (g_ascii_strcasecmp(measure, built_in[i][0]) == 0)
            return built_in[i][1];
    }
    return NULL;
}

static bool are_measures(json_t *measures)
{
    const char *name;
    json_t *measure;

    json_object_foreach (measures, name, measure) {
        if (!json_object_get(measure, "value"))
            return false;
    }
    return json_object_size(measures) > 0;
}

static bool matches(json_t *benchmark)
{
    json_each (variant, benchmark) {
        if (!are_measures(json_object_get(variant, "measures")))
            return false;
    }
    return json_array_size(benchmark) > 0 || are_measures(benchmark);
}

static void put_measures(Results *results, Result *result, json_t *measures)
{
    const char *name;
    json_t *measure;

    json_object_foreach (measures, name, measure) {
        Figure figure = {name, unit_of(name), .value = json_number_or(measure, "value", NAN)};
        double low = json_number_or(measure, "lower_value", NAN),
               high = json_number_or(measure, "upper_value", NAN);

        if (low <= figure.value && figure.value <= high)
            figure.deviation = (high - low) / 2;
        results_put(results, result, figure);
    }
}

static void read_benchmark(Results *results, const char *name, json_t *benchmark,
                           G_GNUC_UNUSED json_t *state)
{
    if (json_is_object(benchmark))
        put_measures(results, results_case_named(results, name, NULL), benchmark);
    json_each (variant, benchmark) {
        json_t *parameters = json_object();

        name_add_parameters(parameters, json_object_get(variant, "parameters"));
        put_measures(results, results_case(results, NULL, name, parameters),
                     json_object_get(variant, "measures"));
    }
}

const JsonFormat bencher_format = {"bmf", PLACE_MEMBER, NULL, matches, read_benchmark, NULL};
