/* Whether a task's device is sound. Only the driver's word counts, never what a benchmark did. A
 * child process listens to it throughout the task, since a sick driver blocks its callers. */
#pragma once

#include "core/base/json.h"
#include "system/options.h"
#include "system/stop.h"

typedef struct Health Health;

/* Does not wait for the driver. `device` and `stop` are borrowed. */
Health *health_watch(json_t *device, double timeout_s, const Stop *stop);
void health_free(Health *health);

/* Sets `*fault` to what has been wrong with the device since the first call, or to NULL. With
 * `afresh`, a new process must be able to find it too. False if that could not be asked. */
bool health_examine(Health *health, bool afresh, char **fault, GError **error);

/* The child. */
ExitStatus health_serve(const Subcommand *self, int argc, char **argv, GError **error);
#define HEALTH_COMMAND                                                                             \
    {                                                                                              \
        "examine", "VENDOR ID", NULL, NULL, health_serve                                           \
    }
