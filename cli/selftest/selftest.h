/* The parts of `benchfarm selftest`. docs/selftest.md describes its checks and its report. */
#pragma once

#include "agent/peaks/peaks_worker.h"
#include "core/render/document.h"
#include "system/files.h"

typedef enum { CHECK_PASSED, CHECK_SKIPPED, CHECK_UNMEASURED, CHECK_FAILED } CheckStatus;

typedef struct {
    Task task;           /* with the one device */
    json_t *device;      /* that device */
    char *share;         /* the folder with the shipped jobs/ and kernels/ */
    PeaksWorker *worker; /* NULL if it could not be built */
    json_t *report;
} Selftest;

/* Each check fills in `check`, or fails if it could not be made. */
typedef bool Check(Selftest *test, json_t *check, GError **error);

/* These need the worker, and the device's lease. */
Check selftest_peaks, selftest_timer, selftest_flush, selftest_hold;

/* These take the lease themselves. The first needs the worker, and the second is given the name of
 * one of selftest_workloads(). */
Check selftest_noise, selftest_workload;

/* An object with the job of each shipped workload. */
json_t *selftest_workloads(const char *share, GError **error);

/* The first line of the text is the check's summary, and any others are its log. Returns true. */
bool selftest_conclude(json_t *check, CheckStatus status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Sets one of the check's "numbers". */
void selftest_note(json_t *check, const char *name, double number);

/* Takes the user's folders, names and secrets out of all that tools have said in the report. */
void selftest_redact(const Selftest *test);

Document *selftest_render(const json_t *report, Format format);
