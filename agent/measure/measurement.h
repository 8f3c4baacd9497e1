/* One comparison in progress: two built sides, measured round after round. */
#pragma once

#include "agent/build/build.h"
#include "agent/devices/monitor.h"
#include "agent/measure/round_progress.h"
#include "agent/worker/worker.h"
#include "core/measure/ledger.h"
#include "core/read/repeats.h"
#include "system/process.h"

typedef struct {
    const Task *task;
    const Job *job;
    const Build *sides[SIDES];
    Ledger *ledger;
    Monitor *monitor;
    RoundProgress progress;
    GRand *random;
    Repeats *repeats;        /* what the rounds have shown of a command's rows that share a name */
    GHashTable *case_states; /* a worker's case -> CaseState */
    double start_s;    /* starting and ending the last round's workers, for each of its cases */
    char *logs[SIDES]; /* of each side's latest process */
    Worker *workers[SIDES]; /* between rounds, NULL or parents that wait to fork */
    bool parents_reused;    /* this round's workers are forks of an earlier round's parents */
    bool needs_programs;    /* the last round's cases could not be timed in forks */
    double waited_s;        /* for other tasks' builds */
} Measurement;

/* Measures rounds until every case is settled or the time is spent. The caller sets the members up
 * to `random`. Returns NULL, or the failure that ends the task. */
json_t *measurement_run(Measurement *measurement, double budget_s);

/* A protocol: fills in the visits of `round`, in order, and removes any that it does not get to.
 * Returns what measurement_run() does. */
json_t *command_round_measure(Measurement *measurement, json_t *round);
json_t *worker_round_measure(Measurement *measurement, json_t *round);

/* For the protocols. */

/* Starts a side's "run". A command has a `point`; a worker has a `socket` instead. */
Process *measurement_start(const Measurement *measurement, Side side, json_t *point, int socket,
                           GError **error);

void measurement_keep_log(Measurement *measurement, Side side, const Process *process);

/* The failure for an error of `side`, with the end of its log. `where` may be empty. */
json_t *measurement_failure(const Measurement *measurement, Side side, const GError *error,
                            const char *where);

/* Whether a failure costs the whole task, and not only its case. After a hang the device may be
 * unusable, and every further case could take the whole time limit too. */
bool measurement_is_fatal(const GError *error);

/* Returns a visit's point as `side` gets it. */
json_t *measurement_point(const Measurement *measurement, Side side, const json_t *visit);
