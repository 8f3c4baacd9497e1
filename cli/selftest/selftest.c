/* `benchfarm selftest`: chooses the device and the checks, and sums them up. */
#include "cli/selftest/selftest.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "agent/build/toolchain.h"
#include "agent/devices/inventory.h"
#include "agent/devices/monitor.h"
#include "agent/sandbox/environment.h"
#include "agent/task/device_lock.h"
#include "cli/commands.h"
#include "cli/local.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "core/base/shape.h"
#include "core/base/text.h"
#include "core/protocol/device.h"
#include "core/report/roofline.h"

static const char *const statuses[] = {"passed", "skipped", "unmeasured", "failed"};

static const struct {
    const char *name;
    Check *run;
} device_checks[] = {{"peaks", selftest_peaks},
                     {"timer", selftest_timer},
                     {"flush", selftest_flush},
                     {"hold", selftest_hold}};

bool selftest_conclude(json_t *check, CheckStatus status, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_auto(GStrv) parts = g_strsplit(g_strchomp(text), "\n", 2);
    json_put_text(check, "status", statuses[status]);
    json_put_text(check, "summary", parts[0]);
    if (parts[0] && parts[1])
        json_put_text(check, "log", parts[1]);
    return true;
}

void selftest_note(json_t *check, const char *name, double number)
{
    json_put_number(json_member(check, "numbers", json_object), name, number);
}

static bool is_wanted(GStrv only, const char *name)
{
    return !only || g_strv_contains((const char *const *)only, name);
}

/* `obstacle` is why the check cannot be made, or NULL. */
static void run_check(Selftest *test, const char *name, Check *run, const GError *obstacle)
{
    g_autoptr(GError) why = NULL;
    double started_s = clock_now_s();

    if (stop_requested(test->task.stop))
        return;
    json_t *check = json_pack("{ss}", "name", name);
    json_array_append_new(json_object_get(test->report, "checks"), check);
    progress_show("checking %s", name);
    if (obstacle || !run(test, check, &why))
        selftest_conclude(check, CHECK_UNMEASURED, "%s", (obstacle ? obstacle : why)->message);
    json_put_number(check, "seconds", clock_now_s() - started_s);
}

/* Other processes are only counted, since their names are not ours to pass on. */
static void note_telemetry(Selftest *test, Monitor *monitor)
{
    json_t *telemetry = monitor_take(monitor);

    if (monitor_trouble(monitor))
        json_array_append_new(json_object_get(test->report, "warnings"),
                              json_sprintf("telemetry failed: %s", monitor_trouble(monitor)));
    if (!telemetry)
        return;
    json_put_integer(telemetry, "others",
                     (gint64)json_array_size(json_object_get(telemetry, "others")));
    json_object_del(telemetry, "side_mhz");
    json_object_set_new(test->report, "telemetry", telemetry);
}

static void check_device(Selftest *test, GStrv only, const GError *obstacle)
{
    g_autoptr(GError) why = NULL;
    g_autoptr(GPtrArray) lease = obstacle ? NULL : device_lock_take(&test->task, &why);
    g_autoptr(Monitor) monitor = lease ? monitor_start(test->task.devices, test->task.stop) : NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(device_checks); i++) {
        if (is_wanted(only, device_checks[i].name))
            run_check(test, device_checks[i].name, device_checks[i].run, obstacle ? obstacle : why);
    }
    if (test->worker)
        peaks_worker_rest(test->worker);
    note_telemetry(test, monitor);
}

static void run_checks(Selftest *test, GStrv only, json_t *workloads)
{
    g_autoptr(GError) unbuilt = NULL;
    bool needs_worker = is_wanted(only, "noise");
    const char *name;
    json_t *job;

    for (size_t i = 0; i < G_N_ELEMENTS(device_checks); i++)
        needs_worker |= is_wanted(only, device_checks[i].name);
    g_autoptr(PeaksWorker) worker = needs_worker ? peaks_worker_new(&test->task, &unbuilt) : NULL;
    test->worker = worker;
    if (needs_worker)
        check_device(test, only, unbuilt);
    if (is_wanted(only, "noise"))
        run_check(test, "noise", selftest_noise, unbuilt);
    test->worker = NULL;
    json_object_foreach (workloads, name, job) {
        if (is_wanted(only, name))
            run_check(test, name, selftest_workload, NULL);
    }
    progress_clear();
}

static ExitStatus sum_up(json_t *report)
{
    int counts[G_N_ELEMENTS(statuses)] = {0};
    g_autoptr(GString) headline = g_string_new(NULL);

    for (int status = CHECK_FAILED; status >= CHECK_PASSED; status--) {
        json_each (check, json_object_get(report, "checks"))
            counts[status] += json_text_is(check, "status", statuses[status]);
        if (counts[status])
            g_string_append_printf(headline, "%s%d %s", headline->len ? ", " : "", counts[status],
                                   statuses[status]);
    }
    CheckStatus worst = counts[CHECK_FAILED]                                ? CHECK_FAILED
                        : counts[CHECK_UNMEASURED] || !counts[CHECK_PASSED] ? CHECK_UNMEASURED
                                                                            : CHECK_PASSED;
    json_put_text(report, "verdict", statuses[worst]);
    json_put_text(report, "headline", headline->str);
    return worst == CHECK_FAILED ? EXIT_WORSE : worst == CHECK_PASSED ? EXIT_PASS : EXIT_UNMEASURED;
}

static json_t *begin_report(const Selftest *test, const json_t *inventory)
{
    static const char *const shown[] = {"name", "vendor",  "kind",   "arch",
                                        "tier", "backend", "driver", "memory_bytes"};
    const Job job = {0};
    g_auto(GStrv) env = environment_for_job(test->task.env, &job, job.variants, test->task.devices);
    g_autofree char *tools = toolchain_describe(env, NULL, test->task.stop, NULL);
    g_auto(GStrv) lines = g_strsplit(tools ? tools : "", "\n", -1);
    g_autofree char *system = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
    g_autofree char *source = peaks_worker_digest();
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *started_at = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    json_t *device = json_object();
    struct utsname names;

    uname(&names);
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
        json_object_set(device, shown[i], json_object_get(test->device, shown[i]));
    return json_pack("{sn sn ss ss% ss s{ss? ss ss} so so sn sn so? s[] so}", "verdict", "headline",
                     "release", BENCHFARM_VERSION, "source", source, (size_t)12, "started_at",
                     started_at, "system", "name", system, "kernel", names.release, "machine",
                     names.machine, "device", device, "toolchain",
                     json_from_strv((const char *const *)lines), "telemetry", "peaks", "datasheet",
                     roofline_datasheet(test->device), "checks", "warnings",
                     json_deep_copy(json_object_get(inventory, "warnings")));
}

/* Of several devices that fit, the one with the most memory is taken for the best. */
static json_t *choose_device(const json_t *inventory, const char *target, GError **error)
{
    const json_t *all = json_object_get(inventory, "devices");
    g_autoptr(json_t) first = devices_choose(all, target, 1, NULL, 0);
    json_t *best = json_array_get(first, 0);
    g_autofree char *need = devices_describe_need(target, 1);

    json_each (device, all) {
        g_autoptr(json_t) alone = json_pack("[O]", device);
        g_autoptr(json_t) fits = devices_choose(alone, target, 1, NULL, 0);
        if (fits && device_is_gpu(device) &&
            json_number_or(device, "memory_bytes", 0) > json_number_or(best, "memory_bytes", 0))
            best = device;
    }
    if (best)
        return best;
    json_each (warning, json_object_get(inventory, "warnings"))
        progress_note("warning: %s", json_string_value(warning));
    return bf_fail_null(error, BF_ERROR_SYSTEM,
                        "this machine has no %s; `benchfarm devices` lists what it has, and "
                        "BENCHFARM_OPENCL=1 adds OpenCL devices such as PoCL's",
                        need);
}

static bool check_names(GStrv only, json_t *workloads, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const char *name;
    json_t *job;

    for (size_t i = 0; i < G_N_ELEMENTS(device_checks); i++)
        g_strv_builder_add(builder, device_checks[i].name);
    g_strv_builder_add(builder, "noise");
    json_object_foreach (workloads, name, job)
        g_strv_builder_add(builder, name);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    for (; only && *only; only++) {
        if (!shape_check_word(*only, (const char *const *)names, "check", error))
            return false;
    }
    return true;
}

static void on_progress(G_GNUC_UNUSED void *context, const char *text)
{
    progress_show("%s", text);
}

static ExitStatus selftest(const char *target, GStrv only, const char *cache, const Output *output,
                           const Stop *stop, GError **error)
{
    g_autofree char *root = files_install_root();
    /* In a bundle, share/ only has links to them. */
    g_autofree char *link = g_build_filename(root, "share", "jobs", NULL);
    g_autofree char *jobs = realpath(link, NULL);
    g_autofree char *share = g_path_get_dirname(jobs ? jobs : link);
    g_autoptr(json_t) workloads = selftest_workloads(share, error);

    if (!workloads || !check_names(only, workloads, error))
        return EXIT_USAGE;
    g_autoptr(json_t) inventory = inventory_take();
    json_t *device = choose_device(inventory, target, error);
    g_autofree char *cache_dir = device ? local_cache_dir(cache, error) : NULL;
    if (!cache_dir)
        return EXIT_UNMEASURED;

    g_autoptr(json_t) devices = json_pack("[O]", device);
    g_auto(GStrv) env = environment_inherited();
    Selftest test = {.task = {.devices = devices,
                              .cache_dir = cache_dir,
                              .env = env,
                              .stop = stop,
                              .on_progress = on_progress},
                     .device = device,
                     .share = share};
    g_autoptr(json_t) report = begin_report(&test, inventory);
    test.report = report;
    run_checks(&test, only, workloads);
    if (!stop_check(stop, error))
        return EXIT_UNMEASURED;

    ExitStatus status = sum_up(report);
    selftest_redact(&test);
    if (output->json)
        output_json(json_incref(report));
    else
        output_document(selftest_render(report, output->format));
    return status;
}

ExitStatus selftest_command(const Subcommand *self, int argc, char **argv, GError **error)
{
    g_auto(Output) output = {0};
    g_auto(Local) local = {0};
    g_autofree char *target = NULL;
    g_auto(GStrv) only = NULL;
    const GOptionEntry entries[] = {
        OPTION_TEXT("target", &target, "LABEL",
                    "The device (default: the largest GPU, or the CPU)"),
        OPTION_LIST("check", &only, "NAME",
                    "Only peaks, timer, flush, hold, noise or a workload (repeatable)"),
        OPTION_TEXT("format", &output.format_name, "FORMAT",
                    "text (the default), json, markdown or html"),
        LOCAL_OPTIONS(local),
        {0},
    };
    g_auto(GStrv) arguments = options_parse(self, entries, argc, argv, 0, 0, error);

    if (!arguments || !output_configure(&output, true, error))
        return EXIT_USAGE;
    const Stop *stop = stop_on_signals();
    ExitStatus status = selftest(target, only, local.cache, &output, stop, error);
    stop_reraise(stop);
    return status;
}
