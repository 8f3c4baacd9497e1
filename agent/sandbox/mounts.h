/* What a sandbox sees of the host's files, and the command lines that give it that.
 *
 * A view is an array of {"kind", "source", "target"}. */
#pragma once

#include "agent/sandbox/sandbox.h"

typedef enum { VIEW_READ, VIEW_WRITE, VIEW_DEVICE, VIEW_HIDE, VIEW_LINK } ViewKind;

void view_add(json_t *view, ViewKind kind, const char *source, const char *target);

/* Shows a folder or file of the host's where it is, but for the sandbox's hidden paths. */
void view_share(json_t *view, const Sandbox *sandbox, ViewKind kind, const char *path);

/* Adds the system's folders, the harness, and the toolchains that the policy and `env` name. `env`
 * must be the operator's, never a job's. */
void view_add_host(json_t *view, const Sandbox *sandbox, GStrv env, bool network);

/* Adds the further parts of /sys in which GPU runtimes look for their devices. */
void view_add_drivers(json_t *view);

/* Both add a command line up to the program that is to run. `devices` may be NULL. */
void view_to_bubblewrap(const json_t *view, bool network, GStrvBuilder *words);
void view_to_launcher(const json_t *view, bool network, const json_t *launcher, const char *image,
                      const json_t *devices, GStrvBuilder *words);
