/* Runs a job's "profile" for the cases that were flagged, and collects the files that it writes. */
#pragma once

#include "agent/build/build.h"
#include "core/measure/ledger.h"

/* Adds a finished comparison's flagged cases to the array `flagged`. */
void traces_note(json_t *flagged, const Ledger *ledger);

/* Returns the traces as docs/reports.md describes them. What goes wrong is a trace's "message", and
 * changes no verdict. */
json_t *traces_take(const Task *task, const Job *job, Builds builds, const json_t *flagged);
