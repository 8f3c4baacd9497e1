/* What a number measures, and which way is better: from the file, its heading and the user. */
#pragma once

#include "core/read/results.h"

/* Gives `figure` its metric, unit and direction, as far as they are known, and converts times to
 * seconds. Returns false if the user does not want it. The caller frees `*unit_name`, which the
 * figure may point to. */
bool meaning_settle(Results *results, Figure *figure, char **unit_name);

/* The user's "unit" and "better" are first kept for values that lack their own, so that a setting
 * meant for one column does not turn another around. One that then fits no value must be meant for
 * those that have. Returns whether that is so in `earlier`, and then prepares `next`, which is new,
 * for reading the text again. */
bool meaning_overrule(const Results *earlier, Results *next);

/* After the last row: reports the options that nothing answered to. */
void meaning_check_options(Results *results);

/* Asks for the direction of a figure that has none. Always false. */
bool meaning_ask(const Results *results, const Result *result, const Figure *figure,
                 GError **error);
