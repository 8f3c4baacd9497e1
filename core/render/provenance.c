#include "core/render/provenance.h"

#include "core/base/side.h"

static void fact(Document *document, const char *name, const char *value)
{
    if (value && *value)
        document_cells(document, (const char *[]){name, value, NULL});
}

static void render_telemetry(Document *document, const json_t *telemetry)
{
    static const char *const gauges[][2] = {
        {"sm_mhz", "MHz"}, {"power_w", "W"}, {"temperature_c", "C"}};
    g_autofree char *throttle = json_join(json_object_get(telemetry, "throttle"), ", ");
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(gauges); i++) {
        const json_t *spread = json_object_get(telemetry, gauges[i][0]);
        if (spread)
            g_string_append_printf(text, "%s%.0f to %.0f %s", text->len ? ", " : "",
                                   json_number_or(spread, "min", 0),
                                   json_number_or(spread, "max", 0), gauges[i][1]);
    }
    fact(document, "telemetry", text->str);
    fact(document, "throttled by", throttle);
}

static void render_task_facts(Document *document, const json_t *task)
{
    json_each (device, json_object_get(task, "devices")) {
        const char *driver = json_text(device, "driver");
        document_cell(document, "device");
        document_cell(document, "%s (%s, %s%s%s) on %s", json_text_or(device, "name", ""),
                      json_text_is(device, "kind", "gpu") ? "GPU" : "CPU",
                      json_text_or(device, "arch", "?"), driver ? ", driver " : "",
                      driver ? driver : "", json_text_or(task, "host", "?"));
    }
    render_telemetry(document, json_object_get(task, "telemetry"));
    /* A target's shards have the same source, and one of them stands for all. */
    const json_t *builds =
        json_integer_or(task, "shard", 0) ? NULL : json_object_get(task, "builds");
    const json_t *first_build = json_array_get(builds, 0);
    g_auto(GStrv) tools = g_strsplit(json_text_or(first_build, "toolchain", ""), "\n", -1);
    for (char **tool = tools; *tool; tool++)
        fact(document, tool == tools ? "toolchain" : "", *tool);
    json_each (build, builds) {
        document_cell(document, "build");
        document_cell(document, "%.12s, %s%s%s%s", json_text_or(build, "digest", ""),
                      json_text_or(build, "side", ""), json_flag(build, "cached") ? ", cached" : "",
                      json_text(build, "host") ? ", on " : "", json_text_or(build, "host", ""));
    }
    if (json_object_get(task, "measure_s")) {
        document_cell(document, "measured");
        document_cell(document, "%d rounds in %.1f s", (int)json_integer_or(task, "rounds", 0),
                      json_number_or(task, "measure_s", 0));
    }
}

static void render_run(Document *document, const json_t *report)
{
    fact(document, "run", json_text_or(report, "run", "?"));
    document_cell(document, "job");
    document_cell(document, "%s, threshold %g%%", json_text_or(report, "job", ""),
                  json_number_or(report, "threshold", 0) * 100);
    for (Side side = LEGACY; side <= CANDIDATE; side++) {
        const json_t *revision = json_object_get(report, side_name(side));
        document_cell(document, "%s", side_name(side));
        document_cell(document, "%.12s %s%s", json_text_or(revision, "commit", ""),
                      json_text_or(revision, "subject", ""),
                      json_flag(revision, "dirty") ? ", with uncommitted changes" : "");
    }
    json_each (task, json_object_get(report, "tasks"))
        render_task_facts(document, task);
}

static void render_files(Document *document, const json_t *report)
{
    for (Side side = LEGACY; side <= CANDIDATE; side++) {
        const json_t *file = json_object_get(report, side_name(side));
        document_cell(document, "%s", side_name(side));
        document_cell(document, "%s (%s)", json_text_or(file, "file", ""),
                      json_text_or(file, "format", ""));
    }
    document_cell(document, "threshold");
    document_cell(document, "%g%%; without a spread, %g%%",
                  json_number_or(report, "threshold", 0) * 100,
                  json_number_or(report, "coarse_threshold", 0) * 100);
}

void render_provenance(Document *document, const json_t *report)
{
    document_heading(document, "Provenance");
    document_begin_table(document, "ll");
    if (json_flag(report, "unpaired"))
        render_files(document, report);
    else
        render_run(document, report);
    document_end_table(document);
}
