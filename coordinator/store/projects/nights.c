#include "coordinator/store/projects/nights.h"

json_t *store_add_night(Db *db, const char *project, GError **error)
{
    g_autoptr(json_t) row = db_row(
        db, error,
        "INSERT INTO nights (project) VALUES ($1)"
        " ON CONFLICT (project) WHERE plan IS NULL DO UPDATE SET due_at = now() RETURNING id",
        project);

    return row && db_notify(db, error) ? g_steal_pointer(&row) : NULL;
}

json_t *store_schedule(Db *db, const char *project, GError **error)
{
    return db_row(db, error,
                  "WITH begun AS (UPDATE projects SET scheduled_until = now()"
                  "  WHERE name = $1 AND scheduled_until IS NULL)"
                  " SELECT floor(extract(epoch FROM now()))::bigint AS now,"
                  "  floor(extract(epoch FROM coalesce(scheduled_until, now())))::bigint AS until"
                  " FROM projects WHERE name = $1",
                  project);
}

bool store_scheduled_until(Db *db, const char *project, gint64 until_s, GError **error)
{
    return db_exec(db, error,
                   "UPDATE projects SET scheduled_until = to_timestamp($2) WHERE name = $1",
                   project, db_int(until_s));
}

json_t *store_current_night(Db *db, const char *project, GError **error)
{
    return db_row(db, error,
                  "SELECT id, plan, failures, due_at <= now() AS due, NOT EXISTS ("
                  "  SELECT FROM json_array_elements(plan -> 'runs') AS planned"
                  "  JOIN runs ON runs.id = (planned ->> 'run')::bigint"
                  "  WHERE finished_at IS NULL) AS measured"
                  " FROM nights WHERE project = $1 AND NOT assessed ORDER BY id LIMIT 1",
                  project);
}

json_t *store_night(Db *db, const char *project, gint64 id, GError **error)
{
    return db_row(db, error, "SELECT plan, assessed FROM nights WHERE project = $1 AND id = $2",
                  project, db_int(id));
}

bool store_night_plan(Db *db, gint64 id, const json_t *plan, GError **error)
{
    g_autofree char *text = json_to_line(plan);

    return db_exec(db, error, "UPDATE nights SET plan = $2, failures = 0 WHERE id = $1", db_int(id),
                   text);
}

bool store_night_failed(Db *db, gint64 id, gint64 wait_s, GError **error)
{
    return db_exec(db, error,
                   "UPDATE nights SET failures = failures + 1,"
                   " due_at = now() + make_interval(secs => $2) WHERE id = $1",
                   db_int(id), db_int(wait_s));
}

bool store_night_assessed(Db *db, gint64 id, GError **error)
{
    return db_exec(db, error, "UPDATE nights SET assessed = true WHERE id = $1", db_int(id)) &&
           db_notify(db, error);
}

json_t *store_baselines(Db *db, const char *project, const char *file, const char *name,
                        GError **error)
{
    g_autoptr(json_t) row =
        db_row(db, error,
               "SELECT coalesce(json_object_agg(target, commit), '{}') AS commits FROM ("
               "  SELECT DISTINCT ON (target) target, commit FROM baselines"
               "  WHERE project = $1 AND (job_file = $2 OR job_name = $3)"
               "  ORDER BY target, job_file = $2 DESC, set_at DESC) AS chosen",
               project, file, name);

    return json_incref(json_object_get(row, "commits"));
}

bool store_baseline(Db *db, const char *project, const char *file, const char *name,
                    const char *target, const char *commit, GError **error)
{
    return db_exec(db, error,
                   "INSERT INTO baselines VALUES ($1, $2, coalesce($3, ''), $4, $5)"
                   " ON CONFLICT (project, job_file, target) DO UPDATE SET commit = $4, job_name = "
                   "$5, set_at = now()",
                   project, file, target, commit, name);
}
