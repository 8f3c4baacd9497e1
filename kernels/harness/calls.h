/* What a caller pays for a launch, which the time between two marks can miss: the host's work,
 * work on other queues, occasional slow launches, and memory. */
#pragma once

#include "case.h"

typedef struct {
    double mean_s;
    double peak_bytes; /* negative if the back end cannot tell */
} BfCalls;

/* Launches back to back, at least `count` times and for about `seconds`, and then waits until the
 * whole device is idle. The case must be warm. */
bool bf_calls_measure(BfCase *c, int64_t count, double seconds, BfCalls *calls);
