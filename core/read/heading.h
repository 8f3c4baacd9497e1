/* What the name of a column or a counter says about its numbers. */
#pragma once

#include "core/read/options.h"

/* Whether one of its words, or the last, is in `words`, which are in lower case. */
bool heading_has(const char *heading, const char *const *words);
bool heading_ends_with(const char *heading, const char *const *words);

/* The known unit in such as "Torch (GB/s)", "time/ms" or "tokens per second"; or NULL. */
char *heading_unit(const char *heading);

/* Whether it names a time or a rate, even if it does not say which, as "steps_s". */
bool heading_is_speed(const char *heading);

/* Whether it has a word such as "rss" or "peak". */
bool heading_is_memory(const char *heading);

/* Whether a statistic, such as "max_ms" or "load_std_ms", can be one of `measure`. Units are not
 * compared. */
bool heading_describes(const char *statistic, const char *measure);

/* Whether a cell or a line has a word such as "FAILED". */
bool text_tells_of_failure(const char *text);
