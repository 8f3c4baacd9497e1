#include "core/stats/grid.h"

#include <math.h>

static gint64 next_logarithmic(const Grid *grid, gint64 value)
{
    double next = fmax(round((double)value * grid->factor), (double)value + 1);
    return next >= (double)grid->max ? grid->max : (gint64)next;
}

gint64 grid_count(const Grid *grid)
{
    return grid_rank(grid, grid->max) + 1;
}

gint64 grid_value(const Grid *grid, gint64 index)
{
    gint64 value = grid->min;

    if (grid->step)
        return MIN(grid->min + index * grid->step, grid->max);
    while (index-- > 0)
        value = next_logarithmic(grid, value);
    return value;
}

gint64 grid_rank(const Grid *grid, gint64 value)
{
    gint64 rank = 0;

    if (value <= grid->min)
        return 0;
    gint64 inside = MIN(value, grid->max);
    if (grid->step) {
        rank = (inside - grid->min + grid->step - 1) / grid->step;
    } else {
        for (gint64 at = grid->min; at < inside; at = next_logarithmic(grid, at))
            rank++;
    }
    return rank + (value > grid->max);
}
