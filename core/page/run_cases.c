/* The table of a run's cases, which is also its forest plot. */
#include <math.h>
#include <string.h>

#include "core/base/side.h"
#include "core/page/chart.h"
#include "core/page/run_view.h"
#include "core/render/figures.h"
#include "core/render/remarks.h"
#include "core/render/rows.h"
#include "core/report/label.h"
#include "core/report/mean.h"

/* Rows past the first are class "more": site.css hides them wherever the script can show them. */
enum { FIRST_ROWS = 25, FOREST_PX = 280, HISTOGRAM_FROM = 150, BINS = 60 };
enum { MOST_GROUPS = 100, MOST_MEANS = 6, MOST_WORDS = 32 };

typedef struct {
    const RunView *view;
    Scale scale;
    const char *shared_name; /* of all cases, and so not shown in each */
} Forest;

static double threshold_of(const RunView *view, const json_t *row)
{
    return fmax(json_number_or(row, "threshold", json_number_or(view->report, "threshold", 0)), 0);
}

/* It fits the cases that count. An interval of a few rounds can be vast, so intervals widen it only
 * so far. */
static Scale forest_scale(const RunView *view)
{
    double threshold = fmin(fmax(threshold_of(view, view->entries[0].row), 0.001), 0.1);
    Scale scale = {SCALE_CHANGE, .knee = 6 * threshold};

    scale_take(&scale, 1 + 2 * threshold);
    scale_take(&scale, 1 - 2 * threshold);
    for (const Entry *entry = view->entries; entry < view->entries + view->count; entry++) {
        if (!(entry->ratio > 0) || entry->counts != view->entries[0].counts)
            continue;
        double ratio = fmin(fmax(entry->ratio, 1e-3), 1e3);
        scale_take(&scale,
                   fmin(fmax(json_number_or(entry->row, "low", ratio), ratio / 1.25), ratio));
        scale_take(&scale,
                   fmax(fmin(json_number_or(entry->row, "high", ratio), ratio * 1.25), ratio));
    }
    return scale;
}

/* Counts are on a logarithmic scale, or a few regressions would vanish beside the rest. */
static void put_histogram(const RunView *view, Scale open)
{
    Page *page = view->page;
    Chart chart = {page, open, {.kind = SCALE_LOG}, .flat = true};
    Scale closed = chart.x;
    struct {
        size_t count;
        double low, high;
        Verdict worst;
    } bins[BINS + 1] = {0};

    scale_close(&closed);
    scale_take(&chart.y, 0.7);
    for (const Entry *entry = view->entries; entry < view->entries + view->count; entry++) {
        if (!entry->counts || isnan(entry->ratio))
            continue;
        int i = (int)(scale_at(&closed, entry->ratio) * BINS / 100);
        bool first = bins[i].count++ == 0;
        bins[i].worst = first ? entry->verdict : bins[i].worst;
        bins[i].low = first ? entry->ratio : fmin(bins[i].low, entry->ratio);
        bins[i].high = first ? entry->ratio : fmax(bins[i].high, entry->ratio);
        scale_take(&chart.y, (double)bins[i].count);
    }
    chart_begin(&chart, NULL, "How many cases have each cost", "cases (logarithmic)");
    for (int i = 0; i <= BINS; i++) {
        double top = 100 - scale_at(&chart.y, (double)bins[i].count);
        if (bins[i].count)
            html_put(page,
                     "<rect class=\"bar %s\" x=\"%.2f%%\" y=\"%.2f%%\" width=\"%.2f%%\" "
                     "height=\"%.2f%%\" data-tip=\"%s from %s to %s\nthe worst: %s\"/>",
                     part_tone(verdict_name(bins[i].worst)), 100.0 * i / BINS, top, 85.0 / BINS,
                     100 - top, html_count(page, bins[i].count, "case"),
                     html_change(page, bins[i].low), html_change(page, bins[i].high),
                     verdict_name(bins[i].worst));
    }
    chart_legend(&chart, "cost: candidate against legacy");
    chart_end(&chart);
}

static const char *shared_name(const RunView *view)
{
    const char *name = json_text_or(view->entries[0].row, "name", "");
    size_t length = strlen(name);

    for (size_t i = 0; i < view->count; i++) {
        const char *label = view->entries[i].label;
        if (!json_text_is(view->entries[i].row, "name", name) || !g_str_has_prefix(label, name) ||
            label[length] != ' ')
            return NULL;
    }
    return view->count > 1 ? name : NULL;
}

static void put_tools(const RunView *view)
{
    Page *page = view->page;
    VerdictSet present = 0;

    for (size_t i = 0; i < view->count; i++)
        present |= VERDICT_BIT(view->entries[i].verdict);
    html_put(page,
             "<div class=\"tools%s\"><input id=\"filter\" type=\"search\" placeholder=\"Filter the "
             "cases\" aria-label=\"Filter the cases\"><select aria-label=\"Verdict\">"
             "<option value=\"\">Any verdict</option>",
             view->count == 1 ? " single" : "");
    for (Verdict verdict = 0; verdict < VERDICTS; verdict++) {
        if (present & VERDICT_BIT(verdict))
            html_put(page, "<option value=\"k%u\">%s</option>", verdict,
                     part_words(page, verdict_name(verdict)));
    }
    html_put(page, "</select>");
    if (view->groups->len > 1) {
        html_put(page,
                 "<select aria-label=\"Comparison\"><option value=\"\">Any comparison</option>");
        for (guint i = 0; i < MIN(view->groups->len, MOST_GROUPS); i++)
            html_put(page, "<option value=\"g%u\">%.200s</option>", i,
                     run_view_group_title(page, view->report, view->groups->pdata[i]));
        html_put(page, "</select>");
    }
    html_put(page, "<span id=\"shown\" role=\"status\"></span></div>\n");
}

static void put_head(const Forest *forest)
{
    Page *page = forest->view->page;
    const json_t *report = forest->view->report;
    Ticks ticks = scale_ticks(page, &forest->scale, FOREST_PX, false);

    html_put(page,
             "<table id=\"cases\" class=\"sort cases\"><thead><tr><th>%.60s</th><th>Verdict</th>"
             "<th class=\"forest\"><span><i>&larr; better</i> <i>worse &rarr;</i></span>"
             "<svg aria-hidden=\"true\">",
             forest->shared_name ? html_format(page, "Case of %s", forest->shared_name) : "Case");
    for (int i = 0; i < ticks.count; i++)
        html_put(page, "<text x=\"%.1f%%\" y=\"12\">%s</text>", ticks.ticks[i].at,
                 ticks.ticks[i].label);
    bool calibration = json_flag(report, "calibration");
    html_put(page,
             "</svg></th><th class=\"r\">%s</th><th class=\"r\">95%% interval</th>"
             "<th class=\"r\">%s</th><th class=\"r\">%s</th><th class=\"r\">%s</th></tr></thead>"
             "<tbody>\n",
             calibration ? "Resolves" : "Cost", calibration ? "Noise a round" : "Legacy",
             calibration ? "Median" : "Candidate",
             json_flag(report, "unpaired") ? "Samples" : "Rounds");
}

static void put_tag(Page *page, bool wanted, const char *text)
{
    if (wanted && text)
        html_put(page, " <small>%.40s</small>", text);
}

/* The KEY=VALUE words of a configuration that the other lacks; none if it is free text. */
static char *own_words(const char *config, const char *other)
{
    g_auto(GStrv) words = g_strsplit(config, " ", MOST_WORDS);
    g_auto(GStrv) others = g_strsplit(other, " ", MOST_WORDS);
    GString *own = g_string_new(NULL);

    for (char **word = words; *word; word++) {
        if (!strchr(*word, '='))
            return g_string_free(g_string_truncate(own, 0), false);
        if (!g_strv_contains((const char *const *)others, *word))
            g_string_append_printf(own, "%s%s", own->len ? " " : "", *word);
    }
    return g_string_free(own, false);
}

static void put_configs(Page *page, const char *before, const char *after)
{
    g_autofree char *gone = own_words(before, after);
    g_autofree char *come = own_words(after, before);
    bool replaced = *gone && *come;

    html_put(page, "<p>%.120s &rarr; %.120s</p>", replaced ? gone : before,
             replaced ? come : after);
}

static void put_name(const Forest *forest, const Entry *entry)
{
    Page *page = forest->view->page;
    const json_t *row = entry->row, *details = json_object_get(row, "details");
    const char *before = json_text(json_object_get(details, "legacy"), "config");
    const char *after = json_text(json_object_get(details, "candidate"), "config");

    html_put(page, "<td>");
    if (forest->shared_name)
        html_put(page, "<span hidden>%s </span>", forest->shared_name);
    part_link(page, entry->href,
              entry->label + (forest->shared_name ? strlen(forest->shared_name) + 1 : 0));
    put_tag(page, forest->view->several_targets, json_text(row, "target"));
    put_tag(page, forest->view->several_comparisons, part_comparison_tag(row));
    put_tag(page, json_flag(row, "search"), "search");
    put_tag(page, json_flag(row, "frozen"), "frozen");
    put_tag(page, json_flag(row, "suspected"), "suspected");
    put_tag(page, json_flag(row, "disturbed"), "disturbed");
    put_tag(page, rows_blocks(row), "blocks a pass");
    if (json_is_number(json_object_get(row, "tolerance_used")))
        html_put(page, " <small>%s of tolerance</small>", html_keep(page, label_tolerance(row)));
    put_tag(page, !entry->counts, "does not count");
    if (json_text(row, "message"))
        html_put(page, "<p>%s</p>", html_clip(page, json_text(row, "message"), LABEL_CHARS));
    else if (entry->verdict == VERDICT_REGRESSION && before && after && strcmp(before, after) != 0)
        put_configs(page, before, after);
    html_put(page, "</td>");
}

static void put_interval(const Forest *forest, const Entry *entry)
{
    Page *page = forest->view->page;
    const Scale *scale = &forest->scale;
    double threshold = threshold_of(forest->view, entry->row);
    double from = scale_at(scale, 1 / (1 + threshold));
    double low = json_number_or(entry->row, "low", NAN);

    html_put(page,
             "<td><svg aria-hidden=\"true\"><rect x=\"%.1f%%\" width=\"%.1f%%\" height=\"100%%\"/>",
             from, fmax(scale_at(scale, 1 + threshold) - from, 0.4));
    if (isfinite(low))
        html_put(page, "<line x1=\"%.1f%%\" x2=\"%.1f%%\" y1=\"50%%\" y2=\"50%%\"/>",
                 scale_at(scale, low),
                 scale_at(scale, json_number_or(entry->row, "high", INFINITY)));
    double at = scale_at(scale, entry->ratio);
    if (isfinite(entry->ratio) && (at == 0 || at == 100))
        html_put(page, at == 0 ? "<text x=\"2%%\" y=\"50%%\">&laquo;</text>"
                               : "<text x=\"98%%\" y=\"50%%\">&raquo;</text>");
    else if (isfinite(entry->ratio))
        html_put(page, "<circle cx=\"%.1f%%\" cy=\"50%%\" r=\"3.5\"/>", at);
    html_put(page, "</svg></td>");
}

static void put_row(const Forest *forest, const Entry *entry, bool more)
{
    Page *page = forest->view->page;
    const json_t *row = entry->row, *samples = json_object_get(row, "samples");
    const char *verdict = verdict_name(entry->verdict), *unit = json_text(row, "unit");
    bool calibration = json_flag(forest->view->report, "calibration");
    PageFigures figures = html_figures(page, row);

    html_put(page, "<tr class=\"%s k%u g%u%s\">", part_tone(verdict), entry->verdict, entry->group,
             more ? " more" : "");
    put_name(forest, entry);
    html_put(page, "<td class=\"pill\">%s</td>", part_words(page, verdict));
    put_interval(forest, entry);
    html_put(page, "<td>%s</td><td>%s</td><td>%s</td><td>%s</td><td>",
             calibration ? html_fraction(page, json_number_or(row, "resolves", NAN))
                         : html_change(page, entry->ratio),
             html_keep(page, label_interval(row)),
             calibration ? html_fraction(page, json_number_or(row, "noise", NAN)) : figures.legacy,
             calibration ? html_value(page, json_number_or(row, "candidate", NAN), unit)
                         : figures.candidate);
    if (samples)
        html_put(page, "%.0f, %.0f", json_number_or(samples, "legacy", 0),
                 json_number_or(samples, "candidate", 0));
    else if (json_object_get(row, "rounds"))
        html_put(page, "%.0f", json_number_or(row, "rounds", 0));
    html_put(page, "</td></tr>\n");
}

static void put_comparisons(const RunView *view)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    html_put(view->page, "<p class=\"note\">");
    for (guint i = 0; i < MIN(view->groups->len, MOST_GROUPS); i++) {
        const json_t *row = view->groups->pdata[i];
        if (!g_hash_table_add(seen, (char *)part_comparison_tag(row)))
            continue;
        put_tag(view->page, view->several_comparisons, part_comparison_tag(row));
        html_put(view->page, " %.200s. ",
                 view->several_targets || view->several_comparisons
                     ? part_comparison(view->report, row)
                     : run_view_group_title(view->page, view->report, row));
    }
    for (size_t i = 0; i < view->count; i++) {
        if (figures_higher_is_better(view->entries[i].row)) {
            html_put(view->page, REMARK_ON_RATES);
            break;
        }
    }
    html_put(view->page, "</p>");
}

static void put_means(const RunView *view)
{
    Page *page = view->page;
    const json_t *means = json_object_get(view->report, "means");

    for (size_t i = 0; i < MIN(json_array_size(means), MOST_MEANS); i++) {
        const json_t *mean = json_array_get(means, i);
        html_put(page, "<p><b>%.200s</b>", html_keep(page, mean_describe(mean)));
        if (view->groups->len > 1)
            html_put(page, " <span class=\"note\">%.200s</span>",
                     run_view_group_title(page, view->report, mean));
        html_put(page, "</p>\n");
    }
    part_left_out(page, MOST_MEANS, json_array_size(means), "mean", "The JSON report has all.");
}

void run_cases(const RunView *view)
{
    Page *page = view->page;

    if (view->count == 0)
        return;
    Scale open = forest_scale(view);
    Forest forest = {view, open, shared_name(view)};
    scale_close(&forest.scale);
    part_section(page, "forest", view->count > 1 ? "Cases, worst first" : "The case",
                 "Cost is the candidate's over the legacy's. A dot is the estimate, its line the "
                 "95% interval, and the band the threshold. The scale is stretched near zero; "
                 "\u00bb is off it.");
    put_means(view);
    if (view->count >= HISTOGRAM_FROM)
        put_histogram(view, open);
    put_tools(view);
    put_head(&forest);
    for (size_t i = 0; i < view->count; i++)
        put_row(&forest, &view->entries[i], i >= FIRST_ROWS);
    html_put(page, "</tbody></table><button id=\"more\" data-first=\"%d\" hidden></button>\n",
             FIRST_ROWS);
    put_comparisons(view);
    html_put(page, "</section>\n");
}
