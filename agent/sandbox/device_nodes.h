/* The files in /dev through which leased GPUs are used. */
#pragma once

#include "core/base/json.h"

/* Returns an array of paths. `root` is "/", but in tests. A vendor whose driver is not loaded needs
 * none; where it is, a card whose node cannot be found is added to `lost` by its id. */
json_t *device_nodes_find(const char *root, const json_t *devices, json_t *lost);

/* AMD's and Intel's runtimes number only the cards that they can open, which in a sandbox are the
 * leased ones. Takes `env`, as vendors_pin() left it. */
GStrv device_nodes_renumber(GStrv env, const json_t *devices);
