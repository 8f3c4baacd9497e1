#include "coordinator/store/projects/bisections.h"

#define SELECT_BISECTIONS "SELECT id, run_id, alert_id, body, failures FROM bisections"

gint64 store_add_bisection(Db *db, gint64 run, gint64 alert, const json_t *row, GError **error)
{
    g_autofree char *text = json_to_line(row);
    g_autoptr(json_t) added =
        db_row(db, error,
               "INSERT INTO bisections (run_id, alert_id, body) VALUES ($1, nullif($2::bigint, 0),"
               " json_build_object('case', $3::json, 'steps', '[]'::json)) RETURNING id",
               db_int(run), db_int(alert), text);

    return added && db_notify(db, error) ? json_integer_or(added, "id", 0) : 0;
}

json_t *store_bisection(Db *db, gint64 id, GError **error)
{
    return db_row(db, error, SELECT_BISECTIONS " WHERE id = $1", db_int(id));
}

json_t *store_running_bisection(Db *db, gint64 run, GError **error)
{
    return db_row(db, error,
                  SELECT_BISECTIONS " WHERE run_id = $1 AND due_at IS NOT NULL ORDER BY id",
                  db_int(run));
}

json_t *store_due_bisections(Db *db, GError **error)
{
    return db_query(db, error,
                    SELECT_BISECTIONS " b WHERE due_at <= now() AND NOT EXISTS (SELECT FROM runs"
                                      "  WHERE finished_at IS NULL AND kind = 'bisect'"
                                      "  AND spec -> 'origin' ->> 'bisection' = b.id::text)"
                                      " ORDER BY id");
}

bool store_put_bisection(Db *db, gint64 id, const json_t *body, GError **error)
{
    g_autofree char *text = json_to_line(body);

    return db_exec(db, error,
                   "UPDATE bisections SET body = $2, failures = 0,"
                   " due_at = CASE WHEN $2::json -> 'finding' IS NULL THEN now() END WHERE id = $1",
                   db_int(id), text);
}

bool store_bisection_failed(Db *db, gint64 id, gint64 wait_s, GError **error)
{
    return db_exec(db, error,
                   "UPDATE bisections SET failures = failures + 1,"
                   " due_at = now() + make_interval(secs => $2) WHERE id = $1",
                   db_int(id), db_int(wait_s));
}
