/* Curves of cost along an axis, with where the winner changes. */
#include <math.h>

#include "core/page/chart.h"
#include "core/page/run_view.h"
#include "core/render/search.h"
#include "core/report/label.h"

enum { MOST_CHARTS = 6, MOST_MARKS = 100, MOST_BRACKETS = 4 };

typedef struct {
    json_t *identity; /* "name", "metric" and "fixed" */
    GPtrArray *entries;
} Trace;

/* The curves of one search on one device, or of the sweeps of one comparison along one axis. */
typedef struct {
    const RunView *view;
    const json_t *subject; /* a boundary, or a sweep's crossover */
    const char *axis;
    Trace traces[CHART_SERIES];
    int count;
    bool more;
} Plot;

static bool has_axes(const json_t *axes, json_t *fixed)
{
    const char *axis;
    json_t *value;

    json_object_foreach (fixed, axis, value) {
        if (!json_equal(value, json_object_get(axes, axis)))
            return false;
    }
    return true;
}

/* `item` is a case or a crossover. */
static Trace *trace_of(Plot *plot, const json_t *item)
{
    const json_t *fixed = json_object_get(item, "fixed");

    for (Trace *trace = plot->traces; trace < plot->traces + plot->count; trace++) {
        if (json_text_is(trace->identity, "name",
                         json_text_or(item, "family", json_text(item, "name"))) &&
            json_text_is(trace->identity, "metric", json_text(item, "metric")) &&
            has_axes(fixed ? fixed : json_object_get(item, "axes"),
                     json_object_get(trace->identity, "fixed")))
            return trace;
    }
    return NULL;
}

static Trace *add_trace(Plot *plot, const json_t *item)
{
    json_t *fixed = json_object_get(item, "fixed");

    plot->more |= plot->count == CHART_SERIES;
    if (plot->count == CHART_SERIES)
        return NULL;
    fixed = json_copy(fixed ? fixed : json_object_get(item, "axes"));
    json_object_del(fixed, plot->axis);
    plot->traces[plot->count] = (Trace){
        json_pack("{ss? ss? so?}", "name", json_text_or(item, "family", json_text(item, "name")),
                  "metric", json_text(item, "metric"), "fixed", fixed),
        g_ptr_array_new()};
    return &plot->traces[plot->count++];
}

static bool is_alike(const json_t *subject, const json_t *crossover)
{
    return json_text_is(subject, "target", json_text(crossover, "target")) &&
           json_text_is(subject, "axis", json_text(crossover, "axis")) &&
           json_text_is(subject, "comparison", json_text(crossover, "comparison"));
}

static Spot spot_of(const Entry *entry, const char *axis)
{
    return (Spot){json_number_or(json_object_get(entry->row, "axes"), axis, NAN), entry->ratio};
}

static int along(const void *a, const void *b, void *axis)
{
    double x = spot_of(*(Entry *const *)a, axis).x, y = spot_of(*(Entry *const *)b, axis).x;
    return (x > y) - (x < y);
}

/* Curves that cross come first. A search also shows those that do not. */
static void gather(Plot *plot)
{
    const RunView *view = plot->view;
    bool sweep = json_flag(plot->subject, "sweep");

    json_each (crossover, json_object_get(view->report, "crossovers")) {
        if (is_alike(plot->subject, crossover) && !trace_of(plot, crossover))
            add_trace(plot, crossover);
    }
    for (Entry *entry = view->entries; entry < view->entries + view->count; entry++) {
        if (!json_text_is(entry->row, "target", json_text(plot->subject, "target")) ||
            !(sweep ? json_text_is(entry->row, "comparison", json_text(plot->subject, "comparison"))
                    : json_flag(entry->row, "search")) ||
            isnan(spot_of(entry, plot->axis).x) || isnan(entry->ratio))
            continue;
        Trace *trace = trace_of(plot, entry->row);
        if (!trace && !sweep)
            trace = add_trace(plot, entry->row);
        if (trace)
            g_ptr_array_add(trace->entries, entry);
    }
    for (int i = 0; i < plot->count; i++)
        g_ptr_array_sort_with_data(plot->traces[i].entries, along, (char *)plot->axis);
}

/* Values that double crowd into the start of a linear axis. */
static ScaleKind kind_for(const Plot *plot)
{
    const GPtrArray *entries = plot->traces[0].entries;

    if (entries->len < 3)
        return SCALE_LINEAR;
    double low = spot_of(entries->pdata[0], plot->axis).x;
    double middle = spot_of(entries->pdata[entries->len / 2], plot->axis).x;
    double high = spot_of(entries->pdata[entries->len - 1], plot->axis).x;
    return low > 0 && middle - low < (high - low) * 0.15 ? SCALE_LOG : SCALE_LINEAR;
}

static void draw_trace(Chart *chart, const Plot *plot, int series)
{
    const GPtrArray *entries = plot->traces[series].entries;
    g_autofree Spot *spots = g_new(Spot, entries->len);

    for (guint i = 0; i < entries->len; i++)
        spots[i] = spot_of(entries->pdata[i], plot->axis);
    chart_line(chart, chart_series(series), spots, entries->len);
    for (guint i = 0; i < entries->len; i += 1 + entries->len / MOST_MARKS) {
        const Entry *entry = entries->pdata[i];
        chart_segment(chart, chart_series(series),
                      (Spot){spots[i].x, json_number_or(entry->row, "low", NAN)},
                      (Spot){spots[i].x, json_number_or(entry->row, "high", NAN)});
        chart_mark(chart, series, spots[i],
                   entry->verdict != VERDICT_REGRESSION && entry->verdict != VERDICT_IMPROVEMENT,
                   run_view_tip(plot->view, entry), entry->href);
    }
}

/* Draws a curve's brackets, and returns its line of the legend. */
static const char *draw_brackets(Chart *chart, Plot *plot, int series)
{
    Page *page = chart->page;
    const char *text = part_label(page, plot->traces[series].identity);
    int count = 0;

    json_each (crossover, json_object_get(plot->view->report, "crossovers")) {
        if (!is_alike(plot->subject, crossover) ||
            trace_of(plot, crossover) != &plot->traces[series] || count++ >= MOST_BRACKETS)
            continue;
        bool candidate = json_text_is(crossover, "below", "candidate");
        chart_box(chart, html_format(page, "bracket %s", chart_series(series)),
                  (Spot){json_number_or(crossover, "last", NAN), -INFINITY},
                  (Spot){json_number_or(crossover, "first", NAN), INFINITY}, NULL);
        text =
            html_format(page, "%s%s %s wins at %s, %s at %s", text, count > 1 ? ";" : ":",
                        candidate ? "candidate" : "legacy", html_member(page, crossover, "last"),
                        candidate ? "legacy" : "candidate", html_member(page, crossover, "first"));
    }
    return count > MOST_BRACKETS ? html_format(page, "%s; and %d more", text, count - MOST_BRACKETS)
                                 : text;
}

static void draw(Plot *plot)
{
    Page *page = plot->view->page;
    const json_t *subject = plot->subject;
    Chart chart = {page, {.kind = kind_for(plot)}, .y = {SCALE_CHANGE, .knee = 0.5}};
    const char *keys[CHART_SERIES];
    const char *boundary = *html_member(page, subject, "wins_up_to") ? "wins_up_to" : "wins_from";

    scale_take(&chart.y, 1);
    scale_take(&chart.x, json_number_or(subject, "shipped", NAN));
    for (int i = 0; i < plot->count; i++) {
        for (guint j = 0; j < plot->traces[i].entries->len; j++) {
            Spot spot = spot_of(plot->traces[i].entries->pdata[j], plot->axis);
            scale_take(&chart.x, spot.x);
            scale_take(&chart.y, spot.y);
        }
    }
    html_put(page, "<h3>Along %.60s</h3><p class=\"note\">%.200s</p>", plot->axis,
             json_flag(subject, "sweep") ? run_view_group_title(page, plot->view->report, subject)
                                         : html_keep(page, label_place(subject)));
    chart_begin(&chart, NULL, "Cost along the axis", "cost: below 0, the candidate wins");
    chart_threshold(&chart, json_number_or(plot->view->report, "threshold", 0));
    for (int i = 0; i < plot->count; i++)
        keys[i] = draw_brackets(&chart, plot, i);
    chart_rule(&chart, "dashed", json_number_or(subject, "shipped", NAN), 1,
               html_format(page, "ships %s", html_member(page, subject, "shipped")));
    chart_rule(&chart, "solid", json_number_or(subject, boundary, NAN), 0,
               html_format(page, "boundary %s", html_member(page, subject, boundary)));
    for (int i = 0; i < plot->count; i++)
        draw_trace(&chart, plot, i);
    chart_legend(&chart, plot->axis);
    for (int i = 0; i < plot->count; i++)
        chart_key(&chart, i, keys[i]);
    if (*html_member(page, subject, "shipped"))
        chart_key_of(&chart, "dashed", "what the code ships");
    if (*html_member(page, subject, boundary))
        chart_key_of(&chart, "roof", "boundary");
    chart_end(&chart);
    if (plot->more)
        html_put(page,
                 "<p class=\"note\">This shows %d of the curves; the table of cases has every "
                 "point.</p>",
                 plot->count);
}

static void put_plot(const RunView *view, const json_t *subject)
{
    Plot plot = {view, subject, .axis = json_text_or(subject, "axis", "")};

    gather(&plot);
    if (plot.count)
        draw(&plot);
    for (int i = 0; i < plot.count; i++) {
        json_decref(plot.traces[i].identity);
        g_ptr_array_unref(plot.traces[i].entries);
    }
}

void run_crossovers(const RunView *view)
{
    Page *page = view->page;
    g_autoptr(GPtrArray) subjects = g_ptr_array_new();

    json_each (boundary, json_object_get(view->report, "boundaries")) {
        if (json_integer_or(boundary, "curves", 0))
            g_ptr_array_add(subjects, boundary);
    }
    json_each (crossover, json_object_get(view->report, "crossovers")) {
        bool wanted = json_flag(crossover, "sweep") && subjects->len <= MOST_CHARTS;
        for (guint i = 0; wanted && i < subjects->len; i++)
            wanted = !is_alike(subjects->pdata[i], crossover);
        if (wanted)
            g_ptr_array_add(subjects, crossover);
    }
    if (subjects->len == 0)
        return;
    part_section(page, "crossovers", "Where the winner changes",
                 "A shaded strip is the bracket in which a curve crosses. A hollow mark is a tie.");
    for (guint i = 0; i < MIN(subjects->len, MOST_CHARTS); i++)
        put_plot(view, subjects->pdata[i]);
    html_put(page, "<details class=\"document\"><summary>%s</summary>",
             subjects->len > MOST_CHARTS ? "These and the rest, in tables"
                                         : "Boundaries and brackets in tables");
    Document *document = document_new(FORMAT_HTML);
    render_search(document, view->report);
    html_put_document(page, document);
    html_put(page, "</details></section>\n");
}
