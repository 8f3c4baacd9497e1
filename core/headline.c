#include "core/headline.h"

#include <math.h>

#include "core/label.h"
#include "core/text.h"
#include "core/unit.h"
#include "core/verdict.h"

/* A regression with no ratio is a count that rose from zero. */
static double size_of_change(const json_t *row)
{
    return fabs(
        log(json_number_or(row, "ratio", verdict_of(row) == VERDICT_REGRESSION ? INFINITY : 1)));
}

int headline_compare_cases(const void *a, const void *b)
{
    const json_t *x = *(json_t *const *)a, *y = *(json_t *const *)b;
    double sizes[] = {size_of_change(x), size_of_change(y)};

    if (json_flag(x, "counts") != json_flag(y, "counts"))
        return json_flag(x, "counts") ? -1 : 1;
    if (verdict_of(x) != verdict_of(y))
        return verdict_of(x) < verdict_of(y) ? -1 : 1;
    if (json_flag(x, "suspected") != json_flag(y, "suspected"))
        return json_flag(x, "suspected") ? -1 : 1;
    return (sizes[0] < sizes[1]) - (sizes[0] > sizes[1]);
}

static void lead(GString *text, Verdict verdict, const json_t *worst, int count, int total)
{
    g_autofree char *label = label_case(worst);
    double ratio = json_number_or(worst, "ratio", NAN);
    g_autofree char *change =
        isnan(ratio) ? g_strdup("a change from or to zero") : unit_format_change(ratio);
    g_autofree char *share = g_strdup_printf("%d of %d case%s", count, total, text_plural(total));
    bool timed = json_text_is(worst, "metric", "time");
    const char *are = count == 1 ? "is" : "are";

    switch (verdict) {
    case VERDICT_WRONG_OUTPUT:
        g_string_printf(text, "%s gave a wrong output, first %s.", share, label);
        break;
    case VERDICT_REGRESSION:
        if (json_flag(worst, "frozen")) {
            g_string_printf(text, "%s changed. In %s%s%s: %s.", share, label,
                            isnan(ratio) ? "" : ", at ", isnan(ratio) ? "" : change,
                            json_text_or(worst, "message", ""));
            break;
        }
        g_string_printf(text, "%s %s %s; the worst is %s, at %s.", share, are,
                        timed ? "slower" : "worse", label, change);
        if (json_text_is(worst, "comparison", "variants"))
            g_string_append(text, " That is the candidate variant against the legacy one.");
        break;
    case VERDICT_IMPROVEMENT:
        g_string_printf(text, "%s %s %s; the best is %s, at %s.", share, are,
                        timed ? "faster" : "better", label, change);
        break;
    case VERDICT_FAILED:
    case VERDICT_NOT_RUN:
        g_string_printf(text, "%s.", json_text_or(worst, "message", "no cause was recorded"));
        text->str[0] = g_ascii_toupper(text->str[0]);
        break;
    case VERDICT_UNCHANGED:
        g_string_printf(text, "%s %s within the threshold.", share, are);
        break;
    case VERDICT_NO_REGRESSION:
        g_string_assign(text, "No case that counts was shown to be worse.");
        break;
    default:
        g_string_assign(text, "Nothing was decided.");
        break;
    }
}

static void lead_with_suspect(GString *text, const json_t *row)
{
    g_autofree char *label = label_case(row);
    g_autofree char *change = unit_format_change(json_number_or(row, "ratio", NAN));

    g_string_printf(text, "Time ran out while %s looked %s, at %s; raise \"budget_s\".", label,
                    json_flag(row, "frozen") ? "changed" : "worse", change);
}

static void sum_up_calibration(GString *text, const json_t *report, int total)
{
    const json_t *coarsest = NULL;
    int fine = 0;

    json_each (row, json_object_get(report, "cases")) {
        double resolves = json_number_or(row, "resolves", INFINITY);
        fine += resolves <= json_number_or(row, "threshold", 0);
        if (isfinite(resolves) && resolves >= json_number_or(coarsest, "resolves", 0))
            coarsest = row;
    }
    if (!coarsest)
        return;
    g_autofree char *label = label_case(coarsest);
    g_autofree char *change = unit_format_fraction(json_number_or(coarsest, "resolves", NAN));
    g_string_printf(text,
                    "%d of %d case%s can resolve a change as small as the threshold; the coarsest "
                    "is %s, at %s.",
                    fine, total, text_plural(total), label, change);
}

char *headline_write(const json_t *report)
{
    Verdict verdict = verdict_of(report);
    GString *text = g_string_new(NULL);
    int tally[VERDICTS] = {0}, total = 0, expected_losses = 0;
    json_t *worst = NULL, *suspect = NULL;

    json_each (row, json_object_get(report, "cases")) {
        if (json_flag(row, "secondary") &&
            (verdict_of(row) == VERDICT_UNCHANGED || verdict_of(row) == VERDICT_INCONCLUSIVE))
            continue;
        if (!json_flag(row, "counts")) {
            expected_losses += verdict_of(row) == VERDICT_REGRESSION && json_flag(row, "search");
            continue;
        }
        total++;
        tally[verdict_of(row)]++;
        if (!worst || headline_compare_cases(&row, &worst) < 0)
            worst = row;
        if (json_flag(row, "suspected") && (!suspect || headline_compare_cases(&row, &suspect) < 0))
            suspect = row;
    }

    if (suspect && verdict == VERDICT_INCONCLUSIVE)
        lead_with_suspect(text, suspect);
    else
        lead(text, verdict, worst, tally[verdict], total);
    if (json_flag(report, "calibration") && verdict > VERDICT_IMPROVEMENT)
        sum_up_calibration(text, report, total);
    if (expected_losses && verdict >= VERDICT_IMPROVEMENT)
        g_string_append_printf(text, " The candidate side loses at %d point%s of the search.",
                               expected_losses, text_plural(expected_losses));
    static const Verdict also[] = {VERDICT_REGRESSION, VERDICT_FAILED, VERDICT_NOT_RUN,
                                   VERDICT_ADDED, VERDICT_REMOVED};
    g_string_append_c(text, ' ');
    for (size_t i = 0; i < G_N_ELEMENTS(also); i++) {
        if (tally[also[i]] && (also[i] != verdict || (verdict_is_failure(verdict) && total > 1)))
            g_string_append_printf(text, "%d %s, ", tally[also[i]], verdict_name(also[i]));
    }
    g_string_append_printf(text, "%d unresolved.%s", tally[VERDICT_INCONCLUSIVE],
                           json_flag(report, "unpaired") ? " This comparison is unpaired." : "");
    return g_string_free(text, false);
}
