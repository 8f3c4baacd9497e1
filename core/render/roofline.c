#include "core/render/roofline.h"

#include <math.h>

#include "core/base/side.h"
#include "core/base/unit.h"
#include "core/render/figures.h"
#include "core/report/label.h"
#include "core/report/roofline.h"

enum { MAX_ROWS = 16, RATE_DIGITS = 3 };

static void rate_cell(Document *document, double per_s, int digits, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    size_t prefix = 0;

    for (; per_s >= 999.5 && prefix + 1 < G_N_ELEMENTS(prefixes); prefix++)
        per_s /= 1000;
    if (isnan(per_s))
        document_cell(document, "-");
    else
        document_cell(document, "%.*g %s%s", digits, per_s, prefixes[prefix], unit);
}

static void share_cell(Document *document, double fraction)
{
    if (isnan(fraction))
        document_cell(document, "-");
    else
        document_cell(document, "%.1f%%", fraction * 100);
}

static void render_peak(Document *document, const json_t *peaks, const json_t *datasheet,
                        const char *resource, const char *unit)
{
    double measured = roofline_peak(peaks, resource), stated = roofline_peak(datasheet, resource);

    if (isnan(measured))
        return;
    int digits = figures_digits(measured, stated, RATE_DIGITS);
    document_cell(document, "%s", resource);
    rate_cell(document, measured, digits, unit);
    if (datasheet) {
        rate_cell(document, stated, digits, unit);
        share_cell(document, measured / stated);
    }
}

void render_peaks(Document *document, const json_t *peaks, const json_t *datasheet)
{
    static const char *const transfers[] = {"read", "write", "copy"};
    g_autofree char *launch = unit_format(roofline_peak(peaks, "launch_s"), "s");
    const char *type;
    json_t *rate;

    document_begin_table(document, datasheet ? "lrrr" : "lr");
    document_cells(document, (const char *[]){"peak", "measured", datasheet ? "datasheet" : NULL,
                                              "of that", NULL});
    for (size_t i = 0; i < G_N_ELEMENTS(transfers); i++)
        render_peak(document, peaks, datasheet, transfers[i], "B/s");
    json_object_foreach (json_object_get(peaks, "operations"), type, rate)
        render_peak(document, peaks, datasheet, type, "op/s");
    document_cells(document, (const char *[]){"launch", launch, datasheet ? "-" : NULL, "-", NULL});
    document_end_table(document);
}

static void side_rate_cell(Document *document, const json_t *row, Side side, const char *key,
                           const char *unit)
{
    double rates[SIDES] = {figures_roofline(row, LEGACY, key),
                           figures_roofline(row, CANDIDATE, key)};

    rate_cell(document, rates[side], figures_digits(rates[LEGACY], rates[CANDIDATE], RATE_DIGITS),
              unit);
}

static void render_row(Document *document, const json_t *row)
{
    g_autofree char *label = label_case(row);
    bool named = false;

    for (Side side = LEGACY; side <= CANDIDATE; side++) {
        const json_t *place = json_object_get(json_object_get(row, "roofline"), side_name(side));
        if (!json_is_object(place))
            continue;
        document_cells(document, (const char *[]){named ? "" : label, side_name(side), NULL});
        side_rate_cell(document, row, side, "bytes_per_s", "B/s");
        side_rate_cell(document, row, side, "operations_per_s", "op/s");
        document_cell(document, "%s", json_text_or(place, "bound", "-"));
        share_cell(document, figures_roofline(row, side, "fraction"));
        named = true;
    }
}

/* The cases that the job names come before those that a search chose. */
static int named_first(const void *a, const void *b)
{
    return json_flag(*(json_t *const *)a, "search") - json_flag(*(json_t *const *)b, "search");
}

/* Those of the last comparison. Where there are several, it has both variants of the candidate. */
static GPtrArray *rows_to_show(const json_t *report, const json_t *task)
{
    GPtrArray *rows = g_ptr_array_new();

    json_each (row, json_object_get(report, "cases")) {
        if (!json_object_get(row, "roofline") ||
            g_strcmp0(json_text(row, "target"), json_text(task, "target")) != 0)
            continue;
        if (rows->len && !json_text_is(row, "comparison", json_text(rows->pdata[0], "comparison")))
            g_ptr_array_set_size(rows, 0);
        g_ptr_array_add(rows, row);
    }
    g_ptr_array_sort(rows, named_first);
    return rows;
}

/* One of a target's shards speaks for all: the first that has peaks, or else the first. */
static bool speaks_for_target(const json_t *tasks, const json_t *task)
{
    json_each (other, tasks) {
        if (json_object_get(other, "peaks") &&
            g_strcmp0(json_text(other, "target"), json_text(task, "target")) == 0)
            return other == task;
    }
    return json_integer_or(task, "shard", 0) == 0;
}

void render_roofline(Document *document, const json_t *report)
{
    json_each (task, json_object_get(report, "tasks")) {
        g_autoptr(GPtrArray) rows = rows_to_show(report, task);
        const json_t *peaks = json_object_get(task, "peaks");

        if (rows->len == 0 || !speaks_for_target(json_object_get(report, "tasks"), task))
            continue;
        g_autofree char *place = label_place(rows->pdata[0]);
        document_heading(document, "Roofline on %s [%s]", place,
                         json_text_or(rows->pdata[0], "comparison", ""));
        document_begin_table(document, "llrrlr");
        document_cells(document, (const char *[]){"case", "side", "memory", "operations",
                                                  "bound by", "of peak", NULL});
        for (guint i = 0; i < MIN(rows->len, MAX_ROWS); i++)
            render_row(document, rows->pdata[i]);
        document_end_table(document);
        if (rows->len > MAX_ROWS)
            document_paragraph(document, "The JSON report has %u more.", rows->len - MAX_ROWS);
        if (peaks)
            render_peaks(document, peaks, json_object_get(task, "datasheet"));
    }
}
