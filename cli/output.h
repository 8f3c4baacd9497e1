/* --format and --fail-on: how results reach standard output, and the exit status. */
#pragma once

#include "core/render/document.h"
#include "system/options.h"

typedef struct {
    char *format_name, *fail_on_list; /* as typed */
    bool json;
    Format format;
    VerdictSet fail_on;
} Output;

void output_clear(Output *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Output, output_clear)

#define OUTPUT_OPTIONS(output)                                                                     \
    OPTION_TEXT("format", &(output).format_name, "FORMAT", "text (the default) or json")
#define OUTPUT_REPORT_OPTIONS(output)                                                              \
    OPTION_TEXT("format", &(output).format_name, "FORMAT",                                         \
                "text (the default), json, markdown or html"),                                     \
        OPTION_TEXT("fail-on", &(output).fail_on_list, "VERDICTS",                                 \
                    "What fails the run: a list, such as regression,removed,unproven; or none")

/* Reads what was typed. Only a report can be Markdown or HTML. */
bool output_configure(Output *output, bool for_report, GError **error);

ExitStatus output_report(const Output *output, const json_t *report);

/* The same with the run's logs, which only HTML shows. They may be NULL. */
ExitStatus output_run(const Output *output, const json_t *report, const json_t *logs);

/* Takes `object`, and adds its "version". */
void output_json(json_t *object);

/* Takes `document`. */
void output_document(Document *document);
