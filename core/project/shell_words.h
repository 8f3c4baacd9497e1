/* Reads a job's shell commands far enough to tell which files they name. Nothing is run. */
#pragma once

#include "core/job/job.h"

/* The simple commands of `script`, those inside quoted words too: [{"dir", "words"}]. "dir" is
 * where any `cd` before it leads, as an absolute path in which / is the top of the checkout. Words
 * are unquoted, with the job's "env" filled in, and one that has an {axis} is there once for each
 * value. Leading assignments stay, and a redirection's file is a word like any other. */
json_t *shell_words_read(const char *script, const Job *job);

/* The path from the top of the checkout that `word` stands for in `command`. An option such as
 * --input=FILE stands for its value. */
char *shell_words_path(const json_t *command, const char *word);
