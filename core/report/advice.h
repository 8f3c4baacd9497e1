/* Warnings about a run that is valid, but probably not what its author meant. */
#pragma once

#include "core/job/run.h"

/* Appends sentences to `warnings`. */
void advice_on_run(const Run *run, json_t *warnings);

/* The part of that which does not depend on the commits. */
void advice_on_job(const Job *job, json_t *warnings);

/* Warns of the job's patterns that match none of `cases`, each with a "name" and a "metric". */
void advice_on_cases(const Job *job, const json_t *cases, json_t *warnings);

/* Warns if the setting `name` looks like a percentage. */
void advice_on_threshold(const char *name, double value, json_t *warnings);
