/* The host's monotonic clock. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t bf_clock_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline double bf_clock_since_s(int64_t start_ns)
{
    return (double)(bf_clock_ns() - start_ns) * 1e-9;
}
