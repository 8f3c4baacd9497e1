/* Runs a request's tasks on this machine, with the agent's runner. */
#pragma once

#include "cli/request.h"
#include "core/job/run.h"
#include "system/stop.h"

typedef struct {
    char *cache;            /* as typed */
    const char *trace_dir;  /* where to keep traces; NULL takes none */
    bool trial;             /* each task stops after its first round */
    bool shows_notes;       /* prints failures and findings as they come */
    bool keeps_interrupted; /* a stop is no error, and marks the tasks that it cut short */
    json_t *inventory;      /* borrowed; NULL for all of this machine's devices */

    /* Set by local_run(). */
    Run *run;
    json_t *tasks; /* as report_build() takes them */
    json_t *logs;
} Local;

void local_clear(Local *local);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Local, local_clear)

#define LOCAL_OPTIONS(local)                                                                       \
    OPTION_TEXT("cache", &(local).cache, "DIR", "Where builds are kept (~/.cache/benchfarm)")

/* Makes the folder that `chosen` names, or with NULL the usual one, and returns its path. */
char *local_cache_dir(const char *chosen, GError **error);

/* `request` has its snapshot. What goes wrong with a task is in its result, and is no error. */
bool local_run(Local *local, Request *request, const Stop *stop, GError **error);
