/* Lines of the worker protocol (docs/worker-protocol.md): a verb, then key=value fields. */
#pragma once

#include "core/base/json.h"

enum { LINE_VERSION = 1, LINE_MAX_BYTES = 64 * 1024 };

typedef struct {
    char *verb;
    json_t *fields; /* an object of strings */
} Line;

/* `text` has no line feed. Malformed fields are passed over. */
Line *line_parse(const char *text);
void line_free(Line *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Line, line_free)

bool line_is(const Line *line, const char *verb);

/* NAN if the field is missing or not a finite number. */
double line_number(const Line *line, const char *key);

/* Append to a request that starts with its verb. */
void line_add(GString *request, const char *key, const char *value);
void line_add_point(GString *request, json_t *point);
