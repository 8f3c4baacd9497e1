#include "core/page/lists.h"

#include <math.h>
#include <string.h>

#include "core/base/text.h"
#include "core/page/parts.h"
#include "core/report/label.h"

static bool is_empty(Page *page, const json_t *list, const char *none)
{
    if (json_array_size(list) == 0)
        html_put(page, "<p class=\"empty\">%s</p>\n", none);
    return json_array_size(list) == 0;
}

static void put_run(Page *page, const json_t *run)
{
    const char *id = html_member(page, run, "run"), *project = json_text(run, "project");
    const char *pull = html_member(page, run, "pull");

    html_put(page, "<tr><td>");
    part_link(page, part_path(page, "runs", id), html_format(page, "Run %s", id));
    html_put(page, "</td><td>");
    part_pill(page, part_run_word(run));
    html_put(page, "</td><td class=\"text\"><b>%.100s</b> %s<p>%s</p></td><td>",
             json_text(run, "job"), html_clip(page, json_text(run, "subject"), 100),
             html_clip(page, json_text(run, "headline"), LABEL_CHARS));
    part_link(page, part_path(page, "projects", project), html_clip(page, project, 40));
    html_put(page, " ");
    part_link(page, part_pull_path(page, run),
              *pull ? html_format(page, "#%s", pull) : html_clip(page, json_text(run, "kind"), 20));
    html_put(page, "</td><td><code>%.7s</code> &rarr; <code>%.7s</code></td><td>",
             json_text(run, "legacy"), json_text(run, "candidate"));
    part_time(page, json_text(run, "created_at"));
    html_put(page, "</td></tr>\n");
}

void list_runs(Page *page, const json_t *runs, const char *none)
{
    if (is_empty(page, runs, none))
        return;
    part_table(page, "runs", "sort stack", "Run|Verdict|Job|From|Commits|Submitted");
    json_each (run, runs)
        put_run(page, run);
    part_table_end(page);
}

bool list_alert_is_the_farms(const json_t *alert)
{
    return json_text_is(alert, "kind", "device") || json_text_is(alert, "kind", "queue");
}

const char *list_alert_home(Page *page, const json_t *alert)
{
    return list_alert_is_the_farms(alert)
               ? "/farm"
               : part_path(page, "projects", json_text(alert, "project"));
}

void list_alerts(Page *page, const json_t *alerts, const char *none)
{
    if (is_empty(page, alerts, none))
        return;
    part_table(page, "alerts", "sort stack", "Alert|State|What happened|Project|Kind|Opened");
    json_each (alert, alerts) {
        const char *id = html_member(page, alert, "id"), *project = json_text(alert, "project");
        html_put(page, "<tr><td>");
        part_link(page, part_path(page, "alerts", id), html_format(page, "Alert %s", id));
        html_put(page, "</td><td>");
        part_pill(page, json_text(alert, "state"));
        html_put(
            page, "</td><td class=\"text\">%s<p>%s</p></td><td>",
            html_clip(page, json_text(alert, "title"), SENTENCE_CHARS),
            html_clip(page, json_text(json_object_get(alert, "finding"), "text"), LABEL_CHARS));
        part_link(page, list_alert_home(page, alert), html_clip(page, project, 40));
        html_put(page, "</td><td>%.20s</td><td>", json_text(alert, "kind"));
        part_time(page, json_text(alert, "created_at"));
        html_put(page, "</td></tr>\n");
    }
    part_table_end(page);
}

void list_queue(Page *page, const json_t *queue)
{
    if (is_empty(page, queue, "Nothing is queued or running."))
        return;
    part_table(page, "queue", "sort",
               "Target|>Devices|>Running|>Queued|>Longest wait now|>Recent wait");
    json_each (line, queue) {
        bool stuck =
            json_number_or(line, "devices", 1) == 0 && json_number_or(line, "queued", 0) > 0;
        html_put(page, "<tr><td>%.60s%s", json_text_or(line, "target", "any"), stuck ? " " : "");
        if (stuck)
            html_put(page, "<span class=\"pill v-failed\">no device</span>");
        html_put(page,
                 "</td><td class=\"r\">%.0f</td><td class=\"r\">%.0f</td><td class=\"r\">%.0f</td>"
                 "<td class=\"r\">%s</td><td class=\"r\">%s</td></tr>\n",
                 json_number_or(line, "devices", 0), json_number_or(line, "active", 0),
                 json_number_or(line, "queued", 0),
                 html_duration(page, json_number_or(line, "oldest_wait_s", NAN)),
                 html_duration(page, json_number_or(line, "recent_wait_s", NAN)));
    }
    part_table_end(page);
}

static void put_case(Page *page, const json_t *row)
{
    const char *run = html_member(page, row, "run"), *key = json_text(row, "key");
    double left = json_number_or(row, "left", NAN), ratio = json_number_or(row, "ratio", NAN);

    if (!text_is_hex(key, PAGE_KEY_LENGTH))
        key = html_keep(page, page_case_key(row));
    html_put(page, "<tr><td class=\"text\">");
    part_link(page, json_text(row, "name") ? part_case_path(page, run, key, "") : NULL,
              json_text(row, "name") ? part_label(page, row) : json_text(row, "file"));
    html_put(page, "<p>%s</p></td><td>", html_clip(page, json_text(row, "message"), LABEL_CHARS));
    part_pill(page, json_flag(row, "fixed")     ? "fixed"
                    : json_flag(row, "missing") ? "not_measured"
                                                : json_text(row, "verdict"));
    html_put(page, "</td><td class=\"r\"><b>%s</b>", html_change(page, ratio));
    if (left < ratio && !json_flag(row, "fixed"))
        html_put(page, ", %s left", html_change(page, left));
    html_put(page, "</td><td>%.60s <small>%.40s</small></td><td>%.80s</td><td>",
             json_text(row, "job"), part_comparison_tag(row), html_keep(page, label_place(row)));
    part_link(page, part_path(page, "runs", run), *run ? html_format(page, "Run %s", run) : "");
    html_put(page, "</td></tr>\n");
}

void list_cases(Page *page, const json_t *cases, const char *none)
{
    enum { MOST_ROWS = 200 };

    if (is_empty(page, cases, none))
        return;
    part_table(page, "cases", "sort stack", "Case|Verdict|>Cost|Job|Device|Run");
    for (size_t i = 0; i < MIN(json_array_size(cases), MOST_ROWS); i++)
        put_case(page, json_array_get(cases, i));
    part_table_end(page);
    part_left_out(page, MOST_ROWS, json_array_size(cases), "case", "Their runs have all.");
}

/* Adds a parameter to `path`, unless its value is NULL or empty. */
static const char *with(Page *page, const char *path, const char *name, const char *value)
{
    if (!value || !*value)
        return path;
    return html_format(page, "%s%c%s=%s", path, strchr(path, '?') ? '&' : '?', name,
                       html_segment(page, value));
}

void list_choices(Page *page, const char *path, const json_t *input, const char *filter,
                  const char *const *values)
{
    path = with(page, path, "project", json_text(input, "project"));
    html_put(
        page,
        "<nav class=\"choices\" aria-label=\"By %s\"><a href=\"%s\" aria-current=\"%s\">all</a>",
        filter, path, json_text(input, filter) ? "false" : "true");
    for (; *values; values++)
        html_put(page, "<a href=\"%s\" aria-current=\"%s\">%s</a>",
                 with(page, path, filter, *values),
                 json_text_is(input, filter, *values) ? "true" : "false", *values);
    html_put(page, "</nav>\n");
}

void list_older(Page *page, const char *path, const json_t *input, const char *filter)
{
    const char *next = html_member(page, input, "next");
    const json_t *project = json_object_get(input, "project");

    path = with(page, path, "project", json_text_or(project, "name", json_string_value(project)));
    path = with(page, path, filter, json_text(input, filter));
    if (*next)
        html_put(page, "<p><a class=\"button\" rel=\"next\" href=\"%s\">Older</a></p>\n",
                 with(page, path, "before", next));
}
