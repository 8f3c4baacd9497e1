/* Checks a round's text without building it, which would take longer than storing it. */
#pragma once

#include "core/base/json.h"

/* True only for one line of JSON that Jansson reads and round_check() passes. False says nothing:
 * what is unusual, such as a failure or white space, is left to those two. `line` ends with NUL. */
bool round_precheck(const char *line);
