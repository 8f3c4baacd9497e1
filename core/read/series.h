/* A series of measurements, one number a line. */
#pragma once

#include "core/base/error.h"

/* Returns a GArray of double, each above zero. Blank lines, comments and one heading are passed
 * over. Anything else is an error, since leaving it out would shift every later index. */
GArray *series_read(const char *bytes, size_t size, size_t most, GError **error);
