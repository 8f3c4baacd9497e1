/* The threads that work unasked: one for each project, and one for bisections. */
#pragma once

#include "coordinator/context.h"

typedef struct Staff Staff;

Staff *staff_start(const Farm *farm, GError **error);

/* Waits for the threads, which end when the farm stops. */
void staff_join(Staff *staff);
