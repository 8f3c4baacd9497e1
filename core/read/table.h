/* A table of values between commas, semicolons or tabs, among other output. */
#pragma once

#include "core/read/number.h"
#include "core/read/results.h"

typedef struct Table Table;

/* `cells` are those of one line. */
typedef bool (*HeaderTest)(const GPtrArray *cells);

/* Starts at the first line that has `needle` and is a header; NULL if none is. A later header
 * starts a further table, which is read as part of it. `text` must outlive the table. */
Table *table_find(char *text, const char *needle, HeaderTest is_header);

/* For tables with no known headings: starts at a line of words above a line with as many cells and
 * a number. One that passes `is_likely` is preferred, and a later such line ends the table. Unless
 * `insist`, no other is taken that reads like a sentence. */
Table *table_guess(char *text, HeaderTest is_likely, bool insist);

/* The table that ended this one, or NULL. */
Table *table_following(Table *table);

/* For a text that starts with its header. */
Table *table_at_start(char *text, char delimiter);

void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Makes rows of just `width` cells whole ones, whose further cells are empty. */
void table_allow_width(Table *table, guint width);

/* Steps to the next row. Damaged rows and a cut are reported to `results`, which may be NULL.
 * If it is not, the header and the rows are blanked out of the text, and cannot be read again. */
bool table_next(Table *table, Results *results);
void table_rewind(Table *table);

/* The number of its header's line. */
size_t table_line(const Table *table);

guint table_width(const Table *table);
const char *table_heading(const Table *table, guint column);
const char *table_cell(const Table *table, guint column);

/* The cell under `heading`, or "". */
const char *table_cell_under(const Table *table, const char *heading);

/* A cell as a number, or NAN; and as a parameter, with any decimal comma made a point. */
double table_number(const Table *table, guint column);
void table_put_parameter(const Table *table, guint column, json_t *parameters, const char *key);

DecimalMark table_mark(const Table *table);

bool cells_have(const GPtrArray *cells, const char *text);
