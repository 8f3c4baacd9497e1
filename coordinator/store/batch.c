#include "coordinator/store/batch.h"

#include "coordinator/store/tasks.h"

#define HELD "(attempt, agent) = (e.attempt, e.agent) AND " STORE_STATE_IS "'active'"

/* Bodies travel as lines, since quoting them would cost both ends more than storing them. */
#define ENTRIES                                                                                    \
    "(SELECT task, try, seq, who, line::json AS body, $3::integer AS lease_s,"                     \
    "  $4::integer AS most_failures, $5::integer AS free_attempts"                                 \
    " FROM ROWS FROM (json_to_recordset($1) AS (task bigint, attempt integer, seq bigint,"         \
    "  agent text), string_to_table($2, E'\\n')) AS r (task, try, seq, who, line)) AS e"
/* With a condition on tasks alone, the planner may read them all for each entry. */
#define OF_ENTRY " WHERE id = task AND state || attempt = 'active' || try"

/* Ends attempts. Each is retried if `again` holds, as long as the farm may still fail it. */
#define END(again, counts)                                                                         \
    "UPDATE tasks t SET (state, result, farm_failures, shunned, agent) = (SELECT"                  \
    "  CASE WHEN again AND farm_failures + failed::integer < most_failures"                        \
    "   THEN 'queued' ELSE 'done' END,"                                                            \
    "  CASE WHEN again AND NOT failed THEN result ELSE body END, farm_failures + failed::integer," \
    "  CASE WHEN again THEN array_remove(shunned, who) || who ELSE shunned END,"                   \
    "  CASE WHEN failed OR NOT again THEN who END"                                                 \
    "  FROM (SELECT " again " AS again) AS a, LATERAL (SELECT again AND " counts                   \
    " AS failed) AS f),"                                                                           \
    " progress = NULL, queued_at = now() FROM " ENTRIES OF_ENTRY
#define SENT(table) "EXISTS (SELECT FROM " table " WHERE task_id = task AND attempt = try)"

static const char *const statements[AGENT_EVENT_KINDS] = {
    [AGENT_EVENT_ROUND] =
        "INSERT INTO rounds SELECT task, try, seq, body FROM " ENTRIES " ON CONFLICT DO NOTHING",
    [AGENT_EVENT_LOG] = "INSERT INTO logs SELECT task, try, seq, name, text FROM " ENTRIES ","
                        " json_to_record(body) AS l (name text, text text) ON CONFLICT DO NOTHING",
    [AGENT_EVENT_PIECE] =
        "INSERT INTO file_pieces"
        " SELECT task, try, id, \"offset\", file, decode(data, 'base64') FROM " ENTRIES ","
        " json_to_record(body) AS p (id text, \"offset\" bigint, file text, data text)"
        " ON CONFLICT DO NOTHING",
    [AGENT_EVENT_RESULT] = END("(body -> 'failure' ->> 'cause' = 'farm') IS TRUE", "true"),
    /* A lease gets a fifth more than it is due, so that most renewals need write nothing. */
    [AGENT_EVENT_RENEWAL] = "UPDATE tasks SET heard = true, progress = body #>> '{}',"
                            " lease_expires_at = now() + make_interval(secs => 1.2 * lease_s)"
                            " FROM " ENTRIES OF_ENTRY " AND (NOT heard"
                            "  OR progress IS DISTINCT FROM body #>> '{}'"
                            "  OR lease_expires_at < now() + make_interval(secs => lease_s))",
    [AGENT_EVENT_LOSS] =
        END("true", "(heard OR try > free_attempts OR " SENT("rounds") " OR " SENT("logs") ")"),
    [AGENT_EVENT_BEAT] =
        "UPDATE agents SET last_seen = now(), unavailable = body #>> '{}'"
        " FROM " ENTRIES " WHERE name = who AND"
        " (SELECT true FROM agents WHERE name = who FOR NO KEY UPDATE SKIP LOCKED)",
};

static json_t *heading(const AgentEvent *entry)
{
    return json_pack("{sI sI sI ss}", "task", (json_int_t)entry->lease.task, "attempt",
                     (json_int_t)entry->lease.attempt, "seq", (json_int_t)entry->seq, "agent",
                     entry->agent);
}

/* Locks the leases that are held. */
static bool judge(Db *db, AgentEvent *const *entries, guint count, GError **error)
{
    g_autoptr(json_t) claims = json_array();

    for (guint i = 0; i < count; i++) {
        json_t *claim = heading(entries[i]);
        json_put_text(claim, "key", entries[i]->key);
        if (entries[i]->kind == AGENT_EVENT_BEAT)
            json_put_text(claim, "session", entries[i]->session);
        json_array_append_new(claims, claim);
    }
    g_autofree char *text = json_to_line(claims);
    g_autoptr(json_t) row =
        db_row(db, error,
               "SELECT string_agg(CASE"
               "  WHEN e.key IS NOT NULL AND (SELECT public_key = e.key AND revoked_at IS NULL"
               "   AND (e.session IS NULL OR session = e.session) FROM agents WHERE name = e.agent)"
               "   IS NOT TRUE THEN 'n'"
               "  WHEN e.session IS NOT NULL THEN 'y'"
               "  WHEN (SELECT true FROM tasks WHERE id = task AND " HELD
               "   FOR NO KEY UPDATE SKIP LOCKED) THEN 'y'"
               "  WHEN (SELECT true FROM tasks WHERE id = task AND " HELD ") THEN '?'"
               "  ELSE 'n' END, '' ORDER BY ordinality) AS fates"
               " FROM ROWS FROM (json_to_recordset($1) AS"
               "  (task bigint, attempt integer, agent text, key text, session text)) WITH "
               "ORDINALITY AS e",
               text);
    const char *fates = json_text_or(row, "fates", "");

    for (guint i = 0; i < count && fates[i]; i++)
        entries[i]->stored_as = (StoreResult)fates[i];
    return row != NULL;
}

static bool store_kind(Db *db, AgentEventKind kind, AgentEvent *const *entries, guint count,
                       int lease_s, GError **error)
{
    g_autoptr(json_t) headings = json_array();
    g_autoptr(GString) lines = g_string_new(NULL);

    for (guint i = 0; i < count; i++) {
        if (entries[i]->kind != kind || entries[i]->stored_as != STORE_DONE)
            continue;
        json_array_append_new(headings, heading(entries[i]));
        g_string_append(lines, lines->len ? "\n" : "");
        g_string_append_len(lines, entries[i]->body, (gssize)entries[i]->bytes);
    }
    if (!lines->len)
        return true;
    g_autofree char *text = json_to_line(headings);
    return db_exec(db, error, statements[kind], text, lines->str, db_int(lease_s),
                   db_int(STORE_MAX_FARM_FAILURES), db_int(STORE_FREE_ATTEMPTS));
}

bool store_batch(Db *db, AgentEvent *const *entries, guint count, int lease_s, GError **error)
{
    if (count > 0 && !judge(db, entries, count, error))
        return false;
    for (AgentEventKind kind = 0; kind < AGENT_EVENT_KINDS; kind++) {
        if (statements[kind] && !store_kind(db, kind, entries, count, lease_s, error))
            return false;
    }
    return true;
}
