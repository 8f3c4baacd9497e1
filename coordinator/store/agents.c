#include "coordinator/store/agents.h"

#include "coordinator/scheduler/requirement.h"

static void *make_id(void *unused G_GNUC_UNUSED)
{
    return g_uuid_string_random();
}

const char *store_listener(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, make_id, NULL);
}

bool store_listening(Db *db, GError **error)
{
    return db_exec(db, error,
                   "INSERT INTO listeners AS l VALUES ($1, now(), now()) ON CONFLICT (id) DO UPDATE"
                   " SET seen_at = now(), steady_since ="
                   "  CASE WHEN l.seen_at > " STORE_FRESH " THEN l.steady_since ELSE now() END",
                   store_listener());
}

double store_steady_s(Db *db, GError **error)
{
    g_autoptr(json_t) row =
        db_row(db, error,
               "WITH gone AS (DELETE FROM listeners WHERE seen_at < now() - interval '7 days')"
               " SELECT to_json(date_part('epoch', seen_at - steady_since)) AS steady_s"
               " FROM listeners WHERE id = $1 AND seen_at > " STORE_FRESH,
               store_listener());

    return json_number_or(row, "steady_s", 0);
}

json_t *store_greet(Db *db, const char *name, const char *key, const json_t *hello, GError **error)
{
    g_autofree char *text = json_to_line(hello);
    g_autofree char *kit = requirement_hardware_class(hello);
    /* It need not wait for the disk: were it lost, the next heartbeat would be asked for another.
     */
    g_autoptr(json_t) row =
        db_row(db, error,
               "UPDATE agents SET last_seen = now(), hello = $3, session = gen_random_uuid(),"
               "  listener = $4, unavailable = left($6, 200),"
               "  kit = $5, kit_since = CASE WHEN kit = $5 THEN kit_since ELSE now() END"
               " WHERE name = $1 AND public_key = $2 AND revoked_at IS NULL"
               " RETURNING session, set_config('synchronous_commit', 'off', true)",
               name, key, text, store_listener(), kit,
               json_flag(hello, "stopping") ? json_text_or(hello, "reason", "stopping") : NULL);

    if (!json_is_object(row))
        return g_steal_pointer(&row);
    /* A statement of its own, so that it sees a lease for which the first had to wait. */
    json_t *bookings =
        db_query(db, error,
                 "SELECT id AS task, attempt, lane, agent, device_ids AS devices, heard"
                 " FROM tasks WHERE state = 'active' AND agent = $1",
                 name);
    return json_object_set_new(row, "bookings", bookings) == 0 ? g_steal_pointer(&row) : NULL;
}

json_t *store_others(Db *db, GError **error)
{
    g_autoptr(json_t) row =
        db_row(db, error,
               "SELECT (SELECT coalesce(json_object_agg(lane, devices), '{}') FROM ("
               "  SELECT lane, sum(device_count) AS devices FROM tasks JOIN agents ON name = agent"
               "  WHERE state = 'active' AND listener <> $1 GROUP BY lane) AS lanes) AS held"
               " WHERE EXISTS (SELECT FROM listeners WHERE id <> $1 AND seen_at > " STORE_FRESH ")",
               store_listener());

    return json_incref(json_is_object(row) ? json_object_get(row, "held") : row);
}

json_t *store_kits(Db *db, int lease_s, GError **error)
{
    return db_query(
        db, error,
        "SELECT k.*, (SELECT hello FROM agents WHERE name = k.name) FROM ("
        " SELECT (array_agg(name ORDER BY last_seen DESC))[1] AS name, count(*) AS agents,"
        "  count(*) FILTER (WHERE last_seen > now() - interval '30 s') AS present,"
        "  to_json(min(least(date_part('epoch', now() - last_seen), listened_s))) AS missed_s,"
        "  to_json(min(least(date_part('epoch', now() - kit_since), listened_s))) AS unchanged_s"
        " FROM agents a" STORE_LISTENERS ", LATERAL (SELECT " STORE_LISTENED_S ") AS l (listened_s)"
        " WHERE hello IS NOT NULL AND revoked_at IS NULL GROUP BY coalesce(kit, name)"
        ") AS k ORDER BY name",
        store_listener(), db_int(lease_s));
}
