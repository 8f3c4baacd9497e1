/* One measurement of a device's peaks (see agent/peaks/peaks.h), with no regard to what is stored.
 */
#pragma once

#include "agent/task/task.h"

/* Fails only if no peak at all could be measured. */
json_t *peaks_measure(const Task *task, GError **error);
