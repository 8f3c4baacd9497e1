/* One side of a task, checked out and built. */
#pragma once

#include "agent/build/build_cache.h"
#include "agent/sandbox/exec_env.h"
#include "agent/task/task.h"
#include "system/process.h"

/* In a slot's folder, for accesses_load(): the files that its build used. */
#define BUILD_LOG "build-accesses"

typedef struct {
    Slot *slot;
    ExecEnv *exec;
    char *checkout; /* where commands run, as we see it */
    char *seen_at;  /* the slot's folder, as they see it */
    GStrv env;
    const json_t *args;
    json_t *provenance; /* {"side", "tree", "key", "digest", "toolchain", "cached", "build_s"} */
} Build;

/* A task's builds, by revision and then variant. */
typedef Build *Builds[SIDES][SIDES];

/* Builds `revision` with the settings of `variant`, unless the cache has that already. `job` has
 * its target applied. Returns NULL and sets `*failure` if it cannot. Commands can be
 * started in it only if it is `to_run`. */
Build *build_make(const Task *task, const Job *job, Side revision, Side variant, bool to_run,
                  json_t **failure);

/* Whether a compiler, a header or any other file that it was built from has changed since. */
bool build_is_stale(const Build *build);

void build_free(Build *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Build, build_free)

/* Starts one of the job's commands in the checkout, with the side's arguments. `point` and
 * `variables`, an object of strings, may be NULL. Of `spec`, the descriptor and the limit count. */
Process *build_start(const Build *build, const Task *task, ExecUse use, const char *command,
                     json_t *point, json_t *variables, ProcessSpec spec, GError **error);
