/* The devices that get no work until an operator releases them. Each is a file in the state's
 * folder `quarantine`, so that a restart releases nothing. It may be shared between threads. */
#pragma once

#include "core/base/json.h"

typedef struct Quarantine Quarantine;

Quarantine *quarantine_open(const char *state_dir);
void quarantine_free(Quarantine *quarantine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Quarantine, quarantine_free)

/* The first reason stands. It holds even if it cannot be written yet. */
void quarantine_add(Quarantine *quarantine, const json_t *device, const char *reason);

/* NULL if the device is not in quarantine. */
char *quarantine_reason(Quarantine *quarantine, const char *id);

/* Notices releases. True if anything has changed since the last call. */
bool quarantine_refresh(Quarantine *quarantine);

/* A copy of `devices` with "quarantined" set, and with those that the host has lost since. */
json_t *quarantine_mark(Quarantine *quarantine, const json_t *devices);

/* From any process. `id` may be "all". */
bool quarantine_release(const char *state_dir, const char *id, GError **error);
