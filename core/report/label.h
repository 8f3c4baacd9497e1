/* How the rows of a report are named: for people, and to find them again. */
#pragma once

#include "core/base/json.h"

/* A case's name, axes and, unless it goes without saying, metric. A crossover or a tuning has
 * "fixed" in place of "axes". */
char *label_case(const json_t *row);

/* Its metric; a worker's secondary ones by their plain names, "call time" and "peak memory". */
const char *label_metric(const json_t *row);

/* The share of the tolerance that it used: "37%", "0.4%", or "-". */
char *label_tolerance(const json_t *row);

/* "NVIDIA H100 (h100)". */
char *label_place(const json_t *row);

/* "-1.2% to +0.4%", or "-". */
char *label_interval(const json_t *row);

/* A string that is equal for the same case on the same target, in any report of a job. */
char *label_key(const json_t *row);

/* An object with each of `rows` under its key. */
json_t *label_index(const json_t *rows);
