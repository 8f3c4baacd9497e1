/* What a sandbox sees of the host's files, and the command lines that give it that.
 *
 * `mounts` is an array of {"kind", "source", "target"}. */
#pragma once

#include "agent/sandbox/sandbox.h"

typedef enum { MOUNT_READ, MOUNT_WRITE, MOUNT_DEVICE, MOUNT_HIDE, MOUNT_LINK } ViewKind;

void mounts_add(json_t *mounts, ViewKind kind, const char *source, const char *target);

/* Shows a folder or file of the host's where it is, but for the sandbox's hidden paths. */
void mounts_share(json_t *mounts, const Sandbox *sandbox, ViewKind kind, const char *path);

/* Adds the system's folders, the harness, and the toolchains that the policy and `env` name. `env`
 * must be the operator's, never a job's. */
void mounts_add_host(json_t *mounts, const Sandbox *sandbox, GStrv env, bool network);

/* Adds the further parts of /sys in which GPU runtimes look for their devices. */
void mounts_add_drivers(json_t *mounts);

/* Both add a command line up to the program that is to run. `devices` may be NULL. */
void mounts_to_bubblewrap(const json_t *mounts, bool network, GStrvBuilder *words);
void mounts_to_launcher(const json_t *mounts, bool network, const json_t *launcher,
                        const char *image, const json_t *devices, GStrvBuilder *words);
