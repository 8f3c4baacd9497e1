/* The user's clone and its linked working trees, whose code no side may run. Sides may share data
 * that is there, and a Python, its packages, benchfarm or the build cache. Paths are real ones. */
#pragma once

#include "system/watch.h"

typedef struct UserClone UserClone;

/* With a NULL `origin`, as on an agent, there is no working tree. */
UserClone *user_clone_new(const char *origin, const char *cache_dir);
void user_clone_free(UserClone *clone);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UserClone, user_clone_free)

void user_clone_watch(const UserClone *clone, Watch *watch);

/* The end of `path` from the top of its working tree. NULL if it is in none, or may be shared. */
const char *user_clone_place(const UserClone *clone, const char *path);

/* Whether the file is a program or a library, other than Python source. */
bool user_clone_is_program(const char *path);

/* Whether a side that reads `path` runs the working tree's code in place of that in its `checkout`:
 * the file differs from the side's own, or the side has none, and it is a program or a library. */
bool user_clone_replaces(const UserClone *clone, const char *path, const char *checkout);
