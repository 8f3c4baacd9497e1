#include "agent/measure/measurement.h"

#include "agent/measure/worker_processes.h"
#include "agent/task/build_measure_lock.h"
#include "core/measure/schedule.h"
#include "core/protocol/device.h"
#include "core/protocol/round.h"

enum { OUTPUT_LIMIT_BYTES = 64 * 1024 * 1024 };

Process *match_start(const Match *match, Side side, json_t *point, int socket, GError **error)
{
    /* Libraries call torch.cuda.is_available() as they are imported. Unless that asks NVML, it
     * initialises CUDA, and the worker can no longer fork. */
    g_autoptr(json_t) variables =
        socket > 0 ? json_pack("{so ss}", "BENCHFARM_FD", json_sprintf("%d", PROCESS_PASSED_FD),
                               "PYTORCH_NVML_BASED_CUDA_CHECK", "1")
                   : NULL;
    ProcessSpec spec = {.pass_fd = socket, .output_limit = socket > 0 ? 0 : OUTPUT_LIMIT_BYTES};

    return build_start(match->sides[side], match->task, CELL_RUN, match->job->run, point, variables,
                       spec, error);
}

void match_keep_log(Match *match, Side side, const Process *process)
{
    g_free(match->logs[side]);
    match->logs[side] = process ? process_log(process) : NULL;
}

json_t *match_failure(const Match *match, Side side, const GError *error, const char *where)
{
    /* Other failures belong to a case, and their messages are alike so that reports group them. */
    bool name_place = *where && match_is_fatal(error);
    g_autofree char *subject =
        g_strdup_printf("the %s side%s%s%s", side_name(side), name_place ? ", at " : "",
                        name_place ? where : "", name_place ? "," : "");

    return task_process_failure(error, side, subject, "run_timeout_s", match->job->run_timeout_s,
                                match->logs[side]);
}

bool match_is_fatal(const GError *error)
{
    return !bf_error_is(error, BF_ERROR_BENCHMARK);
}

json_t *match_point(const Match *match, Side side, const json_t *visit)
{
    return comparison_point(ledger_comparison(match->ledger), match->job, side,
                            json_object_get(visit, "point"));
}

static bool are_separate_gpu_builds(const Match *match)
{
    const char *digest = json_text(match->sides[LEGACY]->provenance, "digest");

    return device_is_gpu(json_array_get(match->task->devices, 0)) &&
           !json_text_is(match->sides[CANDIDATE]->provenance, "digest", digest);
}

static json_t *measure_round(Match *match, json_t *round)
{
    double started_s = clock_now_s();

    if (json_array_size(json_object_get(round, "visits")) == 0)
        return NULL;
    round_progress_show(&match->progress, round);
    json_t *failure = match->job->protocol == PROTOCOL_WORKER ? match_worker_round(match, round)
                                                              : match_command_round(match, round);
    json_t *telemetry = failure ? NULL : monitor_take(match->monitor);
    if (telemetry)
        json_object_set_new(round, "telemetry", telemetry);
    if (are_separate_gpu_builds(match))
        json_put_number(round, "bias_s", RULE_GPU_BUILD_BIAS_S);
    json_put_number(round, "seconds", clock_now_s() - started_s);
    if (json_dumpb(round, NULL, 0, JSON_COMPACT) <= ROUND_MAX_BYTES)
        return failure;
    round_keep_visits(round, 0);
    return failure ? failure
                   : failure_new(
                         VERDICT_FAILED, side_name(CANDIDATE), NULL,
                         "one round's results are larger than the limit of %d MiB; split the job",
                         ROUND_MAX_BYTES >> 20);
}

static json_t *play_rounds(Match *match, double budget_s)
{
    g_autoptr(Schedule) schedule = schedule_new(match->ledger, match->random, budget_s);
    g_autoptr(GError) error = NULL;

    for (;;) {
        g_autoptr(json_t) round = schedule_next(schedule);
        if (!round)
            return NULL;
        Lock *turn = NULL;
        double asked_s = clock_now_s();
        if (!turns_take(match->task, TURN_MEASURE, &turn, &error))
            return task_farm_failure(error);
        match->waited_s += clock_now_s() - asked_s;
        /* A round that ends the task is kept too: it may hold a wrong output. */
        json_t *failure = measure_round(match, round);
        lock_release(turn);
        cell_redact(match->sides[CANDIDATE]->cell, round);
        cell_redact(match->sides[CANDIDATE]->cell, failure);
        schedule_finish(schedule, round);
        round_progress_update(&match->progress, match->ledger, round);
        if (!match->task->on_round(match->task->context, round, &error) && !failure)
            failure = task_farm_failure(error);
        if (failure)
            return failure;
    }
}

json_t *match_play(Match *match, double budget_s)
{
    const Task *task = match->task;
    g_autoptr(GHashTable) case_states =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(Repeats) repeats = repeats_new();

    match->repeats = repeats;
    match->case_states = case_states;
    json_t *failure = play_rounds(match, budget_s);
    g_autoptr(GError) ending = NULL;
    Side culprit = CANDIDATE;
    if (!crew_stop(match, CREW_DISMISS, &culprit, &ending) && !failure)
        failure = match_failure(match, culprit, ending, "");
    for (Side side = LEGACY; side <= CANDIDATE; side++) {
        g_autofree char *log = g_steal_pointer(&match->logs[side]);
        g_autofree char *name = g_strdup_printf("last %s process of %s", side_name(side),
                                                ledger_comparison(match->ledger)->name);
        g_autoptr(GError) error = NULL;

        if (log && *log && !task->on_log(task->context, name, log, &error) && !failure)
            failure = task_farm_failure(error);
    }
    match->case_states = NULL;
    match->repeats = NULL;
    return failure;
}
