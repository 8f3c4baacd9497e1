/* Undoes what terminals, shells and CI services do to a program's output. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns valid UTF-8 whose lines end in line feeds, with no other control character than tab. The
 * input may be UTF-16 or Latin-1, and have colour codes and a CI log's time stamps. */
char *decode_text(const char *bytes, size_t size);

/* Walks the lines of a text. */
typedef struct {
    const char *text;
    size_t start, next; /* of the line in hand, and of the one after it */
    GString *line;      /* without its line feed */
    size_t number;
    bool whole; /* it had one */
} Lines;

Lines lines_of(const char *text);
bool lines_next(Lines *lines);
void lines_clear(Lines *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lines, lines_clear)

/* Makes the text from `start` to `end` blank. Its lines keep their numbers. */
void blank_out(char *start, const char *end);

/* Does that to the line in hand, in the `text` that is being walked. */
void lines_blank_out(const Lines *lines, char *text);

/* Cuts `line` at its white space, and makes `words` point at the pieces. */
void line_words(char *line, GPtrArray *words);

/* The number of the line of `text` that `at` is in. */
size_t line_number_at(const char *text, const char *at);
