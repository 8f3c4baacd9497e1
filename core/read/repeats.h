/* Tells repeats of one case from different cases that share a name, so that no median hides one.
 *
 * What a row says besides its value is the same in every round, so it can refuse a file at once.
 * Values are noisy, so one file's give only a warning, and it takes several rounds to refuse. */
#pragma once

#include "core/base/side.h"
#include "core/read/results.h"

/* Refuses the results if two rows of `result` differ in what looks like a setting. `first` and
 * `later` are what else the rows hold, as JSON objects, or NULL. */
void repeats_compare_rows(Results *results, const Result *result, json_t *first, json_t *later);

/* Warns if the rows of `measure` are far apart. Call once it has its median. */
void repeats_check_spread(Results *results, const Result *result, const Measure *measure);

/* What the rounds of one comparison have shown of such rows. */
typedef struct Repeats Repeats;

Repeats *repeats_new(void);
void repeats_free(Repeats *repeats);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repeats, repeats_free)

/* Adds a round's results at `point`, either of which may be NULL. A case whose rows are now shown
 * to be different cases gets an error. */
void repeats_add_round(Repeats *repeats, json_t *point, Results *const results[SIDES]);
