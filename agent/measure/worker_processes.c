#include "agent/measure/worker_processes.h"

#include "system/files.h"

static bool start_program(Match *match, Side side, GError **error)
{
    int far_end;

    Worker *worker = match->workers[side] = worker_new(match->job->run_timeout_s, &far_end, error);
    if (!worker)
        return false;
    worker->process = match_start(match, side, NULL, far_end, error);
    fd_close(far_end);
    return worker->process != NULL;
}

static bool greet_program(Match *match, Side side, GError **error)
{
    const Job *job = match->job;
    Worker *worker = match->workers[side];

    if (!worker_greet(worker, match->task->run->seed, job->flush, error))
        return false;
    return !job->tolerance.given || worker->can_save ||
           bf_fail(error, BF_ERROR_BENCHMARK,
                   "cannot save its outputs, as \"tolerance\" requires: its greeting lacks the "
                   "capability " WORKER_SAVE ". Build it with the harness in $BENCHFARM_ROOT, or "
                   "remove \"tolerance\" from the job");
}

bool crew_start(Match *match, Side first, Side *culprit, GError **error)
{
    const Side order[] = {first, side_other(first)};

    if (ledger_needs_new_processes(match->ledger)) {
        if (!crew_stop(match, CREW_DISMISS, culprit, error))
            return false;
        match->needs_programs = true;
    }
    match->parents_reused = match->workers[LEGACY] != NULL;
    for (int turn = 0; turn < SIDES && !match->parents_reused; turn++) {
        *culprit = order[turn];
        if (!start_program(match, *culprit, error))
            return false;
    }
    for (int turn = 0; turn < SIDES && !match->parents_reused; turn++) {
        *culprit = order[turn];
        if (!greet_program(match, *culprit, error))
            return false;
    }
    /* Both or neither, so that being a fork is no difference between the sides. */
    if (match->needs_programs || !match->workers[LEGACY]->can_fork ||
        !match->workers[CANDIDATE]->can_fork)
        return true;
    for (int turn = 0; turn < SIDES; turn++) {
        *culprit = order[turn];
        if (!worker_fork(match->workers[*culprit], error))
            return false;
    }
    return true;
}

bool crew_stop(Match *match, CrewEnding ending, Side *culprit, GError **error)
{
    bool kept = ending == CREW_REFORK && worker_end_forks(match->workers, SIDES);
    bool clean = true;

    for (Side side = LEGACY; side <= CANDIDATE && !kept && ending != CREW_KILL; side++) {
        if (match->workers[side])
            worker_dismiss(match->workers[side]);
    }
    for (Side side = LEGACY; side <= CANDIDATE; side++) {
        if (!match->workers[side])
            continue;
        if (clean && !worker_wait(match->workers[side], error)) {
            *culprit = side;
            clean = false;
        }
        match_keep_log(match, side, match->workers[side]->process);
        if (!kept)
            worker_free(g_steal_pointer(&match->workers[side]));
    }
    return clean;
}
