/* Where one side's commands run: in bubblewrap, in the job's image, or straight on the host. It
 * holds what the policy has granted the job. Processes must not outlive it. */
#pragma once

#include "agent/sandbox/sandbox.h"
#include "system/process.h"

typedef struct ExecEnv ExecEnv;

typedef enum {
    EXEC_PROBE,   /* no folders, devices or secrets: what it prints goes into cache keys */
    EXEC_BUILD,   /* the folders, secrets and compiler cache */
    EXEC_RUN,     /* the folders, secrets and devices */
    EXEC_PROFILE, /* the same without secrets, since profilers record the environment */
} ExecUse;

/* Fails if the agent may not run this job. `run` and `job` are their documents, the job's with its
 * target applied; `env` is the operator's. With a NULL `sandbox`, nothing is confined or refused.
 */
ExecEnv *exec_env_new(const Sandbox *sandbox, const json_t *run, const json_t *job, GStrv env,
                      GError **error);
void exec_env_free(ExecEnv *exec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ExecEnv, exec_env_free)

bool exec_env_confines(const ExecEnv *exec);

/* What the job's environment starts from. It has no secrets. */
GStrv exec_env_environment(const ExecEnv *exec);

/* What a build depends on beyond that, for its cache key; or NULL. */
const char *exec_env_fingerprint(const ExecEnv *exec);

/* An array of sentences for the report. */
json_t *exec_env_warnings(const ExecEnv *exec);

/* Gives it a slot's folder, in which nothing may be running. Confined commands find it at
 * `seen_at`. Fails if it holds more than the limit. */
bool exec_env_enter(ExecEnv *exec, const char *dir, const char *seen_at, GError **error);

/* Lets the job write to a folder that we have made inside its own. */
void exec_env_hand_over(const ExecEnv *exec, const char *dir);

void exec_env_set_compiler_cache(ExecEnv *exec, const char *dir);
void exec_env_set_devices(ExecEnv *exec, const json_t *devices);

/* As process_start() and process_run(), which a NULL `exec` gives. The program is named by its
 * path, and `spec` has a folder and an environment. */
Process *exec_env_start(ExecEnv *exec, ExecUse use, ProcessSpec spec, GError **error);
char *exec_env_run(ExecEnv *exec, ExecUse use, ProcessSpec spec, const char *what, double timeout_s,
                   GError **error);

/* Blanks the job's secrets in every string inside `value`. */
void exec_env_redact(const ExecEnv *exec, json_t *value);
