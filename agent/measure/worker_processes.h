/* The two workers of a round: new programs, or forks of those of an earlier round.
 *
 * Forks share their parent's memory layout, which shifts the speed of code on the host by an amount
 * that further forks do not average out. The ledger says when that could explain a change, and
 * rounds then start new programs. */
#pragma once

#include "agent/measure/measurement.h"

/* Fills in `measurement->workers`. New ones start together, `first` a moment earlier. An error's
 * subject is the side `*culprit`. */
bool worker_processes_start(Measurement *measurement, Side first, Side *culprit, GError **error);

typedef enum {
    WORKERS_KILL,         /* the task is over */
    WORKERS_DISMISS,      /* the next round needs new programs */
    WORKERS_KEEP_PARENTS, /* forks will do for it */
} WorkersEnding;

/* Ends the round's processes, and keeps their logs. False if one exits with a failure. */
bool worker_processes_stop(Measurement *measurement, WorkersEnding ending, Side *culprit,
                           GError **error);
