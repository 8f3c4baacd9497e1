#include "core/read/options.h"

#include <string.h>

#include "core/read/reader.h"

const Shape read_option_keys[] = {
    {"file", .kind = SHAPE_TEXT},          {"reader", .kind = SHAPE_TEXT},
    {"pattern", .kind = SHAPE_TEXT},       {"unit", .kind = SHAPE_TEXT},
    {"better", .kind = SHAPE_TEXT},        {"metrics", .kind = SHAPE_TEXTS},
    {"axis_columns", .kind = SHAPE_TEXTS}, {"same_name", .kind = SHAPE_TEXT},
    {"exclude", .kind = SHAPE_TEXTS},      {0},
};

Better better_parse(const char *word)
{
    if (g_strcmp0(word, "lower") == 0)
        return BETTER_LOWER;
    return g_strcmp0(word, "higher") == 0 ? BETTER_HIGHER : BETTER_UNKNOWN;
}

const char *better_name(Better better)
{
    static const char *const names[] = {NULL, "lower", "higher"};
    return names[better];
}

const char *read_option_name(const ReadOptions *options, const char *key)
{
    g_autofree char *name = options->from_job
                                ? g_strconcat("\"results.", key, "\"", NULL)
                                : g_strdelimit(g_strconcat("--", key, NULL), "_", '-');

    /* A flag is given once for each item of a list. */
    if (!options->from_job && g_str_has_suffix(name, "s"))
        name[strlen(name) - 1] = '\0';
    return g_intern_string(name);
}

static void wish_clear(void *wish)
{
    g_free(((Wish *)wish)->name);
}

static GArray *wishes_from(const json_t *list)
{
    GArray *wishes = g_array_new(false, false, sizeof(Wish));

    g_array_set_clear_func(wishes, wish_clear);
    json_each (item, list) {
        const char *text = json_string_value(item), *equals = strrchr(text, '=');
        Wish wish = {.name = g_strndup(text, equals ? (size_t)(equals - text) : strlen(text))};

        wish.better = better_parse(equals ? equals + 1 : NULL);
        if (equals && equals[1] && wish.better == BETTER_UNKNOWN)
            wish.unit = equals + 1;
        g_array_append_val(wishes, wish);
    }
    return wishes;
}

static bool compile_pattern(ReadOptions *options, const char *pattern, GError **error)
{
    const char *name = read_option_name(options, "pattern");
    g_autoptr(GError) why = NULL;

    if (!pattern && g_strcmp0(options->reader, "pattern") == 0)
        return bf_fail(error, BF_ERROR_INPUT, "that reader needs %s", name);
    if (!pattern)
        return true;
    if (options->reader && !g_str_equal(options->reader, "pattern"))
        return bf_fail(error, BF_ERROR_INPUT, "%s is a reader of its own, so leave out %s", name,
                       read_option_name(options, "reader"));
    options->reader = "pattern";
    options->pattern = g_regex_new(pattern, 0, 0, &why);
    if (!options->pattern)
        return bf_fail(error, BF_ERROR_INPUT, "%s: %s", name, why->message);

    int groups = g_regex_get_capture_count(options->pattern);
    if (g_regex_get_string_number(options->pattern, "value") < 0 &&
        (groups < 1 || groups > 2 || g_regex_match_simple("\\(\\?P?<\\w", pattern, 0, 0)))
        return bf_fail(error, BF_ERROR_INPUT,
                       "%s needs a group named value, as in (?<name>\\w+): (?<value>[0-9.]+)",
                       name);
    return true;
}

static bool check_choices(const ReadOptions *options, GError **error)
{
    const char *better = json_text(options->doc, "better");
    g_auto(GStrv) readers = reader_names();

    if (better && options->better == BETTER_UNKNOWN)
        return bf_fail(error, BF_ERROR_INPUT, "%s must be lower or higher",
                       read_option_name(options, "better"));
    if (json_text(options->doc, "same_name") && options->same_name == SAME_NAME_UNKNOWN)
        return bf_fail(error, BF_ERROR_INPUT, "%s must be repeats or cases",
                       read_option_name(options, "same_name"));
    if (g_strcmp0(options->reader, READER_WALL_TIME) == 0) {
        if (!options->from_job)
            return bf_fail(error, BF_ERROR_INPUT,
                           "a file has no wall time; only a job's command has");
        return json_object_size(options->doc) == 1 ||
               bf_fail(error, BF_ERROR_INPUT,
                       "the reader \"" READER_WALL_TIME
                       "\" reads nothing, so \"results\" can have no other key");
    }
    return !options->reader ||
           shape_check_word(options->reader, (const char *const *)readers, "reader", error);
}

ReadOptions *read_options_new(json_t *doc, bool from_job, GError **error)
{
    if (doc && !shape_check(doc, read_option_keys, from_job ? "results" : "", error))
        return NULL;
    g_autoptr(ReadOptions) options = g_new(ReadOptions, 1);

    *options =
        (ReadOptions){.doc = json_incref(doc),
                      .from_job = from_job,
                      .file = json_text(doc, "file"),
                      .reader = json_text(doc, "reader"),
                      .unit = json_text(doc, "unit"),
                      .better = better_parse(json_text(doc, "better")),
                      .same_name = json_text_is(doc, "same_name", "repeats") ? SAME_NAME_REPEATS
                                   : json_text_is(doc, "same_name", "cases") ? SAME_NAME_CASES
                                                                             : SAME_NAME_UNKNOWN,
                      .metrics = wishes_from(json_object_get(doc, "metrics")),
                      .axis_columns = json_to_strv(json_object_get(doc, "axis_columns")),
                      .exclude = json_to_strv(json_object_get(doc, "exclude"))};
    if (!check_choices(options, error) ||
        !compile_pattern(options, json_text(doc, "pattern"), error))
        return NULL;
    return g_steal_pointer(&options);
}

void read_options_free(ReadOptions *options)
{
    if (!options)
        return;
    if (options->pattern)
        g_regex_unref(options->pattern);
    g_array_unref(options->metrics);
    g_strfreev(options->axis_columns);
    g_strfreev(options->exclude);
    json_decref(options->doc);
    g_free(options);
}

const Wish *read_options_wish(const ReadOptions *options, const char *metric)
{
    for (guint i = 0; i < options->metrics->len; i++) {
        const Wish *wish = &g_array_index(options->metrics, Wish, i);
        if (g_str_equal(wish->name, metric))
            return wish;
    }
    return NULL;
}

bool read_options_exclude(const ReadOptions *options, const char *case_name)
{
    for (char **pattern = options->exclude; *pattern; pattern++) {
        if (g_pattern_match_simple(*pattern, case_name))
            return true;
    }
    return false;
}
