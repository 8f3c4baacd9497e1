#include "cli/trial.h"

#include <math.h>

#include "core/base/text.h"
#include "core/base/unit.h"
#include "core/report/forecast.h"
#include "core/report/label.h"

enum { LOG_LINES = 20, MAX_ROWS = 200 };

json_t *trial_run(Request *request, const char *cache, const Stop *stop, GError **error)
{
    static const char *const working_tree[SIDES] = {NULL, NULL};
    g_auto(Local) local = {.cache = g_strdup(cache), .trial = true};

    if (!request_snapshot(request, working_tree, error) || !local_run(&local, request, stop, error))
        return NULL;
    return forecast_from_trial(local.run, local.tasks);
}

bool trial_check(const json_t *forecast, GError **error)
{
    const json_t *failure = json_object_get(forecast, "failure");
    g_autofree char *log = text_last_lines(json_text_or(failure, "log", ""), LOG_LINES);
    const char *name = json_text_is(failure, "name", json_text(forecast, "job"))
                           ? NULL
                           : json_text(failure, "name");

    return !failure || bf_fail(error, BF_ERROR_BENCHMARK,
                               "in a trial on a clean copy of the working tree, %s%s%s%s%s",
                               json_text_or(failure, "message", ""), name ? ", for the case " : "",
                               name ? name : "", *log ? ". The log ends:\n" : "", log);
}

void trial_render(Document *document, const json_t *forecast)
{
    const json_t *cases = json_object_get(forecast, "cases");
    bool tried = json_flag(forecast, "tried");

    json_each (warning, json_object_get(forecast, "warnings"))
        document_paragraph(document, "Warning: %s", json_string_value(warning));
    document_begin_table(document, tried ? "llr" : "l");
    document_cells(document, (const char *[]){"case", tried ? "target" : NULL, "value", NULL});
    for (size_t i = 0; i < MIN(json_array_size(cases), MAX_ROWS); i++) {
        const json_t *row = json_array_get(cases, i);
        g_autofree char *label = label_case(row);
        g_autofree char *value =
            unit_format(json_number_or(row, "value", NAN), json_text_or(row, "unit", ""));

        document_cells(document,
                       (const char *[]){label, tried ? json_text_or(row, "target", "any") : NULL,
                                        value, NULL});
    }
    document_end_table(document);
    if (json_array_size(cases) > MAX_ROWS)
        document_paragraph(document, "--format json lists %zu more.",
                           json_array_size(cases) - MAX_ROWS);
    if (tried)
        document_paragraph(document, "A round took %.3g s, so to flag a change takes about %.0f s.",
                           json_number_or(forecast, "round_s", 0),
                           ceil(json_number_or(forecast, "needed_s", 0)));
}
