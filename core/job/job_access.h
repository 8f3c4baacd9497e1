/* What a job asks of an agent's sandbox: "network", "mounts", "secrets" and "image". */
#pragma once

#include "core/base/json.h"

/* `doc` has the right shape. */
bool job_access_check(const json_t *doc, GError **error);

/* The first of "network", "mounts" and "secrets" in which `job` asks for more than `other`, or
 * NULL. `other` may be NULL. */
const char *job_access_excess(const json_t *job, const json_t *other);
