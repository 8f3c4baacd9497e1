/* pytest-benchmark's --benchmark-json, and its saved runs. */
#include <math.h>
#include <string.h>

#include "core/read/formats.h"
#include "core/read/name.h"

static bool matches(json_t *entry)
{
    return json_is_object(json_object_get(entry, "stats")) && json_text(entry, "name");
}

/* A parameter that is an object is saved with its address, which differs in every run. The words
 * of the test's id stand in for all such. */
static json_t *parameters_of(json_t *entry)
{
    json_t *parameters = json_object(), *value;
    const char *key;
    void *next;

    name_add_parameters(parameters, json_object_get(entry, "params"));
    json_object_foreach_safe(parameters, next, key, value)
    {
        if (g_str_has_prefix(json_string_value(value), "UNSERIALIZABLE"))
            json_object_del(parameters, key);
    }
    if (json_object_size(parameters) == json_object_size(json_object_get(entry, "params")))
        return parameters;

    g_auto(GStrv) words = g_strsplit(json_text_or(entry, "param", ""), "-", -1);
    g_autoptr(GString) id = g_string_new(NULL);
    for (char **word = words; *word; word++) {
        if (!g_ascii_isdigit(**word))
            g_string_append(id->len ? g_string_append_c(id, '-') : id, *word);
    }
    if (id->len && !json_object_get(parameters, "id"))
        json_put_text(parameters, "id", id->str);
    return parameters;
}

static void read_entry(Results *results, G_GNUC_UNUSED const char *key, json_t *entry,
                       G_GNUC_UNUSED json_t *state)
{
    const json_t *stats = json_object_get(entry, "stats");
    const char *name = json_text_or(entry, "fullname", json_text(entry, "name")), *metric;
    g_autofree char *family = g_strndup(name, strcspn(name, "["));
    Result *result = results_case(results, name, family, parameters_of(entry));
    json_t *value;

    results_put(results, result,
                (Figure){"time", "s", .value = json_number_or(stats, "median", NAN),
                         .deviation = json_number_or(stats, "stddev", NAN),
                         .count = json_number_or(stats, "rounds", 0),
                         .least = json_number_or(stats, "min", 0),
                         .most = json_number_or(stats, "max", 0)});
    json_object_foreach (json_object_get(entry, "extra_info"), metric, value) {

        if (json_is_number(value) && !g_str_equal(metric, "time"))
            results_put(results, result,
                        (Figure){metric, .heading = metric, .on_request = true,
                                 .value = json_number_value(value)});
    }
}

const JsonFormat pytest_format = {"pytest-benchmark", PLACE_LISTED, "machine_info", matches,
                                  read_entry,         NULL};
