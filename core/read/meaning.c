#include "core/read/meaning.h"

#include "core/base/unit.h"
#include "core/read/direction.h"
#include "core/read/heading.h"

enum { MAX_LISTED_METRICS = 1000, MAX_LIST_BYTES = 500 };

/* The step of a value's last digit, relative to it, that gets a warning; and that is too coarse to
 * show that a case is unchanged. */
#define FEW_DIGITS 0.02
#define ONE_DIGIT 0.1

static const char *label_of(const Figure *figure)
{
    return figure->heading ? figure->heading : figure->metric;
}

/* Whether a heading such as "throughput" sounds like the opposite of `better`. */
static bool sounds_opposed(const Figure *figure, Better better)
{
    Better suggested = direction_suggested(figure->heading);
    return suggested && better && suggested != better;
}

/* Whether the user's setting for all values applies to one that rests on `basis`. */
static bool applies(Setting *setting, Basis basis)
{
    setting->used |= basis <= setting->replaces;
    setting->passed_over[basis] |= basis > setting->replaces;
    return basis <= setting->replaces;
}

static bool is_wanted(Results *results, const Figure *figure)
{
    const ReadOptions *options = results->options;
    bool wanted = options->metrics->len ? read_options_wish(options, figure->metric) != NULL
                                        : !figure->on_request;

    if ((wanted || json_object_size(results->metrics) < MAX_LISTED_METRICS) &&
        !json_flag(results->metrics, figure->metric))
        json_object_set_new(results->metrics, figure->metric, json_boolean(wanted));
    return wanted;
}

/* The file's own word comes first, then the user's for this metric, then the heading's, then the
 * user's for all. The caller frees the result. */
static char *find_unit(Results *results, const Figure *figure)
{
    const ReadOptions *options = results->options;
    const Wish *wish = figure->metric ? read_options_wish(options, figure->metric) : NULL;
    g_autofree char *own = g_strstrip(g_strdup(figure->unit ? figure->unit : ""));

    if (*own)
        return g_steal_pointer(&own);
    if (wish && wish->unit)
        return g_strdup(wish->unit);
    g_autofree char *inferred = figure->heading ? heading_unit(figure->heading) : NULL;
    if (!options->unit)
        return g_steal_pointer(&inferred);
    if (inferred && unit_factor(inferred, options->unit) == 1) {
        results->unit.agreed = true;
        return g_steal_pointer(&inferred);
    }
    Basis basis = inferred || sounds_opposed(figure, direction_of_unit(options->unit, NULL))
                      ? BASIS_INFERRED
                  : figure->heading && heading_is_speed(figure->heading) ? BASIS_AMBIGUOUS
                                                                         : BASIS_NONE;
    if (applies(&results->unit, basis))
        return g_strdup(options->unit);
    if (!results->unit.inferred)
        results->unit.inferred = g_strdup(inferred ? inferred : "");
    results->unit.several |= !g_str_equal(results->unit.inferred, inferred ? inferred : "");
    return g_steal_pointer(&inferred);
}

/* The user's word for this metric comes first, then the row's own, then the unit's or the user's
 * for all. */
static Better find_direction(Results *results, const Figure *figure, Better inferred)
{
    const ReadOptions *options = results->options;
    const Wish *wish = read_options_wish(options, figure->metric);

    if (wish && wish->better)
        return wish->better;
    if (figure->better || !options->better)
        return figure->better ? figure->better : inferred;
    if (inferred == options->better) {
        results->better.agreed = true;
        return inferred;
    }
    Basis basis = inferred                                  ? BASIS_INFERRED
                  : sounds_opposed(figure, options->better) ? BASIS_AMBIGUOUS
                                                            : BASIS_NONE;
    return applies(&results->better, basis) ? options->better : inferred;
}

/* Counts and sizes are exact, however few their digits. */
static void note_rounding(Results *results, Figure *figure)
{
    if (figure->value <= 0 || figure->step <= FEW_DIGITS * figure->value)
        return;
    results_warn(results, "Some values are printed with only one or two digits, which can hide a "
                          "change. Print more.");
    if (figure->step > ONE_DIGIT * figure->value)
        figure->tick = figure->step / 2;
}

bool meaning_settle(Results *results, Figure *figure, char **unit_name)
{
    Unit unit;

    if (figure->metric && !is_wanted(results, figure))
        return false;
    *unit_name = find_unit(results, figure);
    Better inferred = direction_of_unit(*unit_name, label_of(figure));
    /* "ns/day" is no time. */
    if (!*unit_name || !unit_parse(*unit_name, &unit) ||
        (!unit.higher_is_better && !direction_of_unit(*unit_name, NULL)))
        unit = (Unit){"value", *unit_name, 1, false};
    if (!figure->metric) {
        figure->metric = unit.metric;
        if (!is_wanted(results, figure))
            return false;
    }
    if (g_str_equal(unit.metric, "time") || g_str_equal(unit.metric, "rate"))
        note_rounding(results, figure);
    figure->unit = unit.unit;
    figure_scale(figure, unit.scale);
    figure->better = find_direction(results, figure, inferred);
    return true;
}

static void check_wishes(Results *results)
{
    const GArray *wishes = results->options->metrics;
    g_autoptr(GString) offered = g_string_new(NULL);
    const char *metric;
    json_t *read;

    json_object_foreach (results->metrics, metric, read) {
        if (offered->len < MAX_LIST_BYTES)
            g_string_append_printf(offered, "%s%s", offered->len ? ", " : "", metric);
    }
    for (guint i = 0; i < wishes->len && offered->len; i++) {
        const char *name = g_array_index(wishes, Wish, i).name;
        if (!json_object_get(results->metrics, name))
            results_fail(results, "%s names \"%s\", but the metrics are: %s",
                         read_option_name(results->options, "metrics"), name, offered->str);
    }
}

/* What a setting that fitted no value must replace, to count at all. */
static Basis needed_reach(const Setting *setting)
{
    if (setting->used)
        return BASIS_NONE;
    if (setting->passed_over[BASIS_AMBIGUOUS] && !setting->agreed)
        return BASIS_AMBIGUOUS;
    return setting->passed_over[BASIS_INFERRED] && !setting->agreed && !setting->several
               ? BASIS_INFERRED
               : BASIS_NONE;
}

bool meaning_overrule(const Results *earlier, Results *next)
{
    next->unit.replaces = MAX(earlier->unit.replaces, needed_reach(&earlier->unit));
    if (next->unit.replaces != earlier->unit.replaces)
        return true;
    next->better.replaces = MAX(earlier->better.replaces, needed_reach(&earlier->better));
    return next->better.replaces != earlier->better.replaces;
}

static void check_setting(Results *results, const Setting *setting, const char *key,
                          const char *example)
{
    const char *name = read_option_name(results->options, key);
    const char *metrics = read_option_name(results->options, "metrics");

    if (!json_text(results->options->doc, key))
        return;
    if (setting->replaces == BASIS_INFERRED)
        results_warn(results, "%s overrules what the results' units and headings say.", name);
    else if (!setting->used && setting->passed_over[BASIS_INFERRED])
        results_warn(results,
                     "%s was not used where a unit says otherwise, since it cannot be meant for "
                     "every metric. To overrule one, use %s with \"NAME=%s\".",
                     name, metrics, example);
    else if (!setting->used && !setting->agreed)
        results_warn(results, "%s was not used, since every value has its own.", name);
}

void meaning_check_options(Results *results)
{
    check_wishes(results);
    check_setting(results, &results->unit, "unit", results->options->unit);
    check_setting(results, &results->better, "better", better_name(results->options->better));
}

bool meaning_ask(const Results *results, const Result *result, const Figure *figure, GError **error)
{
    const ReadOptions *options = results->options;
    g_autofree char *each =
        json_object_size(results->metrics) > 1
            ? g_strdup_printf(
                  ". To choose metrics, each with its own direction, use %s with \"%s=lower\"",
                  read_option_name(options, "metrics"), figure->metric)
            : g_strdup("");

    if (sounds_opposed(figure,
                       options->better ? options->better : direction_of_unit(options->unit, NULL)))
        return bf_fail(error, BF_ERROR_INPUT,
                       "\"%s\" sounds as if %s is better, against what was given for the whole "
                       "file. Use %s with \"%s=lower\" or \"%s=higher\"",
                       figure->heading, better_name(direction_suggested(figure->heading)),
                       read_option_name(options, "metrics"), figure->metric, figure->metric);
    if (!figure->unit && figure->heading && heading_is_speed(figure->heading))
        return bf_fail(error, BF_ERROR_INPUT,
                       "\"%s\" could be a time or a rate. Give %s (such as s or items/s), or %s "
                       "(lower or higher)%s",
                       figure->heading, read_option_name(options, "unit"),
                       read_option_name(options, "better"), each);
    if (figure->unit)
        return bf_fail(error, BF_ERROR_INPUT,
                       "is more or less \"%s\" better, in \"%s\"? Give %s: lower or higher%s",
                       figure->heading ? figure->heading : figure->unit, result->name,
                       read_option_name(options, "better"), each);
    return bf_fail(error, BF_ERROR_INPUT,
                   "no unit is stated for \"%s\", so more could be better or worse. Give %s (such "
                   "as ms or GB/s), or %s (lower or higher)%s",
                   result->name, read_option_name(options, "unit"),
                   read_option_name(options, "better"), each);
}
