/* What a task needs of an agent, and whether to wait for one. No clock, socket or database.
 *
 *   need: {"target": LABEL or null, "device_count": N, "model": NAME or null, "untrusted": BOOL} */
#pragma once

#include "core/base/json.h"

/* A string that is equal for equal needs. */
char *requirement_key(const json_t *need);

/* The devices of a hello as the need sees them; NULL if they could not serve it even when idle. */
json_t *requirement_view(const json_t *need, const json_t *hello);

/* devices_choose() on such a view. */
json_t *requirement_choose(const json_t *need, const json_t *view, const json_t *loads,
                           int max_load);

/* A digest that is equal for hellos that serve the same needs. */
char *requirement_hardware_class(const json_t *hello);

/* Why no agent will serve the need; or NULL while one may. An agent that is silent, or whose
 * devices are quarantined, is waited for `wait_s`. `kits` is as store_kits() returns it. */
char *requirement_why_unschedulable(const json_t *need, const json_t *kits, int wait_s);
