/* `benchfarm alerts`, `benchfarm accept` and `benchfarm reopen`. */
#include <math.h>

#include "cli/commands.h"
#include "cli/query.h"
#include "core/base/unit.h"
#include "core/report/headline.h"
#include "core/report/label.h"

static void render_summary(Document *document, const json_t *alert)
{
    const json_t *accepted = json_object_get(alert, "accepted");
    const char *reopener = json_text(json_object_get(alert, "reopened"), "by");
    const char *finding = json_text(json_object_get(alert, "finding"), "text");

    document_heading(document, "Alert %s of %s: %s, %s, raised %s", json_text_or(alert, "id", ""),
                     json_text_or(alert, "project", ""), json_text_or(alert, "kind", ""),
                     json_text_or(alert, "state", ""), json_text_or(alert, "created_at", ""));
    document_paragraph(document, "%s", json_text_or(alert, "title", ""));
    if (finding || json_text(alert, "bisection"))
        document_paragraph(document, "%s", finding ? finding : "It is being bisected.");
    if (accepted)
        document_paragraph(document, "Accepted by %s: %s", json_text_or(accepted, "by", ""),
                           json_text_or(accepted, "reason", "no reason was given"));
    if (reopener)
        document_paragraph(document, "Reopened by %s.", reopener);
}

static void render_list(Document *document, const json_t *reply)
{
    const json_t *alerts = json_object_get(reply, "alerts");

    json_each (alert, alerts)
        render_summary(document, alert);
    if (json_array_size(alerts) == 0)
        document_paragraph(document, "No such alerts.");
}

static void render_alert(Document *document, const json_t *alert)
{
    g_autoptr(GPtrArray) cases = g_ptr_array_new();

    json_each (item, json_object_get(alert, "cases"))
        g_ptr_array_add(cases, item);
    g_ptr_array_sort(cases, headline_compare_cases);
    render_summary(document, alert);
    document_begin_table(document, "llllrll");
    document_cells(document,
                   (const char *[]){"job", "case", "comparison", "device", "run",
                                    json_text_is(alert, "kind", "machine") ? "median" : "seen",
                                    "now", NULL});
    for (guint i = 0; i < cases->len; i++) {
        const json_t *item = cases->pdata[i];
        g_autofree char *label = label_case(item);
        g_autofree char *place = label_place(item);
        g_autofree char *change = unit_format_change(json_number_or(item, "ratio", NAN));

        document_cells(document, (const char *[]){json_text_or(item, "file", ""), label,
                                                  json_text_or(item, "comparison", "-"), place,
                                                  json_text_or(item, "run", "-"),
                                                  json_text_or(item, "message", change),
                                                  json_flag(item, "fixed")     ? "fixed"
                                                  : json_flag(item, "missing") ? "not measured"
                                                                               : "",
                                                  NULL});
    }
    document_end_table(document);
}

ExitStatus alerts_command(const Subcommand *self, int argc, char **argv, GError **error)
{
    g_auto(Query) query = {0};
    g_autofree char *project = NULL;
    g_autofree char *state = NULL;
    g_autofree char *limit = NULL;
    g_autofree char *before = NULL;
    const GOptionEntry entries[] = {
        OPTION_TEXT("project", &project, "NAME", "Only this project's"),
        OPTION_TEXT("state", &state, "STATE", "open (the default), accepted, fixed or all"),
        OPTION_TEXT("limit", &limit, "N", "How many (50)"),
        OPTION_TEXT("before", &before, "ALERT", "Only those older than this"),
        OUTPUT_OPTIONS(query.output),
        {0},
    };
    g_autoptr(GString) path = g_string_new("/api/v1/alerts");

    if (!query_begin(&query, self, entries, argc, argv, 0, 1, error))
        return EXIT_USAGE;
    if (query.arguments[0]) {
        g_autofree char *one = client_path("alerts", query.arguments[0], "");
        return query_show(&query, client_get(query.client, one, error), render_alert);
    }
    client_add_query(path, "project", project);
    client_add_query(path, "state", !state ? "open" : g_str_equal(state, "all") ? NULL : state);
    client_add_query(path, "limit", limit);
    client_add_query(path, "before", before);
    return query_show(&query, client_get(query.client, path->str, error), render_list);
}

ExitStatus accept_command(const Subcommand *self, int argc, char **argv, GError **error)
{
    g_auto(Query) query = {0};
    g_autofree char *reason = NULL;
    const GOptionEntry entries[] = {
        OPTION_TEXT("reason", &reason, "TEXT", "Why, for those who read it later"),
        OUTPUT_OPTIONS(query.output),
        {0},
    };
    g_autoptr(json_t) body = json_object();

    if (!query_begin(&query, self, entries, argc, argv, 1, 1, error))
        return EXIT_USAGE;
    if (reason)
        json_put_text(body, "reason", reason);
    g_autofree char *path = client_path("alerts", query.arguments[0], "/accept");
    return query_show(&query, client_post(query.client, path, body, error), render_summary);
}

ExitStatus reopen_command(const Subcommand *self, int argc, char **argv, GError **error)
{
    g_auto(Query) query = {0};
    const GOptionEntry entries[] = {OUTPUT_OPTIONS(query.output), {0}};
    g_autoptr(json_t) body = json_object();

    if (!query_begin(&query, self, entries, argc, argv, 1, 1, error))
        return EXIT_USAGE;
    g_autofree char *path = client_path("alerts", query.arguments[0], "/reopen");
    return query_show(&query, client_post(query.client, path, body, error), render_summary);
}
