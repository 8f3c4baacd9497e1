/* The sentences that follow a run's verdict. */
#pragma once

#include "core/base/json.h"

/* `report` is complete but for its headline. */
char *headline_write(const json_t *report);

/* Orders a report's cases for people: worst first. For g_ptr_array_sort(). */
int headline_compare_cases(const void *a, const void *b);
