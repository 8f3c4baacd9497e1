#include "core/render/figures.h"

#include <math.h>

#include "core/base/unit.h"

enum { MOST_DIGITS = 9 };

#define ROUNDING 1e-9

/* A cost this many times the noise has the same sign in nearly every round, and so in the medians.
 */
#define CLEAR_OF_NOISE 3

static double median_of(const json_t *row, Side side)
{
    return json_number_or(row, side_name(side), NAN);
}

bool figures_higher_is_better(const json_t *row)
{
    const char *name = json_text_or(row, "unit", "");

    if (json_text(row, "better") || g_str_equal(name, "s"))
        return json_text_is(row, "better", "higher");

    /* Stored reports may not say. A job could overrule the unit, so clear numbers come first. */
    double cost = log(json_number_or(row, "ratio", NAN));
    double rise = log(median_of(row, CANDIDATE) / median_of(row, LEGACY));
    double noise = json_number_or(row, "noise", json_object_get(row, "samples") ? 0 : NAN);
    Unit unit;

    if (fabs(cost) > CLEAR_OF_NOISE * noise || !unit_parse(name, &unit))
        return cost * rise < 0;
    return unit.higher_is_better;
}

double figures_value(const json_t *row, Side side)
{
    double legacy = median_of(row, LEGACY), candidate = median_of(row, CANDIDATE);
    double ratio = json_number_or(row, "ratio", NAN);

    /* Only some rounds were above zero, and no multiple of zero shows that. */
    if (legacy == 0 && candidate == 0 && fabs(ratio - 1) > ROUNDING)
        return NAN;
    if (side == LEGACY || !(ratio > 0 && legacy > 0 && candidate > 0))
        return median_of(row, side);
    double figure = figures_higher_is_better(row) ? legacy / ratio : legacy * ratio;
    return fabs(figure / candidate - 1) < ROUNDING ? candidate : figure;
}

static double rounded(double value, int digits)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    g_snprintf(text, sizeof text, "%.*e", digits - 1, value);
    return g_ascii_strtod(text, NULL);
}

/* The quotient is that of the two numbers, times `factor`. */
static int digits_for(double over, double under, double factor, int digits)
{
    double tenths = round(1000 * factor * over / under);

    /* Larger percentages are printed roughly. */
    while (tenths < 1e6 && digits < MOST_DIGITS &&
           fabs(1000 * factor * rounded(over, digits) / rounded(under, digits) - tenths) >
               0.5 + ROUNDING)
        digits++;
    return digits;
}

int figures_digits(double over, double under, int least)
{
    return digits_for(over, under, 1, least);
}

Figures figures_format(const json_t *row)
{
    const char *unit = json_text_or(row, "unit", "");
    Amount amounts[SIDES] = {unit_scale(figures_value(row, LEGACY), unit),
                             unit_scale(figures_value(row, CANDIDATE), unit)};
    Side over = figures_higher_is_better(row) ? LEGACY : CANDIDATE, under = side_other(over);
    int digits = MAX(unit_digits(amounts[LEGACY]), unit_digits(amounts[CANDIDATE]));

    digits = digits_for(amounts[over].value, amounts[under].value,
                        amounts[over].size / amounts[under].size, digits);
    return (Figures){{unit_write(amounts[LEGACY], digits), unit_write(amounts[CANDIDATE], digits)}};
}

void figures_clear(Figures *figures)
{
    g_free(figures->text[LEGACY]);
    g_free(figures->text[CANDIDATE]);
}

double figures_roofline(const json_t *row, Side side, const char *key)
{
    const json_t *place = json_object_get(json_object_get(row, "roofline"), side_name(side));
    double scale = median_of(row, side) / figures_value(row, side);

    return json_number_or(place, key, NAN) * (isfinite(scale) ? scale : 1);
}
