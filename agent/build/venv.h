/* A side's prefix as a Python virtual environment on top of the user's own Python, its base. It
 * sees the base's packages, and pip installs into it alone. `side_dir` is a slot's folder. */
#pragma once

#include "agent/sandbox/exec_env.h"

typedef struct Venv Venv;

/* Makes one from the `python3` that `env` finds. With none, or a broken one, the side goes without,
 * since most builds need no Python. */
Venv *venv_make(ExecEnv *exec, const char *side_dir, GStrv env, const Stop *stop);
void venv_free(Venv *venv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Venv, venv_free)

/* Lines for the build's log if making it failed, and else "". */
const char *venv_note(const Venv *venv);

/* Fails if the build has changed the base's packages, or if its `log` shows that it has left the
 * side to use one of those in place of its own. The error's subject is the build. */
bool venv_check_build(const Venv *venv, const char *log, GError **error);

/* Both take `env`, and leave it as it is if the side has no virtual environment. The first points
 * installers at it. The second puts its packages before all others, for any interpreter. */
GStrv venv_enter(GStrv env, const char *side_dir);
GStrv venv_expose(GStrv env, const char *side_dir);
