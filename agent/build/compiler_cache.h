/* An agent's folders for ccache, one for each project and trust. */
#pragma once

#include "agent/task/task.h"

/* Makes the folder for a build of `side`, and points the compilers of `*env` at it. `side_dir` is
 * the slot's folder. Returns NULL where the build goes without. Any ccache, the user's own too, is
 * told to check all that an object depends on. */
char *compiler_cache_use(const Task *task, const Job *job, Side side, const char *side_dir,
                         GStrv *env);
