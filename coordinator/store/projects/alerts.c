#include "coordinator/store/projects/alerts.h"

#define COLUMNS "id, project, state, " DB_TIME("created_at") ", " DB_TIME("updated_at")

/* Takes `rows`, and moves each one's "body" up into it. */
static json_t *as_alerts(json_t *rows)
{
    json_each (row, rows) {
        g_autoptr(json_t) body = json_incref(json_object_get(row, "body"));
        json_object_del(row, "body");
        json_object_update_missing(row, body);
    }
    return rows;
}

static char *body_of(const json_t *alert)
{
    static const char *const columns[] = {"id", "project", "state", "created_at", "updated_at"};
    g_autoptr(json_t) body = json_copy((json_t *)alert);

    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        json_object_del(body, columns[i]);
    return json_to_line(body);
}

bool store_add_alert(Db *db, const char *project, json_t *alert, GError **error)
{
    g_autofree char *body = body_of(alert);
    g_autoptr(json_t) row = db_row(
        db, error, "INSERT INTO alerts (project, state, body) VALUES ($1, $2, $3) RETURNING id",
        project, json_text(alert, "state"), body);

    json_object_update(alert, row);
    return row != NULL;
}

bool store_put_alert(Db *db, const json_t *alert, GError **error)
{
    g_autofree char *body = body_of(alert);

    return db_exec(db, error,
                   "UPDATE alerts SET state = $2, body = $3, updated_at = now() WHERE id = $1",
                   db_int(json_integer_or(alert, "id", 0)), json_text(alert, "state"), body);
}

json_t *store_alert(Db *db, gint64 id, GError **error)
{
    return db_first(as_alerts(
        db_query(db, error, "SELECT " COLUMNS ", body FROM alerts WHERE id = $1", db_int(id))));
}

json_t *store_lock_alert(Db *db, gint64 id, GError **error)
{
    return db_first(as_alerts(
        db_query(db, error, "SELECT " COLUMNS ", body FROM alerts WHERE id = $1 FOR NO KEY UPDATE",
                 db_int(id))));
}

json_t *store_lock_live_alerts(Db *db, const char *project, GError **error)
{
    return as_alerts(db_query(db, error,
                              "SELECT " COLUMNS ", body FROM alerts WHERE project = $1"
                              " AND (state <> 'fixed' OR (updated_at > now() - interval '1 year'"
                              "  AND body ->> 'kind' = 'machine')) ORDER BY id FOR NO KEY UPDATE",
                              project));
}

json_t *store_list_alerts(Db *db, const char *project, const char *state, gint64 before,
                          gint64 limit, GError **error)
{
    return as_alerts(
        db_query(db, error,
                 "SELECT " COLUMNS ", case_count, summary AS body FROM alerts"
                 " WHERE ($1::text IS NULL OR project = $1) AND ($2::text IS NULL OR state = $2)"
                 " AND ($3::bigint = 0 OR id < $3) ORDER BY id DESC LIMIT $4",
                 project, state, db_int(before), db_int(limit)));
}

json_t *store_alert_of_run(Db *db, gint64 run, GError **error)
{
    return db_row(
        db, error,
        "SELECT id FROM alerts WHERE state = 'open' AND body ->> 'kind' IN ('regression', 'creep')"
        " AND EXISTS (SELECT FROM json_array_elements(body -> 'cases') AS c"
        "  WHERE c ->> 'run' = $1) ORDER BY id LIMIT 1",
        db_int(run));
}

bool store_add_notice(Db *db, const char *project, const char *text, GError **error)
{
    return db_exec(db, error, "INSERT INTO notices (project, body) VALUES ($1, $2)", project,
                   text) &&
           db_notify(db, error);
}

json_t *store_due_notice(Db *db, const char *project, GError **error)
{
    return db_row(db, error,
                  "SELECT id, body, failures FROM notices WHERE due_at <= now()"
                  " AND id = (SELECT min(id) FROM notices WHERE project = $1)",
                  project);
}

bool store_notice_sent(Db *db, gint64 id, GError **error)
{
    return db_exec(db, error, "DELETE FROM notices WHERE id = $1", db_int(id));
}

bool store_notice_failed(Db *db, gint64 id, gint64 wait_s, GError **error)
{
    return db_exec(db, error,
                   "UPDATE notices SET failures = failures + 1,"
                   " due_at = now() + make_interval(secs => $2) WHERE id = $1",
                   db_int(id), db_int(wait_s));
}
