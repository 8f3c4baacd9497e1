/* Reads JSON that PostgreSQL has checked already. Jansson's own reader checks it again, a character
 * at a time, and would take most of the time of a large run's page. */
#pragma once

#include "core/base/json.h"

/* `text` must be valid JSON in UTF-8. An integer that is too large becomes a real. */
json_t *db_json_read(const char *text);
