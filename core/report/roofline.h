/* How near a launch comes to what its device can do. docs/roofline.md has the model.
 *
 *   work:  {"bytes_read", "bytes_written", "operations", "operations_type"}
 *   peaks: {"read", "write", "copy", "launch_s", "operations": {TYPE: N}}, with rates per second
 *
 * Every member may be absent. */
#pragma once

#include "core/base/json.h"

bool roofline_declares_work(const json_t *work);

/* A rate, or an operation type's rate, of `peaks`. NAN if it is absent or unusable. */
double roofline_peak(const json_t *peaks, const char *resource);

/* For a launch that took `seconds`: {"bytes_per_s", "operations_per_s", "operations_type",
 * "intensity", "bound", "fraction"}. NULL if no work is declared. `peaks` may be NULL. */
json_t *roofline_place(const json_t *work, double seconds, const json_t *peaks);

/* The maker's figures as peaks, or NULL for a model that we do not know. */
json_t *roofline_datasheet(const json_t *device);
