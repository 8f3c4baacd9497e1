/* The values that a crossover search may sample: whole numbers from min to max, both included. */
#pragma once

#include <glib.h>

#define GRID_LARGEST 1e15

typedef struct {
    gint64 min, max;
    gint64 step;   /* for a linear grid, else 0 */
    double factor; /* for a logarithmic one */
} Grid;

gint64 grid_count(const Grid *grid);

/* Values rise strictly with `index`, which runs from 0 to grid_count() - 1. */
gint64 grid_value(const Grid *grid, gint64 index);

/* How many of the grid's values are below `value`. */
gint64 grid_rank(const Grid *grid, gint64 value);
