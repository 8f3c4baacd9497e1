/* Measurements in text that no reader knows, such as "copy: 18.4 us/run". */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether some line of decoded `text` looks like a result. It errs towards yes, since timing a
 * command that times itself can pass any slowdown. */
bool unread_has_results(const char *text);

/* The number of a line that is a row in a table of times or rates, or has one in JSON; or 0. Unlike
 * "loaded in 3 s", those are meant for a program or a comparison. Rows and documents whose names
 * start with a word of `names` are passed over; and unless `names` is empty, so are rows with no
 * unit. */
size_t unread_structured_line(const char *text, const char *names);

/* Sentences that show such lines and say how to read them; NULL if there are none. */
char *unread_describe(const char *text);
