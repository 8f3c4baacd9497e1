/* Finds this host's devices (see core/protocol/device.h). */
#pragma once

#include "core/base/json.h"
#include "system/options.h"

/* Returns {"devices": [...], "warnings": [...]}, GPUs first. Each vendor is asked in a child
 * process with a deadline, since a sick driver blocks its callers for good. */
json_t *inventory_take(void);

/* That child. A program that calls inventory_take() has this in its table of commands. */
ExitStatus inventory_probe(const Subcommand *self, int argc, char **argv, GError **error);
#define INVENTORY_PROBE_COMMAND                                                                    \
    {                                                                                              \
        "probe", "VENDOR", NULL, NULL, inventory_probe                                             \
    }
