#include "coordinator/projects/bisector.h"

#include <string.h>

#include "coordinator/projects/alerts.h"
#include "coordinator/runs/reports.h"
#include "coordinator/runs/sources.h"
#include "coordinator/runs/submit.h"
#include "coordinator/store/projects/alerts.h"
#include "coordinator/store/projects/bisections.h"
#include "coordinator/store/runs.h"
#include "core/project/alert.h"
#include "core/project/bisect.h"
#include "system/daemon.h"

enum { TRIES = 10 };

typedef struct {
    const ProjectContext *context;
    gint64 id, run, alert; /* the last may be 0 */
    json_t *body;
} Search;

static json_t *spec_of(const Search *search, gint64 run, GError **error)
{
    g_autoptr(json_t) row = store_run(search->context->db, run, error);
    return json_incref(json_object_get(row, "spec"));
}

static const char *commit_at(const Search *search, int index, const char *key)
{
    return json_text(json_array_get(json_object_get(search->body, "commits"), (size_t)index), key);
}

static void set_mark(Search *search, gint64 index, Mark mark)
{
    g_autofree char *marks = g_strdup(json_text(search->body, "marks"));

    marks[index] = (char)mark;
    json_put_text(search->body, "marks", marks);
}

/* Cases that the culprit leaves alone have another cause, and so get an alert of their own. */
static bool split_alert(const Search *search, json_t *alert, GError **error)
{
    Db *db = search->context->db;
    g_autoptr(json_t) rest = alert_new(json_text(alert, "kind"));

    json_each (confirming, json_object_get(search->body, "confirming")) {
        g_autoptr(json_t) report = reports_load(db, db_id(json_text(confirming, "run")), error);
        if (!report)
            return false;
        alert_split(alert, json_text(confirming, "file"), report, rest);
    }
    if (json_array_size(json_object_get(rest, "cases")) == 0)
        return true;
    for (const char *const *key = (const char *[]){"legacy", "candidate", "pin", NULL}; *key; key++)
        json_object_set(rest, *key, json_object_get(alert, *key));
    alert_entitle(alert);
    alert_entitle(rest);
    return alerts_open(search->context->farm->config, db, json_text(alert, "project"), rest, error);
}

static bool tell_alert(const Search *search, json_t *finding, GError **error)
{
    Db *db = search->context->db;
    g_autoptr(json_t) alert = store_lock_alert(db, search->alert, error);
    bool found =
        json_text_is(finding, "outcome", "culprit") || json_text_is(finding, "outcome", "range");

    if (!json_is_object(alert))
        return alert != NULL;
    json_put_text(alert, "bisection", db_int(search->id));
    json_object_set(alert, "finding", finding);
    return (!found || !json_text_is(alert, "state", "open") || split_alert(search, alert, error)) &&
           alerts_update(search->context->farm->config, db, json_text(alert, "project"), alert,
                         "has been bisected", error);
}

/* Takes `finding`. */
static bool finish(Search *search, json_t *finding, GError **error)
{
    Db *db = search->context->db;

    json_object_set_new(search->body, "finding", finding);
    daemon_log("bisection %s: %s", db_int(search->id), json_text(finding, "outcome"));
    return db_begin(db, error) && db_end(db,
                                         store_put_bisection(db, search->id, search->body, error) &&
                                             tell_alert(search, finding, error),
                                         error);
}

static bool give_up(Search *search, const char *reason, GError **error)
{
    g_autofree char *text = g_strconcat("The bisection stopped: ", reason, NULL);
    json_t *finding = json_pack("{ss}", "outcome", "stopped");

    json_put_text(finding, "text", text);
    return finish(search, finding, error);
}

/* Adds to `order` what it takes from `spec`. */
static Run *prepare(const Search *search, const json_t *spec, RunOrder order, GError **error)
{
    g_autoptr(json_t) origin = json_pack("{ss ss* ss}", "kind", "bisect", "project",
                                         json_text(json_object_get(spec, "origin"), "project"),
                                         "bisection", db_int(search->id));

    order.repo = json_text(spec, "repo");
    order.job_file = json_text(spec, "job_file");
    order.trust = json_text(spec, "trust");
    order.fork = json_flag(spec, "fork");
    order.origin = origin;
    return submit_prepare(search->context->farm, &order, error);
}

/* Queues `runs`, and gives their ids to the last rows of the body's `list`. */
static bool queue(Search *search, const char *list, const GPtrArray *runs, GError **error)
{
    const ProjectContext *context = search->context;
    const json_t *rows = json_object_get(search->body, list);
    bool fine = db_begin(context->db, error);

    for (guint i = 0; fine && i < runs->len; i++) {
        gint64 id = submit_queue(context->farm, context->db, runs->pdata[i], "bisection", error);
        json_put_text(json_array_get(rows, json_array_size(rows) - runs->len + i), "run",
                      db_int(id));
        fine = id != 0;
    }
    return db_end(context->db,
                  fine && store_put_bisection(context->db, search->id, search->body, error), error);
}

/* {run: [target]} of the cases that the suspect may explain. The followed case's run is first. */
static json_t *runs_to_repeat(const Search *search, GError **error)
{
    g_autoptr(json_t) alert = store_lock_alert(search->context->db, search->alert, error);
    g_autoptr(json_t) rows = json_pack("[O]", json_object_get(search->body, "case"));

    if (!alert)
        return NULL;
    json_t *runs = json_object();
    json_array_extend(rows, json_object_get(alert, "cases"));
    json_each (row, rows) {
        if (!bisect_can_follow(row))
            continue;
        json_t *targets =
            json_member(runs, json_text_or(row, "run", db_int(search->run)), json_array);
        if (json_text(row, "target") && !json_has_text(targets, json_text(row, "target")))
            json_array_append(targets, json_object_get(row, "target"));
    }
    return runs;
}

static bool confirm(Search *search, GError **error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    g_autoptr(json_t) repeated = runs_to_repeat(search, error);
    const char *id;
    json_t *targets;
    int good, bad;

    bisect_bounds(json_text(search->body, "marks"), &good, &bad);
    const char *parent = commit_at(search, good + 1, "parent");
    json_object_foreach (repeated, id, targets) {
        g_autoptr(json_t) spec = spec_of(search, db_id(id), error);
        RunOrder order = {.job = json_object_get(spec, "job"),
                          .targets = targets,
                          .commits = {parent ? parent : json_text(search->body, "base"),
                                      commit_at(search, bad, "commit")}};
        Run *run = spec ? prepare(search, spec, order, error) : NULL;
        if (!run)
            return false;
        g_ptr_array_add(runs, run);
        json_array_append_new(json_member(search->body, "confirming", json_array),
                              json_pack("{ss?}", "file", json_text(spec, "job_file")));
    }
    return repeated && queue(search, "confirming", runs, error);
}

static bool try_next(Search *search, const json_t *spec, GError **error)
{
    json_t *row = json_object_get(search->body, "case"),
           *steps = json_object_get(search->body, "steps");
    g_autoptr(json_t) job = bisect_narrow_job(json_object_get(spec, "job"), row);
    g_autoptr(json_t) targets = json_pack("[s*]", json_text(row, "target"));
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    g_autoptr(GError) why = NULL;
    int index = bisect_next(json_text(search->body, "marks"));

    if (index < 0 || json_array_size(steps) >= BISECT_MAX_STEPS)
        return confirm(search, error);
    const char *commit = commit_at(search, index, "commit");
    RunOrder order = {.job = job,
                      .targets = targets,
                      .commits = {json_text(search->body, "base"), commit},
                      .comparison = json_text(row, "comparison")};
    Run *run = prepare(search, spec, order, &why);
    if (!run && !bf_error_is(why, BF_ERROR_INPUT))
        return bf_fail(error, why->code, "%s", why->message);
    json_array_append_new(steps, json_pack("{si ss}", "index", index, "commit", commit));
    /* It stays so if it cannot even be checked out. */
    if (!run)
        set_mark(search, index, MARK_SKIPPED);
    else
        g_ptr_array_add(runs, run);
    return queue(search, "steps", runs, error);
}

static bool list_commits(Search *search, const json_t *spec, GError **error)
{
    g_autoptr(json_t) question =
        json_pack("{ss ss sb}", "base", json_text(json_object_get(spec, "legacy"), "commit"),
                  "head", json_text(json_object_get(spec, "candidate"), "commit"), "history", true);
    g_autoptr(json_t) survey =
        sources_survey(search->context->farm, json_text(spec, "repo"), question, error);
    json_t *commits = json_object_get(survey, "history");
    size_t count = json_array_size(commits);

    if (count == 0)
        return survey && bf_fail(error, BF_ERROR_INPUT,
                                 "the candidate has no commit that the legacy side lacks");
    g_autofree char *marks = g_strnfill(count, MARK_UNTRIED);
    marks[count - 1] = MARK_BAD;
    json_object_update_new(search->body,
                           json_pack("{sO sO ss}", "base", json_object_get(survey, "base"),
                                     "commits", commits, "marks", marks));
    return true;
}

/* None of its runs is unfinished. */
static bool advance(Search *search, GError **error)
{
    const json_t *steps = json_object_get(search->body, "steps");
    const json_t *confirming = json_array_get(json_object_get(search->body, "confirming"), 0);
    const json_t *last =
        confirming ? confirming : json_array_get(steps, json_array_size(steps) - 1);
    g_autoptr(json_t) spec = spec_of(search, search->run, error);
    g_autoptr(json_t) report =
        spec ? reports_load(search->context->db, db_id(json_text(last, "run")), error) : NULL;

    if (!report || (!json_text(search->body, "marks") && !list_commits(search, spec, error)))
        return false;
    if (json_is_null(report))
        return try_next(search, spec, error);

    Mark mark = bisect_mark(json_object_get(search->body, "case"), report);
    if (mark == MARK_NONE) {
        g_autofree char *reason =
            g_strdup_printf("run %s could not measure. %s", json_text(report, "run"),
                            json_text(report, "headline"));
        return give_up(search, reason, error);
    }
    if (confirming) {
        g_autoptr(json_t) alert = store_lock_alert(search->context->db, search->alert, error);
        return alert &&
               finish(search,
                      bisect_conclude(search->body, json_object_get(alert, "cases"), report),
                      error);
    }
    set_mark(search, json_integer_or(last, "index", 0), mark);
    return try_next(search, spec, error);
}

static bool tend(const ProjectContext *context, const json_t *row, GError **error)
{
    g_autoptr(json_t) body = json_deep_copy(json_object_get(row, "body"));
    Search search = {context, json_integer_or(row, "id", 0), json_integer_or(row, "run_id", 0),
                     json_integer_or(row, "alert_id", 0), body};
    gint64 tries = json_integer_or(row, "failures", 0) + 1;
    g_autoptr(GError) why = NULL;

    if (advance(&search, &why) || stop_requested(context->farm->stop))
        return true;
    daemon_log("bisection %s: %s", db_int(search.id), why->message);
    search.body = json_object_get(row, "body");
    return bf_error_is(why, BF_ERROR_INPUT) || tries >= TRIES
               ? give_up(&search, why->message, error)
               : store_bisection_failed(context->db, search.id, project_context_backoff_s(tries),
                                        error);
}

bool bisector_tend(const ProjectContext *context, GError **error)
{
    g_autoptr(json_t) due = store_due_bisections(context->db, error);

    json_each (row, due) {
        if (!tend(context, row, error))
            return false;
    }
    return due != NULL;
}
