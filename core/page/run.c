/* The page of a run: the answer first, and then the evidence. */
#include <math.h>

#include "core/base/side.h"
#include "core/page/frame.h"
#include "core/page/run_view.h"
#include "core/render/remarks.h"
#include "core/report/label.h"
#include "core/report/report.h"

enum { MOST_BOUNDARIES = 4, MOST_WARNINGS = 50, OPEN_WARNINGS = 3 };

static void put_trail(Page *page, const json_t *report)
{
    const json_t *origin = json_object_get(report, "origin");
    const char *project = json_text_or(origin, "project", "");
    const char *pull = html_member(page, origin, "pull");

    part_trail(page, (const char *[]){
                         project, part_path(page, "projects", project),
                         *pull ? html_format(page, "Pull request %s", pull) : "",
                         part_pull_path(page, origin), json_text_or(report, "job", ""), NULL,
                         json_flag(report, "unpaired")
                             ? "Two result files"
                             : html_format(page, "%s %s",
                                           json_flag(report, "calibration") ? "Calibration" : "Run",
                                           html_member(page, report, "run")),
                         NULL, NULL});
}

static void put_tally(const RunView *view)
{
    Page *page = view->page;
    size_t tally[VERDICTS] = {0}, total = 0, before = 0;

    for (; total < view->count && view->entries[total].counts; total++)
        tally[view->entries[total].verdict]++;
    if (total < 2)
        return;
    html_put(page, "<svg class=\"tally\" aria-hidden=\"true\">");
    for (Verdict verdict = 0; verdict < VERDICTS; before += tally[verdict++]) {
        if (tally[verdict])
            html_put(page, "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\"/>",
                     part_tone(verdict_name(verdict)), 100.0 * (double)before / (double)total,
                     100.0 * (double)tally[verdict] / (double)total);
    }
    html_put(page, "</svg><ul class=\"counts\">");
    for (Verdict verdict = 0; verdict < VERDICTS; verdict++) {
        if (tally[verdict])
            html_put(page, "<li class=\"pill %s\"><b>%s</b> %s</li>",
                     part_tone(verdict_name(verdict)), html_count(page, tally[verdict], ""),
                     part_words(page, verdict_name(verdict)));
    }
    if (total < view->count)
        html_put(page, "<li class=\"note\">%s more, which do not count towards the verdict</li>",
                 html_count(page, view->count - total, ""));
    html_put(page, "</ul>\n");
}

static const char *boundary_words(Page *page, const json_t *boundary)
{
    const char *axis = json_text_or(boundary, "axis", "");
    const char *up_to = html_member(page, boundary, "wins_up_to");
    const char *from = html_member(page, boundary, "wins_from");

    if (json_number_or(boundary, "wins_from", NAN) <= json_number_or(boundary, "wins_up_to", NAN))
        return html_format(page, "Candidate wins for all %s, %s to %s", axis, from, up_to);
    if (*up_to)
        return html_format(page, "Candidate wins up to %s = %s%s%s", axis, up_to,
                           *from ? ", and from " : "", from);
    return *from ? html_format(page, "Candidate wins from %s = %s", axis, from)
                 : html_format(page, "Candidate wins at neither end of %s", axis);
}

static void put_summary(const RunView *view)
{
    Page *page = view->page;
    g_autoptr(json_t) devices = json_array();

    html_put(page, "<dl class=\"brief\">");
    for (Side side = LEGACY; side <= CANDIDATE; side++) {
        const json_t *revision = json_object_get(view->report, side_name(side));
        html_put(page, "<div><dt>%s</dt><dd>", side == LEGACY ? "Legacy" : "Candidate");
        if (json_text(revision, "file"))
            html_put(page, "%s (%s)", json_text(revision, "file"), json_text(revision, "format"));
        else
            part_commit(page, revision);
        html_put(page, "</dd></div>");
    }
    json_each (task, json_object_get(view->report, "tasks")) {
        const char *name = json_text(json_array_get(json_object_get(task, "devices"), 0), "name");
        if (name && !json_has_text(devices, name))
            json_array_append_new(devices, json_string(name));
    }
    part_fact(page, "Measured on", html_keep(page, json_join(devices, ", ")));
    json_each (boundary, json_object_get(view->report, "boundaries")) {
        const char *shipped = html_member(page, boundary, "shipped");
        if (boundary_index >= MOST_BOUNDARIES || !json_integer_or(boundary, "curves", 0))
            continue;
        part_fact(page,
                  view->several_targets
                      ? html_format(page, "Boundary on %s", json_text_or(boundary, "target", "any"))
                      : "Boundary",
                  html_format(page, "%s%s%s%s", boundary_words(page, boundary),
                              *shipped ? "; ships " : "", shipped,
                              json_flag(boundary, "partial") ? " (partial)" : ""));
    }
    html_put(page, "</dl>");
}

static void put_warnings(Page *page, const json_t *report)
{
    const json_t *warnings = json_object_get(report, "warnings");
    size_t count = json_array_size(warnings);
    g_autoptr(json_t) remarks = remarks_on(report);

    if (json_text(report, "cancelled"))
        html_put(page, "<p class=\"notice v-idle\"><b>Not finished:</b> %s</p>\n",
                 json_text(report, "cancelled"));
    if (json_flag(report, "pruned"))
        part_pruned(page);
    json_each (remark, remarks)
        html_put(page, "<p class=\"notice v-idle\">%s</p>\n",
                 html_clip(page, json_string_value(remark), SENTENCE_CHARS));
    for (size_t i = 0; i < MIN(count, MOST_WARNINGS); i++) {
        if (i == OPEN_WARNINGS)
            html_put(page, "<details><summary>%s</summary>",
                     html_count(page, count - i, "more warning"));
        html_put(page, "<p class=\"notice v-open\"><b>Warning:</b> %s</p>\n",
                 json_string_value(json_array_get(warnings, i)));
    }
    part_left_out(page, MOST_WARNINGS, count, "warning", "The JSON report has all.");
    if (count > OPEN_WARNINGS)
        html_put(page, "</details>\n");
}

static void put_progress(Page *page, const json_t *report)
{
    part_section(page, "progress", "Progress",
                 page->site->standalone ? NULL : "This page keeps itself up to date.");
    part_table(page, NULL, "stack", "Target|State|Agent|Progress");
    json_each (task, json_object_get(report, "tasks")) {
        html_put(page, "<tr><td>%s%s</td><td>", json_text_or(task, "target", "any"),
                 run_view_shard(page, task));
        part_pill(page, json_text(task, "state"));
        html_put(page, "</td><td>%s</td><td class=\"text\">%s", json_text(task, "agent"),
                 json_text_or(task, "progress",
                              json_text_is(task, "state", "queued") ? "waiting for an agent" : ""));
        json_each (note, json_object_get(task, "notes"))
            html_put(page, "<p>%s</p>", html_clip(page, json_string_value(note), LABEL_CHARS));
        html_put(page, "</td></tr>\n");
    }
    part_table_end(page);
    html_put(page, "</section>\n");
}

static void put_reproduce(const RunView *view)
{
    Page *page = view->page;
    const char *run = part_path(page, "runs", html_member(page, view->report, "run"));

    part_section(page, "reproduce", "Reproduce", NULL);
    html_put(page, "<pre class=\"command\">%s</pre>\n", json_text(view->report, "reproduce"));
    if (run && !page->site->standalone) {
        html_put(page, "<p class=\"links\">");
        if (report_is_done(view->report))
            html_put(page, "<a href=\"/api/v1%s/cases.csv\">Cases as CSV</a>", run);
        html_put(page, "<a href=\"/api/v1%s\">Report as JSON</a>", run);
        if (page->site->user && !json_flag(view->report, "pruned"))
            html_put(page,
                     "<a href=\"/api/v1%s/rounds\">Every slice</a><a href=\"/api/v1%s/logs\">Whole "
                     "logs</a>",
                     run, run);
        html_put(page, "<a href=\"%s/badge.svg\">Badge</a></p>", run);
    }
    html_put(page, "</section>\n");
}

/* Notes a section in the list of contents, if it wrote anything after `*written`. */
static void list_section(Page *contents, const Page *page, gsize *written, const char *id,
                         const char *name)
{
    if (page->out->len > *written)
        html_put(contents, "<a href=\"#%s\">%s</a>", id, name);
    *written = page->out->len;
}

static void put_evidence(const RunView *view, const json_t *logs)
{
    static const struct {
        void (*put)(const RunView *view);
        const char *id, *name;
    } sections[] = {
        {run_failures, "failures", "Failures"},    {run_cases, "forest", "Cases"},
        {run_devices, "devices", "Devices"},       {run_crossovers, "crossovers", "Crossovers"},
        {run_heat_maps, "heat", "Heat maps"},      {run_tunings, "tunings", "Tuning"},
        {run_roofline, "roofline", "Roofline"},    {run_provenance, "provenance", "Provenance"},
        {put_reproduce, "reproduce", "Reproduce"},
    };
    Page *page = view->page, *contents = html_new(page->site);
    gsize start = page->out->len, written = start;

    html_put(contents, "<nav class=\"contents\" aria-label=\"Sections\">");
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        sections[i].put(view);
        list_section(contents, page, &written, sections[i].id, sections[i].name);
    }
    run_traces(page, view->report, NULL);
    list_section(contents, page, &written, "traces", "Traces");
    run_logs(view, logs);
    list_section(contents, page, &written, "logs", "Logs");
    html_put(contents, "</nav>\n");
    g_autofree char *list = html_finish(contents);
    if (report_is_done(view->report))
        g_string_insert(page->out, (gssize)start, list);
}

char *page_run(const Site *site, const json_t *report, const json_t *logs)
{
    bool done = report_is_done(report);
    const char *word = part_run_word(report);
    Page *page = frame_begin(site, done ? FRAME_STILL : FRAME_LIVE, "%s: %s", word,
                             json_text_or(report, "job", "diff"));
    g_auto(RunView) view = {0};

    run_view_init(&view, page, report);
    put_trail(page, report);
    part_hero(page, word, json_text(report, "headline"));
    put_tally(&view);
    put_summary(&view);
    html_put(page, "</div>\n");
    put_warnings(page, report);
    if (!done)
        put_progress(page, report);
    put_evidence(&view, logs);
    return frame_end(page);
}
