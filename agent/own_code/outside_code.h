/* Code that was built from the repository, but lies in no side's folder and in no working tree, so
 * that both sides would run one copy. Paths are real ones, unless they say otherwise. */
#pragma once

#include "agent/build/user_clone.h"

typedef struct OutsideCode OutsideCode;

/* It borrows `clone`. */
OutsideCode *outside_code_new(const UserClone *clone);
void outside_code_free(OutsideCode *outside);

/* Notes the paths that one build has written, as it spelled them. */
void outside_code_add_build(OutsideCode *outside, const GPtrArray *written, const char *side_dir);

/* Whether several builds wrote code to `path`; or, if that is NULL, to any one path. */
bool outside_code_is_overwritten(const OutsideCode *outside, const char *path);

/* Whether `path` is code in a build folder that was configured for the user's working tree. */
bool outside_code_is_prebuilt(OutsideCode *outside, const char *path);
