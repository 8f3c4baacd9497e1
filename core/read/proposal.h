/* Proposes a pattern for results in a format that no reader knows. */
#pragma once

#include "core/base/json.h"

/* Plain seconds are often how long a benchmark was told to run, so any other unit is preferred. */
bool proposal_is_seconds(const char *unit);

/* `found` has the lines of `text` that look like results, and `units` counts those with each time
 * or rate. Returns sentences with a flag that reads most of them and no other line, or NULL. */
char *proposal_make(const char *text, const char *found, json_t *units);
