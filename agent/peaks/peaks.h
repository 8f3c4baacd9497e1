/* A device's measured peaks, which are kept in the cache folder. docs/selftest.md has the method.
 *
 *   {"measured_at": ISO, "read", "write", "copy": bytes a second, "launch_s": N,
 *    "operations": {TYPE: per second}, "shapes": {PEAK: the one that won},
 *    "problems": [TEXT], "disturbed": [TEXT]}
 *
 * What was not measured is absent, and so are lists that would be empty. All of these use the
 * task's first device, its `cache_dir`, `env`, `stop` and `on_progress`, and nothing else. */
#pragma once

#include "agent/task/task.h"

/* Builds the worker if peaks_get() would have to. That can take a minute and needs no device, so
 * call this before taking the lease. It is peaks_get() that reports a failure. */
void peaks_prepare(const Task *task);

/* Call it under the device's lease. Measures only if what is stored has expired, be that peaks or
 * a failure. */
json_t *peaks_get(const Task *task, GError **error);

/* The same, but always measures. */
json_t *peaks_refresh(const Task *task, GError **error);
