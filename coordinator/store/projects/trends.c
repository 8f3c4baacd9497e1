#include "coordinator/store/projects/trends.h"

#define IDS "(SELECT value::bigint FROM json_array_elements_text($1))"
#define MOMENTS(ids)                                                                               \
    "SELECT id::text AS run, candidate_commit AS commit, subject, job, kind, facts,"               \
    " (SELECT boundaries FROM outlines WHERE run_id = id), " DB_TIME(                              \
        "at") " FROM (SELECT *, created_at AS at FROM runs WHERE id = ANY (ARRAY" ids              \
              ")) AS r ORDER BY id"

/* Those of a project's runs that were not submitted by hand are of its own branch. */
#define SAME_JOB                                                                                   \
    "SELECT id FROM runs WHERE outlined AND job_key = (SELECT job_key FROM own) AND kind = $2"     \
    " AND ($2 = 'manual' OR coalesce(project = (SELECT project FROM own), true))"

json_t *store_runs_around(Db *db, gint64 run, const char *kind, gint64 limit, GError **error)
{
    return db_query(db, error,
                    "WITH own AS (SELECT job_key, project FROM runs WHERE id = $1),"
                    " near AS ((" SAME_JOB " AND id > $1 ORDER BY id LIMIT $3::bigint / 2)"
                    "  UNION ALL (" SAME_JOB " AND id <= $1 ORDER BY id DESC LIMIT $3)) " MOMENTS(
                        "(SELECT id FROM near ORDER BY id DESC LIMIT $3)"),
                    db_int(run), kind, db_int(limit));
}

json_t *store_moments(Db *db, const json_t *runs, GError **error)
{
    g_autofree char *ids = json_to_line(runs);
    return db_query(db, error, MOMENTS(IDS), ids);
}

json_t *store_points(Db *db, const json_t *runs, const char *key, GError **error)
{
    g_autofree char *ids = json_to_line(runs);
    g_autoptr(json_t) row = db_row(
        db, error,
        "SELECT coalesce(json_object_agg(id, point), '{}') AS points FROM " IDS " AS runs (id),"
        " LATERAL (SELECT legacy, candidate, ratio, verdict, device, unit FROM cases"
        "  WHERE run_id = id AND key = $2 AND candidate IS NOT NULL"
        "  AND verdict NOT IN ('failed', 'not_run', 'wrong_output') LIMIT 1) AS point",
        ids, key);

    return json_incref(json_object_get(row, "points"));
}

json_t *store_case_metrics(Db *db, gint64 run, const char *key, GError **error)
{
    return db_query(db, error,
                    "SELECT result FROM excerpts WHERE run_id = $1 AND key = ANY (ARRAY("
                    "  SELECT other.key FROM cases own JOIN cases other"
                    "   USING (run_id, name, axes, comparison)"
                    "  WHERE run_id = $1 AND own.key = $2"
                    "   AND other.target IS NOT DISTINCT FROM own.target))"
                    " ORDER BY result ->> 'secondary' NULLS FIRST, result ->> 'metric'",
                    db_int(run), key);
}

json_t *store_blames(Db *db, const json_t *steps, GError **error)
{
    g_autofree char *text = json_to_line(steps);

    /* What slows the candidate variant shows where that is compared across commits. */
    return db_query(
        db, error,
        "WITH steps AS MATERIALIZED (SELECT place, run, ARRAY[case_mark(run, own, step),"
        "   case_mark(run, CASE own WHEN 'variants' THEN 'commits:candidate' ELSE own END, step)]"
        "   AS marks"
        "  FROM jsonb_array_elements($1) WITH ORDINALITY AS s (step, place),"
        "   LATERAL (SELECT step ->> 'run', step ->> 'comparison') AS f (run, own)),"
        " found AS MATERIALIZED (SELECT *, first_alert_with(marks) AS alert FROM steps)"
        " SELECT alert::text, coalesce((SELECT summary -> 'finding' FROM alerts WHERE id = alert),"
        "  (SELECT body -> 'finding' FROM"
        "   (SELECT id, body FROM bisections WHERE run_id = run::bigint OFFSET 0) AS searches"
        "   WHERE case_mark(run, body -> 'case' ->> 'comparison', (body -> 'case')::jsonb)"
        "    = ANY (marks) ORDER BY id DESC LIMIT 1)) AS finding"
        " FROM found ORDER BY place",
        text);
}

bool store_put_trend(Db *db, const char *project, const char *file, const json_t *trend,
                     GError **error)
{
    g_autofree char *text = json_to_line(trend);

    return db_exec(db, error,
                   "INSERT INTO trends SELECT $1, $2, t.*"
                   " FROM json_to_record($3) AS t (last_run bigint, steps json, boundaries json)"
                   " ON CONFLICT (project, job_file) DO UPDATE SET last_run = excluded.last_run,"
                   "  steps = excluded.steps, boundaries = excluded.boundaries"
                   " WHERE trends.last_run <= excluded.last_run",
                   project, file, text);
}

json_t *store_trends(Db *db, const char *project, gint64 limit, GError **error)
{
    return db_query(
        db, error,
        "SELECT steps, boundaries FROM trends WHERE project = $1 ORDER BY last_run DESC LIMIT $2",
        project, db_int(limit));
}

json_t *store_missing_trends(Db *db, GError **error)
{
    return db_query(db, error,
                    "SELECT project, job_file AS file FROM baselines"
                    " EXCEPT SELECT project, job_file FROM trends");
}

json_t *store_standing(Db *db, const char *project, GError **error)
{
    return db_row(
        db, error,
        "WITH night AS (SELECT plan FROM nights WHERE project = $1 AND assessed"
        "  ORDER BY id DESC LIMIT 1)"
        " SELECT (SELECT json_agg((SELECT verdict FROM runs WHERE id = (run ->> 'run')::bigint))"
        "   FROM night, json_array_elements(plan -> 'runs') AS run"
        "   WHERE run ->> 'kind' = 'nightly') AS verdicts,"
        "  (SELECT json_array_length(plan -> 'problems') > 0 FROM night) AS troubled,"
        "  (SELECT count(*) > 0 FROM alerts WHERE project = $1 AND state = 'open'"
        "   AND summary ->> 'kind' IN ('regression', 'creep')) AS alerted",
        project);
}
