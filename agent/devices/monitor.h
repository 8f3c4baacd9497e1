/* Telemetry for a task's devices. A child process takes the readings, so that they cost the runner
 * no time and a sick driver cannot block it. A task goes on without them if that child fails. */
#pragma once

#include "agent/worker/worker.h"
#include "core/base/side.h"
#include "system/options.h"
#include "system/stop.h"

typedef struct Monitor Monitor;

/* NULL if the devices have no telemetry. Every function here accepts that. */
Monitor *monitor_start(const json_t *devices, const Stop *stop);
void monitor_free(Monitor *monitor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Monitor, monitor_free)

/* Says which side is being timed from now on; NULL for neither. */
void monitor_mark(Monitor *monitor, const Side *timed);

/* Returns the telemetry (see core/measure/telemetry.h) since the last call, or NULL. Call it while
 * no benchmark runs: process ids may be from another namespace, so whatever has the device open at
 * such a moment is how we know another's process from ours. */
json_t *monitor_take(Monitor *monitor);

/* Why there is no telemetry, or NULL. */
const char *monitor_trouble(const Monitor *monitor);

/* Starts this program as `COMMAND VENDOR ID...`, for devices of one vendor. */
Worker *monitor_spawn(const char *command, const json_t *devices, double timeout_s,
                      const Stop *stop, GError **error);

/* The child. A program that calls monitor_start() has this in its table of commands. */
ExitStatus monitor_serve(const Subcommand *self, int argc, char **argv, GError **error);
#define MONITOR_COMMAND                                                                            \
    {                                                                                              \
        "monitor", "VENDOR ID...", NULL, NULL, monitor_serve                                       \
    }
