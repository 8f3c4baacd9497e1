/* The folders in which a user has one repository checked out. */
#pragma once

#include <glib.h>

/* The real paths of the working tree that holds `dir`, of the main one, and of all that
 * `git worktree add` has linked to it. */
GStrv working_trees_list(const char *dir);
