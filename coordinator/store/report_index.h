/* A finished run taken apart, so that a page about one case reads only that case. */
#pragma once

#include "core/base/json.h"

/* `tasks` is as report_build() takes it. Returns:
 *   "report"    without its cases
 *   "brief"     only if it is large: with as much of its cases as a pull request's evidence needs
 *   "rounds"    for each task, its rounds without their visits
 *   "keys"      page_case_key() of each case, in order
 *   "excerpts"  for each key, {"key", "result": the row, "words": to search by, "task": the index
 *               of any that measured it, "visits": [[index into that task's rounds, a visit with
 *               only this case's readings]]} */
json_t *report_index_split(const json_t *report, const json_t *tasks);

/* Whether a report takes long to read and to draw. */
bool report_index_is_large(const json_t *report);

/* Puts one excerpt's visits back into its task's `rounds`. */
void report_index_join(json_t *rounds, const json_t *visits);

/* The lower-case runs of letters and digits in `text`, with a space between them. With
 * `with_humps`, "RadixSort" also gives "sort". */
char *report_index_words(const char *text, bool with_humps);
