/* How near each side comes to what its device can do. */
#include <math.h>

#include "core/base/side.h"
#include "core/page/chart.h"
#include "core/page/run_view.h"
#include "core/render/figures.h"
#include "core/render/roofline.h"
#include "core/report/label.h"
#include "core/report/roofline.h"

enum { MOST_POINTS = 100, MOST_ROWS = 12, MOST_TASKS = 8, MOST_ROOFS = 4 };

static const json_t *side_of(const Entry *entry, Side side)
{
    return json_object_get(json_object_get(entry->row, "roofline"), side_name(side));
}

static Spot spot_of(const Entry *entry, Side side)
{
    return (Spot){json_number_or(side_of(entry, side), "intensity", NAN),
                  figures_roofline(entry->row, side, "operations_per_s")};
}

static void draw_points(Chart *chart, const Entry *entry)
{
    Page *page = chart->page;

    chart_segment(chart, "link", spot_of(entry, LEGACY), spot_of(entry, CANDIDATE));
    for (Side side = LEGACY; side <= CANDIDATE; side++) {
        const json_t *place = side_of(entry, side);
        const char *tip = html_format(
            page, "%s\n%s: %s, %s\n%s of the peak, bound by %s", entry->label, side_name(side),
            html_prefixed(page, spot_of(entry, side).y, 3, "op/s"),
            html_prefixed(page, figures_roofline(entry->row, side, "bytes_per_s"), 3, "B/s"),
            html_fraction(page, figures_roofline(entry->row, side, "fraction")),
            json_text_or(place, "bound", "-"));
        chart_mark(chart, side == LEGACY ? SERIES_LEGACY : SERIES_CANDIDATE, spot_of(entry, side),
                   side == LEGACY, tip, entry->href);
    }
}

/* Cuts the slope where it leaves the chart. */
static void draw_roof(Chart *chart, const char *style, double bandwidth, double peak)
{
    double left = fmax(exp(chart->x.low), exp(chart->y.low) / bandwidth);
    const Spot roof[] = {{left, fmin(left * bandwidth, peak)},
                         {fmax(peak / bandwidth, left), peak},
                         {exp(chart->x.high), peak}};

    chart_line(chart, style, roof, G_N_ELEMENTS(roof));
}

static void put_chart(Page *page, const GPtrArray *entries, const json_t *peaks)
{
    static const char *const styles[MOST_ROOFS] = {"roof", "roof dashed", "roof dotted",
                                                   "roof faint"};
    Chart chart = {page, {.kind = SCALE_LOG}, .y = {.kind = SCALE_LOG}};
    double bandwidth = fmax(fmax(roofline_peak(peaks, "read"), roofline_peak(peaks, "write")),
                            roofline_peak(peaks, "copy"));
    g_autoptr(GPtrArray) points = g_ptr_array_new();
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    size_t total = 0;

    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        if (!(spot_of(entry, CANDIDATE).x > 0) || total++ >= MOST_POINTS)
            continue;
        g_ptr_array_add(points, (Entry *)entry);
        for (Side side = LEGACY; side <= CANDIDATE; side++) {
            const char *type = json_text_or(side_of(entry, side), "operations_type", "");
            double peak = roofline_peak(peaks, type);
            scale_take(&chart.x, spot_of(entry, side).x);
            scale_take(&chart.y, spot_of(entry, side).y);
            if (isnan(peak / bandwidth) || types->len == MOST_ROOFS ||
                g_ptr_array_find_with_equal_func(types, type, g_str_equal, NULL))
                continue;
            g_ptr_array_add(types, (char *)type);
            scale_take(&chart.x, peak / bandwidth / 4);
            scale_take(&chart.x, peak / bandwidth * 4);
            scale_take(&chart.y, peak * 1.2);
        }
    }
    if (total == 0)
        return;
    chart_begin(&chart, NULL, "The roofline", "operations a second");
    for (guint i = 0; i < types->len; i++)
        draw_roof(&chart, styles[i], bandwidth, roofline_peak(peaks, types->pdata[i]));
    for (guint i = 0; i < points->len; i++)
        draw_points(&chart, points->pdata[i]);
    chart_legend(&chart, "intensity (operations a byte)");
    chart_key(&chart, SERIES_CANDIDATE, "candidate");
    chart_key(&chart, SERIES_LEGACY, "legacy");
    for (guint i = 0; i < types->len; i++)
        chart_key_of(
            &chart, styles[i],
            html_format(page, "measured roof: %s, and %s of %.40s",
                        html_prefixed(page, bandwidth, 3, "B/s"),
                        html_prefixed(page, roofline_peak(peaks, types->pdata[i]), 3, "op/s"),
                        (char *)types->pdata[i]));
    chart_end(&chart);
    part_left_out(page, points->len, total, "case", "They are the worst.");
}

static void put_row(const RunView *view, const Entry *entry)
{
    Page *page = view->page;
    const json_t *place = side_of(entry, CANDIDATE);
    const char *legacy_bound = json_text(side_of(entry, LEGACY), "bound");

    html_put(page, "<tr><td class=\"text\">");
    part_link(page, entry->href, entry->label);
    if (view->several_comparisons)
        html_put(page, " <small>%.40s</small>", part_comparison_tag(entry->row));
    html_put(
        page, "</td><td class=\"r\">%s</td><td class=\"r\">%s</td><td>%.40s",
        html_prefixed(page, figures_roofline(entry->row, CANDIDATE, "bytes_per_s"), 3, "B/s"),
        html_prefixed(page, figures_roofline(entry->row, CANDIDATE, "operations_per_s"), 3, "op/s"),
        json_text_or(place, "bound", "-"));
    /* Or the two shares would seem to be of one peak. */
    if (legacy_bound && !json_text_is(place, "bound", legacy_bound))
        html_put(page, " <small>legacy: %.40s</small>", legacy_bound);
    html_put(page, "</td>");
    for (Side side = LEGACY; side <= CANDIDATE; side++) {
        double fraction = figures_roofline(entry->row, side, "fraction");
        html_put(page,
                 "<td class=\"r\">%s<svg class=\"meter %s\" aria-hidden=\"true\">"
                 "<rect width=\"%.1f%%\" height=\"100%%\"/></svg></td>",
                 html_fraction(page, fraction),
                 chart_series(side == LEGACY ? SERIES_LEGACY : SERIES_CANDIDATE),
                 fmin(fmax(fraction, 0), 1) * 100);
    }
    html_put(page, "</tr>\n");
}

static void put_task(const RunView *view, const json_t *task, const GPtrArray *entries)
{
    Page *page = view->page;
    const json_t *peaks = json_object_get(task, "peaks");

    html_put(page, "<h3>%.200s</h3>",
             html_keep(page, label_place(((Entry *)entries->pdata[0])->row)));
    if (peaks && *run_view_shard(page, task))
        html_put(page,
                 "<p class=\"note\">The roof is that of%s. Each case's share of the peak is of its "
                 "own shard's device.</p>",
                 run_view_shard(page, task));
    put_chart(page, entries, peaks);
    part_table(
        page, NULL, "sort",
        "Case|>Candidate's memory|>Operations|Bound by|>Legacy, of peak|>Candidate, of peak");
    for (guint i = 0; i < MIN(entries->len, MOST_ROWS); i++)
        put_row(view, entries->pdata[i]);
    part_table_end(page);
    part_left_out(page, MOST_ROWS, entries->len, "case",
                  "They are the worst; the JSON report has all.");
    if (!peaks)
        return;
    Document *document = document_new(FORMAT_HTML);
    render_peaks(document, peaks, json_object_get(task, "datasheet"));
    html_put(page, "<details class=\"document\"><summary>The device's peaks</summary>");
    html_put_document(page, document);
    html_put(page, "</details>\n");
}

/* The first task of each target; of shards, the first that has peaks, if any has. */
static GPtrArray *one_for_each_target(const json_t *tasks)
{
    GPtrArray *chosen = g_ptr_array_new();

    json_each (task, tasks) {
        json_t **last = chosen->len ? (json_t **)&chosen->pdata[chosen->len - 1] : NULL;
        if (!last || !json_integer_or(task, "shard", 0))
            g_ptr_array_add(chosen, task);
        else if (!json_is_object(json_object_get(*last, "peaks")))
            *last = task;
    }
    return chosen;
}

void run_roofline(const RunView *view)
{
    g_autoptr(GPtrArray) tasks = one_for_each_target(json_object_get(view->report, "tasks"));
    bool begun = false;

    for (guint i = 0; i < MIN(tasks->len, MOST_TASKS); i++) {
        const json_t *task = tasks->pdata[i];
        g_autoptr(GPtrArray) entries = g_ptr_array_new();

        for (Entry *entry = view->entries; entry < view->entries + view->count; entry++) {
            if (json_object_get(entry->row, "roofline") &&
                json_text_is(entry->row, "target", json_text(task, "target")))
                g_ptr_array_add(entries, entry);
        }
        if (entries->len == 0)
            continue;
        if (!begun)
            part_section(
                view->page, "roofline", "Roofline",
                "The work that each case declares, against the peaks measured on its device.");
        begun = true;
        put_task(view, task, entries);
    }
    if (!begun)
        return;
    part_left_out(view->page, MOST_TASKS, tasks->len, "target", "The JSON report has all.");
    html_put(view->page, "</section>\n");
}
