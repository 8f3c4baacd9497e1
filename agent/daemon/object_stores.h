/* The agent's object stores, one for each project. Trees share their objects, so a store is only
 * ever removed whole; the next task downloads what it needs again. */
#pragma once

#include "source/objects.h"
#include "system/lock.h"

enum { OBJECT_STORES_KEEP_DAYS = 30 };

/* The store is not removed until `*pin` is released, which is to be done even after an error. */
Objects *object_stores_open(const char *state_dir, const char *project, Lock **pin,
                            const Stop *stop, GError **error);

/* Removes the stores that have lain unused for OBJECT_STORES_KEEP_DAYS, and the least recently used
 * of those that do not fit in `limit_bytes`. */
void object_stores_prune(const char *state_dir, double limit_bytes);
