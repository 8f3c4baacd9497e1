/* The worker of kernels/peaks: its build for a device, and its process. */
#pragma once

#include "agent/task/task.h"
#include "core/protocol/line.h"

/* An error has these words if a kernel ran, but failed its check. */
#define PEAKS_WRONG_OUTPUT "found a wrong output"

typedef struct PeaksWorker PeaksWorker;

/* Names the worker's source and the harness. */
char *peaks_worker_digest(void);

/* Builds it for the task's first device, unless the cache has it. Borrows `task`. */
PeaksWorker *peaks_worker_new(const Task *task, GError **error);
void peaks_worker_free(PeaksWorker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PeaksWorker, peaks_worker_free)

const char *peaks_worker_program(const PeaksWorker *worker);

/* What the build had to leave out and why, or NULL. */
const char *peaks_worker_omission(const PeaksWorker *worker);

/* The process starts when it is first needed, and again after it has failed. Errors are sentences,
 * and after a line feed may come the end of its log. */

/* The names of the cases that the device has. */
json_t *peaks_worker_list(PeaksWorker *worker, GError **error);

/* Opens a case and checks its output. Returns the reply to `open`. */
Line *peaks_worker_open(PeaksWorker *worker, const char *name, bool flush, GError **error);

/* The open case's time for one launch, or NAN. `held` may be NULL. */
double peaks_worker_slice(PeaksWorker *worker, int samples, int batch, bool *held, GError **error);

/* The timer's resolution, while a case is open. */
double peaks_worker_tick_s(const PeaksWorker *worker);

/* Ends the process, and so frees the device. */
void peaks_worker_rest(PeaksWorker *worker);
