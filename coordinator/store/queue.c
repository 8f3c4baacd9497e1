#include "coordinator/store/queue.h"

enum { RECENT_STARTS = 200, RECENT_FAILURES = 5 };

json_t *store_queue(Db *db, GError **error)
{
    return db_query(db, error,
                    "SELECT target,"
                    " count(*) FILTER (WHERE part = 'queued') AS queued,"
                    " count(*) FILTER (WHERE part = 'active') AS active,"
                    " to_json(max(wait_s) FILTER (WHERE part = 'queued')) AS oldest_wait_s,"
                    " to_json(percentile_cont(0.5) WITHIN GROUP (ORDER BY wait_s)"
                    "  FILTER (WHERE part = 'recent')) AS recent_wait_s"
                    " FROM (SELECT 'queued', target, date_part('epoch', now() - queued_at)"
                    "   FROM tasks WHERE state = 'queued'"
                    "  UNION ALL SELECT 'active', target, NULL FROM tasks WHERE state = 'active'"
                    "  UNION ALL (SELECT 'recent', target, waited_s FROM tasks"
                    "   WHERE started_at IS NOT NULL ORDER BY started_at DESC LIMIT $1)"
                    " ) AS t (part, target, wait_s) GROUP BY 1 ORDER BY 1",
                    db_int(RECENT_STARTS));
}

#define FAILED_AT DB_TIME("at")

json_t *store_agents_work(Db *db, GError **error)
{
    g_autoptr(json_t) row = db_row(
        db, error,
        "SELECT coalesce(json_object_agg(name, json_build_object("
        " 'tasks', ARRAY(SELECT to_json(t) FROM (SELECT run_id::text AS run, target,"
        "   split_part(progress, E'\\n', 1) AS progress,"
        "   (SELECT job FROM runs WHERE runs.id = run_id)"
        "  FROM tasks WHERE state = 'active' AND agent = name ORDER BY run_id) AS t),"
        " 'failures', ARRAY(SELECT to_json(f) FROM (SELECT run_id::text AS run, message, " FAILED_AT
        "  FROM (SELECT *, failed_at AS at FROM agent_failures) AS a"
        "  WHERE agent = name AND failed_at > now() - interval '7 days'"
        "  ORDER BY failed_at DESC LIMIT $1) AS f))), '{}') AS work FROM agents",
        db_int(RECENT_FAILURES));

    return json_incref(json_object_get(row, "work"));
}
