/* The path patterns of .gitignore and .gitattributes files, stacked as a walk enters folders.
 * libgit2 reads attributes through a repository's own files rather than from a tree alone, and
 * drops an ignore file's "!name" when the rule that it undoes is in another file. */
#pragma once

#include "core/base/error.h"

typedef struct Rules Rules;

Rules *rules_new(void);
void rules_free(Rules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rules, rules_free)

/* `prefix` is the folder that holds the file, "" at the top. Later rules win. */
void rules_add_ignores(Rules *rules, const char *prefix, const char *text);

/* The same for attributes, of which only filter=lfs is of interest. */
void rules_add_lfs(Rules *rules, const char *prefix, const char *text);

/* Leaving a folder goes back to the count from before it was entered. */
guint rules_count(const Rules *rules);
void rules_truncate(Rules *rules, guint count);

/* Whether the path is ignored, or is in LFS. It must lie below the folders of all the rules. */
bool rules_match(const Rules *rules, const char *path, bool is_folder);
