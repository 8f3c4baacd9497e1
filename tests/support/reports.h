/* Reading and checking JSON in tests. */
#pragma once

#include "core/base/json.h"
#include "tests/support/shell.h"

/* Parses JSON in which ' stands for ". */
json_t *json_from(const char *text);

/* Follows a path such as "cases.0.name". NULL if it leads nowhere. */
json_t *json_at(const json_t *root, const char *path);

/* Runs a command, checks its exit status, and parses its output. */
json_t *shell_json(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The first case that has all of `members`, given as for json_from(). Fails if there is none. */
json_t *report_case(const json_t *report, const char *members);
int report_count(const json_t *report, const char *members);

/* Checks the value at `path` against JSON as for json_from(). An object may have more members. */
void assert_json_at(const char *file, int line, const json_t *root, const char *path,
                    const char *expected);
#define assert_json(root, path, expected) assert_json_at(__FILE__, __LINE__, root, path, expected)

/* Runs a command and checks its exit status, and that `part` is on standard output or error. */
void assert_says_at(const char *file, int line, int status, const char *part, const char *command);
#define assert_says(status, part, command) assert_says_at(__FILE__, __LINE__, status, part, command)
