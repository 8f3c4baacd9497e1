#include "coordinator/store/outlines.h"

#include "coordinator/store/report_index.h"
#include "core/base/text.h"
#include "core/page/pages.h"

enum {
    BATCH = 250,        /* excerpts in one statement */
    MOST_RANKED = 1000, /* of the cases that match a search */
};

static char *line_of(const json_t *outline, const char *key)
{
    const json_t *part = json_object_get(outline, key);
    return part ? json_to_line(part) : NULL;
}

static bool put_excerpts(Db *db, gint64 run, const json_t *excerpts, GError **error)
{
    g_autoptr(json_t) batch = json_array();

    json_each (excerpt, excerpts) {
        json_array_append(batch, excerpt);
        if (json_array_size(batch) < BATCH && excerpt_index + 1 < json_array_size(excerpts))
            continue;
        g_autofree char *text = json_to_line(batch);
        if (!db_exec(db, error,
                     "INSERT INTO excerpts SELECT $1, e.*"
                     " FROM json_to_recordset($2) AS e (key text, result json, task integer, "
                     "visits json)",
                     db_int(run), text))
            return false;
        json_array_clear(batch);
    }
    return true;
}

/* In the order of their keys, or two runs of one job could deadlock. A bisection's steps and a
 * case's secondary metrics are not where a search should lead. */
static bool put_names(Db *db, gint64 run, const json_t *excerpts, GError **error)
{
    g_autoptr(json_t) words = json_object();

    json_each (excerpt, excerpts) {
        if (!json_flag(json_object_get(excerpt, "result"), "secondary"))
            json_object_set(words, json_text(excerpt, "key"), json_object_get(excerpt, "words"));
    }
    g_autofree char *text = json_to_line(words);
    return db_exec(db, error,
                   "INSERT INTO case_names"
                   " SELECT job_key, key, id, array_to_tsvector(string_to_array(value, ' '))"
                   " FROM runs, json_each_text($2) WHERE id = $1 AND kind <> 'bisect' ORDER BY key"
                   " ON CONFLICT (job_key, key) DO UPDATE SET run_id = excluded.run_id"
                   " WHERE case_names.run_id < excluded.run_id",
                   db_int(run), text);
}

/* A run from before there were outlines has its cases, but with no keys. */
static bool put_cases(Db *db, gint64 run, const json_t *outline, GError **error)
{
    g_autofree char *keys = line_of(outline, "keys");

    return db_exec(db, error, "DELETE FROM cases WHERE run_id = $1", db_int(run)) &&
           db_exec(db, error,
                   "INSERT INTO cases SELECT id, name, axes, metric, comparison, target, device,"
                   "  c.verdict, ratio, low, high, legacy, candidate, unit, rounds, key,"
                   "  secondary IS TRUE, threshold FROM runs, ROWS FROM ("
                   "  json_to_recordset(report -> 'cases') AS ("
                   "   name text, axes jsonb, metric text, comparison text, target text,"
                   "   device text, verdict text, ratio float8, low float8, high float8,"
                   "   legacy float8, candidate float8, unit text, rounds integer,"
                   "   secondary boolean, threshold float8),"
                   "  json_array_elements_text($2)) AS c (name, axes, metric, comparison, target,"
                   "   device, verdict, ratio, low, high, legacy, candidate, unit, rounds,"
                   "   secondary, threshold, key) WHERE id = $1",
                   db_int(run), keys);
}

bool store_outline(Db *db, gint64 run, const json_t *report, const json_t *tasks, GError **error)
{
    g_autoptr(json_t) outline = report_index_split(report, tasks);
    const json_t *excerpts = json_object_get(outline, "excerpts");
    g_autofree char *rest = line_of(outline, "report");
    g_autofree char *rounds = line_of(outline, "rounds");
    g_autofree char *brief = line_of(outline, "brief");

    return db_exec(db, error,
                   "WITH noted AS (UPDATE runs SET outlined = true WHERE id = $1)"
                   " INSERT INTO outlines"
                   " VALUES ($1, $2::json ->> 'headline', $2::json -> 'boundaries', $2, $3, $4)",
                   db_int(run), rest, rounds, brief) &&
           put_cases(db, run, outline, error) && put_excerpts(db, run, excerpts, error) &&
           put_names(db, run, excerpts, error);
}

#define TO_OUTLINE " FROM runs WHERE finished_at IS NOT NULL AND NOT outlined"

json_t *store_next_to_outline(Db *db, gint64 before, GError **error)
{
    return db_row(db, error, "SELECT id" TO_OUTLINE " AND id < $1 ORDER BY id DESC LIMIT 1",
                  db_int(before));
}

json_t *store_lock_to_outline(Db *db, gint64 run, GError **error)
{
    return db_row(db, error,
                  "SELECT spec, report, facts" TO_OUTLINE " AND id = $1 FOR NO KEY UPDATE",
                  db_int(run));
}

json_t *store_excerpt(Db *db, gint64 run, const char *key, GError **error)
{
    return db_row(db, error,
                  "SELECT o.report, result, visits, kind, project, pruned,"
                  " coalesce(o.rounds -> task, '[]') AS rounds"
                  " FROM excerpts JOIN outlines o USING (run_id) JOIN runs ON id = run_id"
                  " WHERE run_id = $1 AND key = $2",
                  db_int(run), text_is_hex(key, PAGE_KEY_LENGTH) ? key : "");
}

bool store_mark_pruned(Db *db, json_t *report, GError **error)
{
    g_autoptr(json_t) row = db_row(db, error, "SELECT pruned FROM runs WHERE id = $1",
                                   db_int(db_id(json_text(report, "run"))));

    json_object_update(report, row);
    return row != NULL;
}

json_t *store_brief(Db *db, gint64 run, GError **error)
{
    return db_row(db, error, "SELECT brief FROM outlines WHERE run_id = $1 AND brief IS NOT NULL",
                  db_int(run));
}

bool store_put_prints(Db *db, gint64 run, const char *printer, const char *whole,
                      const char *censored, GError **error)
{
    return db_exec(db, error,
                   "INSERT INTO prints VALUES ($1, $2, $3, $4) ON CONFLICT (run_id)"
                   " DO UPDATE SET printer = $2, whole = $3, censored = $4",
                   db_int(run), printer, whole, censored);
}

json_t *store_print(Db *db, gint64 run, const char *printer, bool censored, GError **error)
{
    return db_row(db, error,
                  "SELECT report, CASE WHEN $3 THEN censored ELSE whole END AS content"
                  " FROM prints JOIN outlines USING (run_id) WHERE run_id = $1 AND printer = $2",
                  db_int(run), printer, db_int(censored));
}

json_t *store_next_to_print(Db *db, gint64 before, const char *printer, GError **error)
{
    return db_row(db, error,
                  "SELECT run_id AS id FROM outlines o WHERE brief IS NOT NULL AND run_id < $1"
                  " AND NOT EXISTS (SELECT FROM prints WHERE run_id = o.run_id AND printer = $2)"
                  " ORDER BY run_id DESC LIMIT 1",
                  db_int(before), printer);
}

static char *query_of(const char *words, const char *suffix)
{
    g_auto(GStrv) list = g_strsplit(words, " ", -1);
    GString *query = g_string_new(NULL);

    for (char **word = list; *word; word++)
        g_string_append_printf(query, "%s'%s'%s", query->len ? " & " : "", *word, suffix);
    return g_string_free(query, false);
}

json_t *store_search_cases(Db *db, const char *words, gint64 limit, GError **error)
{
    g_autofree char *whole = query_of(words, "");
    g_autofree char *begun = query_of(words, ":*");

    if (!*words)
        return json_array();
    /* The planner cannot tell how rare a prefix is, and would gamble on reading the table. */
    if (!db_begin(db, error) || !db_script(db, "SET LOCAL enable_seqscan = off", error))
        return NULL;
    g_autoptr(json_t) rows = db_query(
        db, error,
        "WITH found AS (SELECT run_id, key, min(rank) AS rank FROM ("
        "   (SELECT run_id, key, 0 FROM case_names WHERE words @@ $1::tsquery LIMIT $4) UNION ALL"
        "   (SELECT run_id, key, 1 FROM case_names WHERE words @@ $2::tsquery LIMIT $4)"
        "  ) AS matches (run_id, key, rank) GROUP BY 1, 2 ORDER BY rank, run_id DESC, key LIMIT $3)"
        " SELECT run_id::text AS run, key, (SELECT job FROM runs WHERE id = run_id),"
        "  (SELECT result FROM excerpts e WHERE e.run_id = found.run_id AND e.key = found.key)"
        " FROM found ORDER BY rank, run_id DESC, key",
        whole, begun, db_int(limit), db_int(MOST_RANKED));
    json_each (row, rows) {
        json_object_update_missing(row, json_object_get(row, "result"));
        json_object_del(row, "result");
    }
    return db_end(db, rows != NULL, error) ? g_steal_pointer(&rows) : NULL;
}
