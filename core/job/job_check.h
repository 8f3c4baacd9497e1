/* Validation of job files. schema/job.schema.json says the same for editors. */
#pragma once

#include "core/base/shape.h"

/* The top-level keys. */
extern const Shape job_keys[];

bool job_check(json_t *doc, GError **error);

/* Whether `targets` is a list of distinct, well-formed labels. */
bool job_check_targets(const json_t *targets, GError **error);
