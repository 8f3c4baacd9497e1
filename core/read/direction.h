/* Which way is better, where a unit or a name makes that certain. */
#pragma once

#include "core/read/options.h"

/* `unit` and `label` may be NULL. `label` is the heading or the metric's name, which can put the
 * unit in doubt, as in "dropped_frames_per_sec". */
Better direction_of_unit(const char *unit, const char *label);

/* What a word such as "latency" or "throughput" suggests. That alone is never certain. */
Better direction_suggested(const char *label);

/* Whether `word` names work that is done, such as "tokens", "GB" or "Mpix". */
bool direction_is_work(const char *word);
