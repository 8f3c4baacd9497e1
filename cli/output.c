#include "cli/output.h"

#include <stdio.h>

#include "core/base/shape.h"
#include "core/page/pages.h"
#include "core/render/render.h"
#include "core/report/pass.h"
#include "core/report/report.h"

void output_clear(Output *output)
{
    g_free(output->format_name);
    g_free(output->fail_on_list);
}

bool output_configure(Output *output, bool for_report, GError **error)
{
    const char *const formats[] = {"text", "json", for_report ? "markdown" : NULL, "html", NULL};
    const char *name = output->format_name ? output->format_name : "text";

    if (!shape_check_word(name, formats, "format", error))
        return false;
    output->json = g_str_equal(name, "json");
    output->format = g_str_equal(name, "markdown") ? FORMAT_MARKDOWN
                     : g_str_equal(name, "html")   ? FORMAT_HTML
                                                   : FORMAT_TEXT;
    output->fail_on = VERDICT_DEFAULT_FAIL_ON;
    if (output->fail_on_list && !verdict_parse_set(output->fail_on_list, &output->fail_on, error)) {
        g_prefix_error(error, "--fail-on: ");
        return false;
    }
    return true;
}

ExitStatus output_report(const Output *output, const json_t *report)
{
    return output_run(output, report, NULL);
}

ExitStatus output_run(const Output *output, const json_t *report, const json_t *logs)
{
    g_autofree char *text = output->json ? json_to_pretty(report)
                            : output->format == FORMAT_HTML
                                ? page_run(&(Site){.standalone = true}, report, logs)
                                : render_report(report, output->format);

    printf("%s%s", text, output->json ? "\n" : "");
    ExitStatus status = report_exit_status(report, output->fail_on);
    g_autofree char *excused = status == EXIT_PASS ? pass_describe_faults(report) : NULL;
    if (excused && (output->fail_on_list || json_object_get(report, "fail_on"))) {
        fflush(stdout);
        fprintf(stderr, "benchfarm: %s lets this pass despite %s\n",
                output->fail_on_list ? "--fail-on" : "the job's \"fail_on\"", excused);
    }
    return status;
}

void output_json(json_t *object)
{
    g_autoptr(json_t) versioned = json_pack("{si}", "version", REPORT_VERSION);

    json_object_update_new(versioned, object);
    g_autofree char *text = json_to_pretty(versioned);
    puts(text);
}

void output_document(Document *document)
{
    g_autofree char *text = document_finish(document);
    fputs(text, stdout);
}
