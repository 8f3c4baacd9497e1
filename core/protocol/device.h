/* Devices, their labels, and which of a host's devices a task should get.
 *
 *   device: {"id": TEXT, "name": TEXT, "vendor": TEXT, "kind": "gpu" | "cpu", "arch": TEXT,
 *            "tier": TEXT, "backend": "cuda" | "hip" | "opencl" | "host", "labels": [TEXT],
 *            and where known "driver", "memory_bytes", "index", "integrated",
 *            "minor" (the number of its file in /dev),
 *            "selector" (what its runtime knows it by, if not by its id),
 *            and while it gets no work "quarantined": {"reason", "since"}} */
#pragma once

#include "core/base/json.h"

/* A device's tier (see <benchfarm/tier.h>), and the back end that runs code on it. Older agents
 * send neither, so these derive what is missing. Never NULL. */
const char *device_tier(const json_t *device);
const char *device_backend(const json_t *device);

/* Every tier's name, and then NULL. */
const char *const *device_tier_names(void);
bool device_tier_is_known(const char *name);

/* Labels from a device's other members, such as h100, sm_90, hopper, nvidia, cuda and gpu. */
json_t *device_labels(const json_t *device);

/* Adds "tier", "backend" and "labels" to what a vendor says of a device. */
void device_complete(json_t *device);

bool device_is_gpu(const json_t *device);
bool device_is_quarantined(const json_t *device);

/* Whether `devices` is an array of well-formed devices. */
bool devices_are_valid(const json_t *devices);

/* Returns an array of `count` devices of one model that carry the label `target`, or NULL. With no
 * target, GPUs are used if the host has any that is not integrated, and else the plain CPU.
 *
 * `loads` maps ids to the tasks that a device already has; it may be NULL. Only devices with at
 * most `max_load` qualify, and the least loaded come first. Devices that are no GPUs share the
 * host's cores, so they take one task between them. Quarantined ones are passed over. */
json_t *devices_choose(const json_t *devices, const char *target, int count, const json_t *loads,
                       int max_load);

/* "device", or "set of 2 devices labelled "h100"": what a task asked for, to follow "no". */
char *devices_describe_need(const char *target, int count);
