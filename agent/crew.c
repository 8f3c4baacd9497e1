#include "agent/crew.h"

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
        crew_release(match);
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

static void dismiss(Match *match)
{
    for (Side side = LEGACY; side <= CANDIDATE; side++) {
        if (match->workers[side])
            worker_dismiss(match->workers[side]);
    }
}

static void free_workers(Match *match)
{
    for (Side side = LEGACY; side <= CANDIDATE; side++)
        worker_free(g_steal_pointer(&match->workers[side]));
}

void crew_stop(Match *match, CrewEnding ending)
{
    bool kept = ending == CREW_REFORK && worker_end_forks(match->workers, SIDES);

    if (!kept && ending != CREW_KILL)
        dismiss(match);
    for (Side side = LEGACY; side <= CANDIDATE; side++) {
        if (match->workers[side])
            match_keep_log(match, side, match->workers[side]->process);
    }
    if (!kept)
        free_workers(match);
}

void crew_release(Match *match)
{
    dismiss(match);
    free_workers(match);
}
