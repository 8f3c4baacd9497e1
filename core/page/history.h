/* What a case's history and a project's page both show. pages.h has the shapes. */
#pragma once

#include "core/page/html.h"

/* A copy of a point, with what core/render/figures.h needs of the case's `row`. */
json_t *history_point_as_row(const json_t *point, const json_t *row);

/* The cells "Medians moved", "Cause" and "Culprit" of a change. */
void history_put_change(Page *page, const json_t *change);

/* A section with a chart for each job and axis, unless there are none. */
void history_put_boundaries(Page *page, const json_t *boundaries);
