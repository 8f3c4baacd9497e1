/* Identifies the compilers and the harness that a build would use. */
#pragma once

#include "agent/sandbox/exec_env.h"
#include "system/stop.h"

/* Returns one line for each tool that `env` finds, and for each line that the job's own
 * "toolchain" command, `extra`, prints. `extra` may be NULL. */
char *toolchain_describe(GStrv env, const char *extra, const Stop *stop, GError **error);

/* The same, in a job's own environment. */
char *toolchain_describe_in(ExecEnv *exec, GStrv env, const char *extra, const Stop *stop,
                            GError **error);
