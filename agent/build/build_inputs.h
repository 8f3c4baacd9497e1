/* What a build used outside its own folder: compilers, headers, libraries, the folders that it
 * listed, and the files that it looked for in vain. While all are as they were, the build is as
 * good as a new one. `side_dir` is a slot's folder. */
#pragma once

#include "agent/build/accesses.h"

/* Notes the present state of the inputs, but for those in `compiler_cache`, which may be NULL.
 * Fails if one has changed since the build began at `started_us`, as g_get_real_time() counts. The
 * message follows "since". */
bool build_inputs_save(const char *side_dir, const Accesses *accesses, const char *compiler_cache,
                       gint64 started_us, GError **error);

typedef enum { INPUTS_UNKNOWN, INPUTS_SAME, INPUTS_CHANGED } InputsState;

InputsState build_inputs_check(const char *side_dir);
