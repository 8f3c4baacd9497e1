/* `benchfarm history`. */
#include <math.h>

#include "cli/commands.h"
#include "cli/query.h"
#include "core/base/text.h"
#include "core/base/unit.h"
#include "core/report/label.h"

static void render_change(Document *document, const json_t *series, const json_t *change)
{
    const char *comparison = json_text_or(series, "comparison", "");
    g_autofree char *label = label_case(series);
    g_autofree char *place = label_place(series);
    g_autofree char *step = unit_format_change(json_number_or(change, "ratio", NAN));
    g_autofree char *differed = json_join(json_object_get(change, "differed"), "; ");

    if (g_str_has_prefix(comparison, "commits:"))
        document_cell(document, "%s, %s variant", label, comparison + sizeof "commits:" - 1);
    else
        document_cell(document, "%s", label);
    document_cells(document, (const char *[]){place, json_text_or(change, "run", ""), step, NULL});
    if (json_text_is(change, "cause", "commits"))
        document_cell(document, "commits up to %.12s", json_text_or(change, "commit", ""));
    else
        document_cell(document, "%s%s%s", json_text_or(change, "cause", ""), *differed ? "; " : "",
                      differed);
}

static void render_job(Document *document, const json_t *job)
{
    const json_t *all = json_object_get(job, "series");
    size_t runs = json_object_size(json_object_get(job, "facts")), count = 0;

    json_each (series, all)
        count += json_array_size(json_object_get(series, "changes"));
    document_heading(document, "%s: %zu step%s in %zu series, over %zu nightly run%s",
                     json_text_or(job, "file", ""), count, text_plural((gint64)count),
                     json_array_size(all), runs, text_plural((gint64)runs));
    if (count == 0)
        return;
    document_begin_table(document, "llrrl");
    document_cells(document,
                   (const char *[]){"case", "device", "from run", "median", "cause", NULL});
    json_each (series, all) {
        json_each (change, json_object_get(series, "changes"))
            render_change(document, series, change);
    }
    document_end_table(document);
}

static void render_history(Document *document, const json_t *reply)
{
    const json_t *jobs = json_object_get(reply, "jobs");

    json_each (job, jobs)
        render_job(document, job);
    if (json_array_size(jobs) == 0)
        document_paragraph(document, "No night has been measured yet.");
}

ExitStatus history_command(const Subcommand *self, int argc, char **argv, GError **error)
{
    g_auto(Query) query = {0};
    g_autofree char *job = NULL;
    g_autofree char *nights = NULL;
    const GOptionEntry entries[] = {
        OPTION_TEXT("job", &job, "NAME", "Only the job with this name or file"),
        OPTION_TEXT("nights", &nights, "N", "How many nightly runs to look back (200)"),
        OUTPUT_OPTIONS(query.output),
        {0},
    };

    if (!query_begin(&query, self, entries, argc, argv, 1, 1, error))
        return EXIT_USAGE;
    g_autofree char *plain = client_path("projects", query.arguments[0], "/history");
    g_autoptr(GString) path = g_string_new(plain);
    client_add_query(path, "job", job);
    client_add_query(path, "nights", nights);
    return query_show(&query, client_get(query.client, path->str, error), render_history);
}
