/* What is kept of each configured project. Rows are as db_row() returns them. */
#pragma once

#include "coordinator/store/sql/db.h"

/* Makes its row, and forgets the troubles that it had before. */
bool store_put_project(Db *db, const char *name, GError **error);

/* Only one connection at a time holds a post, so coordinators that share a database take turns. */
bool store_take_post(Db *db, const char *post, bool *held, GError **error);
bool store_leave_post(Db *db, const char *post, GError **error);

/* With no `message`, the duty is well again. */
bool store_trouble(Db *db, const char *name, const char *duty, const char *message, GError **error);

/* {"now", "scheduled_until": seconds since 1970, "troubles": {duty: message}, "open_pulls",
 * "open_alerts"}. */
json_t *store_project(Db *db, const char *name, GError **error);
