/* The two figures that are shown beside a case's cost.
 *
 * The cost comes from each round's pair of readings, so the two sides' medians need not give it:
 * under noise they can even point the other way. The legacy figure is therefore that side's median,
 * and the candidate figure is what the cost makes of it. The report's JSON keeps both medians. */
#pragma once

#include "core/base/json.h"
#include "core/base/side.h"

/* Whether the row is of a rate or the like, whose cost is legacy over candidate. */
bool figures_higher_is_better(const json_t *row);

/* NAN if there is none. */
double figures_value(const json_t *row, Side side);

/* Both with their unit, and with enough digits that dividing them gives the printed cost. */
typedef struct {
    char *text[SIDES];
} Figures;

Figures figures_format(const json_t *row);
void figures_clear(Figures *figures);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Figures, figures_clear)

/* How many significant digits, at least `least`, two numbers need for their quotient to give the
 * same percentage, to one decimal, as they do unrounded. */
int figures_digits(double over, double under, int least);

/* A number from a side's "roofline" that is inverse to its time: a rate, or "fraction". It is
 * that of the side's figure. NAN if there is none. */
double figures_roofline(const json_t *row, Side side, const char *key);
