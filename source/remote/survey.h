/* What a project needs to know of two commits before it can plan runs. */
#pragma once

#include "core/base/json.h"
#include "source/git.h"

/* `question` has:
 *   "base", "head"  refs. Without a base, only the head is looked at
 *   "jobs"          globs for job files
 *   "changes"       true to ask for the merge base, and what the head has changed since
 *   "history"       true to ask for the commits between
 *
 * The answer has:
 *   "base", "head", "merge_base"  commit ids
 *   "jobs"     for each of those three, {path: {"job": JOB} or {"error": TEXT}}
 *   "changed"  paths; null if there are too many to list
 *   "entry_points"  {path: true} of the changed sources that had a program's main function, or its
 *              benchmarks, at the merge base
 *   "history"  [{"commit", "subject", "parent"}]: the head's first parents that the base does not
 *              reach, oldest first, ending with the head
 *
 * Messages call the repository `name`. */
json_t *survey_repository(git_repository *repo, const char *name, const json_t *question,
                          GError **error);
