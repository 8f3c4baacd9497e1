/* Tables with any headings. With a column of names, a row is a case and its measures are metrics.
 * With none, as from Triton, each measure is a series and a cell is a case. */
#pragma once

#include "core/read/table.h"

/* Reads series whatever the columns hold. `title` goes before their names. */
void plain_csv_read_series(Results *results, Table *table, const char *title);
