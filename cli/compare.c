/* `benchfarm compare` and `calibrate`: the agent's runner and the coordinator's verdicts, in one
 * process. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/local.h"
#include "cli/output.h"
#include "core/report/report.h"

/* The same three documents that a farm serves for a run. */
static bool save(const char *dir, json_t *report, const Local *local, GError **error)
{
    g_autoptr(json_t) files = json_pack("{sO s{sO} s{sO}}", "report.json", report, "rounds.json",
                                        "tasks", local->tasks, "logs.json", "logs", local->logs);
    const char *name;
    json_t *content;

    json_object_foreach (files, name, content) {
        g_autofree char *path = g_build_filename(dir, name, NULL);
        if (!files_write_json(path, content, error))
            return false;
    }
    return true;
}

static ExitStatus compare(Request *request, Local *local, const Output *output,
                          const char *save_dir, const Stop *stop, GError **error)
{
    g_autofree char *traces = save_dir ? g_build_filename(save_dir, "traces", NULL) : NULL;

    local->trace_dir = traces;
    local->shows_notes = local->keeps_interrupted = true;
    if (!local_run(local, request, stop, error))
        return EXIT_UNMEASURED;

    g_autofree char *suffix = random_hex(4);
    g_autofree char *id = g_strconcat("local-", suffix, NULL);
    g_autoptr(json_t) report = report_build(id, local->run, local->tasks);
    ExitStatus status = output_run(output, report, local->logs);
    return !save_dir || save(save_dir, report, local, error) ? status : EXIT_UNMEASURED;
}

static ExitStatus parse_and_compare(const Subcommand *self, int argc, char **argv, bool calibrate,
                                    const Stop *stop, GError **error)
{
    g_auto(Request) request = {0};
    g_auto(Output) output = {0};
    g_auto(Local) local = {0};
    g_autofree char *save_dir = NULL;
    const GOptionEntry entries[] = {
        REQUEST_OPTIONS(request, "DIR"),
        OUTPUT_REPORT_OPTIONS(output),
        OPTION_TEXT("save", &save_dir, "DIR",
                    "Also write the report, every slice, the logs and traces there"),
        LOCAL_OPTIONS(local),
        {0},
    };
    g_auto(GStrv) refs = options_parse(self, entries, argc, argv, 0, calibrate ? 1 : 2, error);

    if (!refs || !output_configure(&output, true, error) || !request_load(&request, error))
        return EXIT_USAGE;
    const char *same[SIDES] = {refs[0], refs[0]};
    if (calibrate)
        json_object_set_new(request.spec, "calibrate", json_true());
    if (!(calibrate ? request_snapshot(&request, same, error)
                    : request_snapshot_typed(&request, refs, error)) ||
        (save_dir && !files_make_dir(save_dir, error)))
        return EXIT_USAGE;
    return compare(&request, &local, &output, save_dir, stop, error);
}

static ExitStatus run_here(const Subcommand *self, int argc, char **argv, bool calibrate,
                           GError **error)
{
    const Stop *stop = stop_on_signals();
    ExitStatus status = parse_and_compare(self, argc, argv, calibrate, stop, error);

    fflush(stdout); /* a signal would not */
    stop_reraise(stop);
    return status;
}

ExitStatus compare_command(const Subcommand *self, int argc, char **argv, GError **error)
{
    return run_here(self, argc, argv, false, error);
}

ExitStatus calibrate_command(const Subcommand *self, int argc, char **argv, GError **error)
{
    return run_here(self, argc, argv, true, error);
}
