/* What NVBench's JSON and CSV have in common. */
#pragma once

#include "core/read/results.h"

/* One state's summaries, by the tags that NVBench's JSON gives them. */
#define NVBENCH_COLD "nv/cold/"

/* Adds the measurements in `summaries`, an object of tags and numbers. Noise is a fraction. */
void nvbench_put(Results *results, Result *result, const json_t *summaries);

void nvbench_skip(Results *results, Result *result, const char *reason);
