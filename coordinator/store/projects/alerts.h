/* Alerts (core/project/alert.h), and the messages about them that have yet to be sent. Stored
 * alerts come back with their "id", "project", "state", "created_at" and "updated_at". */
#pragma once

#include "coordinator/store/sql/db.h"

/* Gives the alert its id. */
bool store_add_alert(Db *db, const char *project, json_t *alert, GError **error);
bool store_put_alert(Db *db, const json_t *alert, GError **error);

/* JSON null if there is none. The second is for inside a transaction. */
json_t *store_alert(Db *db, gint64 id, GError **error);
json_t *store_lock_alert(Db *db, gint64 id, GError **error);

/* Those that a night can change: all that are not fixed, and the machines' recent ones. */
json_t *store_lock_live_alerts(Db *db, const char *project, GError **error);

/* Newest first, and with "case_count" in place of "cases". Filters that are NULL or 0 pass all. */
json_t *store_list_alerts(Db *db, const char *project, const char *state, gint64 before,
                          gint64 limit, GError **error);

/* {"id"} of the oldest open alert that the run has cases in, as db_row() returns it. */
json_t *store_alert_of_run(Db *db, gint64 run, GError **error);

bool store_add_notice(Db *db, const char *project, const char *text, GError **error);

/* The oldest, if it is due: {"id", "body", "failures"}, as db_row() returns it. */
json_t *store_due_notice(Db *db, const char *project, GError **error);
bool store_notice_sent(Db *db, gint64 id, GError **error);
bool store_notice_failed(Db *db, gint64 id, gint64 wait_s, GError **error);
