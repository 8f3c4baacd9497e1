/* What a task says of itself between rounds. The first line of its progress has the round and the
 * time left. Each further line is one of its notes so far (core/report/notes.h), so that a reader
 * who polls misses none. */
#pragma once

#include "agent/task/task.h"
#include "core/measure/ledger.h"

typedef struct {
    const Task *task;
    json_t *notes;         /* the task's; borrowed */
    int comparisons_after; /* this one */
    double budget_s;       /* for this comparison and those */
    /* These start at zero. */
    double spent_s, left_s;
} RoundProgress;

/* Call before a round is measured. */
void round_progress_show(const RoundProgress *progress, const json_t *round);

/* Call once the ledger has that round. */
void round_progress_update(RoundProgress *progress, const Ledger *ledger, const json_t *round);
