#include "agent/peaks/peaks_measure.h"

#include <math.h>
#include <string.h>

#include "agent/devices/monitor.h"
#include "agent/peaks/peaks_worker.h"
#include "core/measure/telemetry.h"
#include "core/protocol/device.h"

enum { MIN_SLICES = 3, MAX_SLICES = 5, SAMPLES = 3, LAUNCH_SAMPLES = 50, DEADLINE_S = 300 };

/* Some GPUs are fastest after a rest, and others only while they are kept busy. */
#define GPU_REST_US 30000

/* A best time counts as steady if a second slice comes this near. */
#define GPU_STEADY 1.05
#define CPU_STEADY 1.15

typedef struct {
    const Task *task;
    PeaksWorker *worker;
    bool gpu;
    json_t *best; /* by peak: {"shape", "rate", "steady"} */
    json_t *problems;
} Survey;

static bool is_memory(const char *peak)
{
    return g_strv_contains((const char *[]){"read", "write", "copy", NULL}, peak);
}

/* The launch floor is entered as launches a second, so that more is better for every peak. */
static bool measure_shape(Survey *survey, const char *name, GError **error)
{
    g_autofree char *peak = g_strndup(name, strcspn(name, "/"));
    bool floor = g_str_equal(peak, "launch"), flush = is_memory(peak) && !survey->gpu;
    g_autoptr(Line) opened = peaks_worker_open(survey->worker, name, flush, error);
    double best_s = INFINITY, second_s = INFINITY;
    bool steady = false;

    if (!opened)
        return false;
    for (int i = 0; i < MAX_SLICES && (i < MIN_SLICES || !steady); i++) {
        if (survey->gpu && i % 2 == 1)
            g_usleep(GPU_REST_US);
        double seconds = peaks_worker_slice(survey->worker,
                                            floor   ? LAUNCH_SAMPLES
                                            : flush ? 1
                                                    : SAMPLES,
                                            1, NULL, error);
        if (isnan(seconds))
            return false;
        second_s = fmin(second_s, fmax(best_s, seconds));
        best_s = fmin(best_s, seconds);
        steady = second_s <= best_s * (survey->gpu ? GPU_STEADY : CPU_STEADY) +
                                 peaks_worker_tick_s(survey->worker);
    }
    double amount = floor ? 1
                    : is_memory(peak)
                        ? line_number(opened, "bytes_read") + line_number(opened, "bytes_written")
                        : line_number(opened, "operations");
    if (amount / best_s > json_number_or(json_object_get(survey->best, peak), "rate", 0))
        json_object_set_new(survey->best, peak,
                            json_pack("{ss sf sb}", "shape", name + strlen(peak) + 1, "rate",
                                      amount / best_s, "steady", steady));
    return true;
}

static bool measure_shapes(Survey *survey, GError **error)
{
    g_autoptr(json_t) names = peaks_worker_list(survey->worker, error);
    double deadline_s = clock_now_s() + DEADLINE_S;

    json_each (entry, names) {
        const char *name = json_string_value(entry);
        g_autoptr(GError) why = NULL;

        if (!stop_check(survey->task->stop, error))
            return false;
        if (g_str_has_prefix(name, "probe/") || !strchr(name, '/'))
            continue;
        if (clock_now_s() > deadline_s) {
            json_array_append_new(survey->problems,
                                  json_sprintf("time ran out before %s and those after it", name));
            break;
        }
        task_progress(survey->task, "measuring peaks: %s", name);
        if (!measure_shape(survey, name, &why))
            json_array_append_new(survey->problems, json_sprintf("%s: %s", name, why->message));
    }
    peaks_worker_rest(survey->worker);
    if (!names || !stop_check(survey->task->stop, error))
        return false;
    const char *first = json_string_value(json_array_get(survey->problems, 0));
    return json_object_size(survey->best) > 0 ||
           bf_fail(error, BF_ERROR_BENCHMARK, "no peak could be measured: %s",
                   first ? first : "the worker has no cases");
}

static json_t *describe(const Survey *survey, json_t *disturbed)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *measured_at = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    json_t *peaks = json_pack("{ss}", "measured_at", measured_at), *best;
    const char *peak;

    json_object_foreach (survey->best, peak, best) {
        double rate = json_number_or(best, "rate", NAN);

        if (g_str_equal(peak, "launch"))
            json_put_number(peaks, "launch_s", 1 / rate);
        else
            json_put_number(is_memory(peak) ? peaks : json_member(peaks, "operations", json_object),
                            peak, rate);
        json_put_text(json_member(peaks, "shapes", json_object), peak, json_text(best, "shape"));
        if (!json_flag(best, "steady"))
            json_array_append_new(disturbed, json_sprintf("the best %s did not repeat", peak));
    }
    if (json_array_size(survey->problems))
        json_object_set(peaks, "problems", survey->problems);
    if (json_array_size(disturbed))
        json_object_set(peaks, "disturbed", disturbed);
    return peaks;
}

json_t *peaks_measure(const Task *task, GError **error)
{
    g_autoptr(PeaksWorker) worker = peaks_worker_new(task, error);
    g_autoptr(json_t) devices = json_pack("[O]", json_array_get(task->devices, 0));
    g_autoptr(json_t) best = json_object();
    g_autoptr(json_t) problems = json_array();
    Survey survey = {task, worker, device_is_gpu(json_array_get(devices, 0)), best, problems};

    if (!worker)
        return NULL;
    if (peaks_worker_omission(worker))
        json_array_append_new(problems, json_string(peaks_worker_omission(worker)));
    g_autoptr(Monitor) monitor = monitor_start(devices, task->stop);
    if (!measure_shapes(&survey, error))
        return NULL;
    g_autoptr(json_t) telemetry = monitor_take(monitor);
    g_autoptr(json_t) disturbed = telemetry_disturbances(telemetry);
    return describe(&survey, disturbed);
}
