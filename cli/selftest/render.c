#include "cli/selftest/selftest.h"

#include <math.h>

#include "core/base/unit.h"
#include "core/render/figures.h"
#include "core/report/label.h"
#include "core/report/roofline.h"

enum { MAX_CASES = 16 };

static void render_checks(Document *document, const json_t *checks)
{
    document_begin_table(document, "lll");
    document_cells(document, (const char *[]){"check", "status", "finding", NULL});
    json_each (check, checks)
        document_cells(document,
                       (const char *[]){json_text(check, "name"), json_text(check, "status"),
                                        json_text_or(check, "summary", ""), NULL});
    document_end_table(document);

    /* One failed build stops several checks. */
    const char *previous = NULL;
    json_each (check, checks) {
        const char *log = json_text(check, "log");
        if (!log || g_strcmp0(log, previous) == 0)
            continue;
        document_heading(document, "The end of the log of %s", json_text(check, "name"));
        document_code(document, log);
        previous = log;
    }
}

static void rate_cell(Document *document, double rate, bool bytes)
{
    g_autofree char *text = rate >= 1e12 ? unit_format(rate / 1e12, bytes ? "TB/s" : "Top/s")
                                         : unit_format(rate / 1e9, bytes ? "GB/s" : "Gop/s");
    document_cell(document, "%s", text);
}

static void render_peak(Document *document, const json_t *report, const char *name, bool bytes)
{
    const json_t *peaks = json_object_get(report, "peaks");
    double measured = roofline_peak(peaks, name);
    double stated = roofline_peak(json_object_get(report, "datasheet"), name);
    g_autofree char *share = unit_format_fraction(measured / stated);

    if (isnan(measured) && isnan(stated))
        return;
    document_cell(document, "%s", name);
    rate_cell(document, measured, bytes);
    rate_cell(document, stated, bytes);
    document_cells(
        document,
        (const char *[]){share, json_text_or(json_object_get(peaks, "shapes"), name, ""), NULL});
}

static void render_peaks(Document *document, const json_t *report)
{
    static const char *const memory[] = {"read", "write", "copy"};
    static const char *const types[] = {"f32",        "f64",         "tf32_matrix",
                                        "f16_matrix", "bf16_matrix", "s8_matrix"};
    const json_t *device = json_object_get(report, "device");
    g_autofree char *launch =
        unit_format(json_number_or(json_object_get(report, "peaks"), "launch_s", NAN), "s");

    document_heading(document, "Peaks%s",
                     json_text_is(device, "backend", "host") ? " of one CPU thread"
                     : json_text_is(device, "kind", "gpu")   ? ""
                                                             : " of the CPU, through OpenCL");
    document_begin_table(document, "lrrrl");
    document_cells(document,
                   (const char *[]){"peak", "measured", "datasheet", "share", "kernel", NULL});
    for (size_t i = 0; i < G_N_ELEMENTS(memory); i++)
        render_peak(document, report, memory[i], true);
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        render_peak(document, report, types[i], false);
    document_cells(document, (const char *[]){"launch", launch, "-", "-", "empty", NULL});
    document_end_table(document);
}

static void render_cases(Document *document, const json_t *check)
{
    const json_t *cases = json_object_get(check, "cases");
    bool noise = json_text_is(check, "name", "noise");

    document_heading(document, "%s, %s", json_text(check, "name"),
                     noise ? "on identical code" : "in one round");
    document_begin_table(document, "lrrl");
    document_cells(document, (const char *[]){"case", "legacy", "candidate",
                                              noise ? "95% interval" : "candidate's config", NULL});
    for (size_t i = 0; i < MIN(json_array_size(cases), MAX_CASES); i++) {
        const json_t *row = json_array_get(cases, i);
        g_auto(Figures) figures = figures_format(row);
        g_autofree char *interval = label_interval(row);

        document_cells(document,
                       (const char *[]){json_text(row, "name"), figures.text[LEGACY],
                                        figures.text[CANDIDATE],
                                        noise ? interval : json_text_or(row, "config", ""), NULL});
    }
    document_end_table(document);
    if (json_array_size(cases) > MAX_CASES)
        document_paragraph(document, "--format json lists %zu more.",
                           json_array_size(cases) - MAX_CASES);
}

static void render_telemetry(Document *document, const json_t *telemetry)
{
    g_autofree char *throttle = json_join(json_object_get(telemetry, "throttle"), ", ");
    const char *name;
    json_t *spread;

    if (!json_is_object(telemetry)) {
        document_cells(document, (const char *[]){"telemetry", "none", NULL});
        return;
    }
    json_object_foreach ((json_t *)telemetry, name, spread) {
        if (!json_is_object(spread))
            continue;
        document_cell(document, "%s", name);
        document_cell(document, "%.0f to %.0f", json_number_or(spread, "min", NAN),
                      json_number_or(spread, "max", NAN));
    }
    document_cells(document,
                   (const char *[]){"throttled by", *throttle ? throttle : "nothing", NULL});
    document_cell(document, "other processes");
    document_cell(document, "%d", (int)json_integer_or(telemetry, "others", 0));
}

static void render_machine(Document *document, const json_t *report)
{
    const json_t *device = json_object_get(report, "device");
    const json_t *system = json_object_get(report, "system");

    document_heading(document, "Machine");
    document_begin_table(document, "ll");
    document_cell(document, "benchfarm");
    document_cell(document, "%s, source %s, at %s", json_text(report, "release"),
                  json_text(report, "source"), json_text(report, "started_at"));
    document_cell(document, "device");
    document_cell(document, "%s, %.0f GiB", json_text(device, "name"),
                  json_number_or(device, "memory_bytes", 0) / (1 << 30));
    for (const char *const *key = (const char *[]){"arch", "tier", "backend", "driver", NULL}; *key;
         key++)
        document_cells(document, (const char *[]){*key, json_text_or(device, *key, "-"), NULL});
    document_cell(document, "system");
    document_cell(document, "%s, Linux %s, %s", json_text_or(system, "name", "unknown"),
                  json_text(system, "kernel"), json_text(system, "machine"));
    json_each (tool, json_object_get(report, "toolchain"))
        document_cells(document, (const char *[]){tool_index ? "" : "toolchain",
                                                  json_string_value(tool), NULL});
    render_telemetry(document, json_object_get(report, "telemetry"));
    document_end_table(document);
}

Document *selftest_render(const json_t *report, Format format)
{
    const json_t *device = json_object_get(report, "device");
    const json_t *checks = json_object_get(report, "checks");
    g_autofree char *headline = g_strdup_printf(
        "the self-test of %s has %s.", json_text(device, "name"), json_text(report, "headline"));
    Document *document = document_new(format);

    document_title(document, json_text(report, "verdict"), headline);
    json_each (warning, json_object_get(report, "warnings"))
        document_paragraph(document, "Warning: %s", json_string_value(warning));
    render_checks(document, checks);
    if (json_is_object(json_object_get(report, "peaks")))
        render_peaks(document, report);
    json_each (check, checks) {
        if (json_object_get(check, "cases"))
            render_cases(document, check);
    }
    render_machine(document, report);
    return document;
}
