/* Where one side's commands run: in bubblewrap, in the job's image, or straight on the host. It
 * holds what the policy has granted the job. Processes must not outlive their cell. */
#pragma once

#include "agent/sandbox/sandbox.h"
#include "system/process.h"

typedef struct Cell Cell;

typedef enum {
    CELL_PROBE,   /* no folders, devices or secrets: what it prints goes into cache keys */
    CELL_BUILD,   /* the folders, secrets and compiler cache */
    CELL_RUN,     /* the folders, secrets and devices */
    CELL_PROFILE, /* the same without secrets, since profilers record the environment */
} CellUse;

/* Fails if the agent may not run this job. `run` and `job` are their documents, the job's with its
 * target applied; `env` is the operator's. With a NULL `sandbox`, nothing is confined or refused.
 */
Cell *cell_new(const Sandbox *sandbox, const json_t *run, const json_t *job, GStrv env,
               GError **error);
void cell_free(Cell *cell);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cell, cell_free)

bool cell_confines(const Cell *cell);

/* What the job's environment starts from. It has no secrets. */
GStrv cell_environment(const Cell *cell);

/* What a build depends on beyond that, for its cache key; or NULL. */
const char *cell_fingerprint(const Cell *cell);

/* An array of sentences for the report. */
json_t *cell_warnings(const Cell *cell);

/* Gives the cell a slot's folder, in which nothing may be running. Confined commands find it at
 * `seen_at`. Fails if it holds more than the limit. */
bool cell_enter(Cell *cell, const char *dir, const char *seen_at, GError **error);

/* Lets the job write to a folder that we have made inside its own. */
void cell_hand_over(const Cell *cell, const char *dir);

void cell_set_compiler_cache(Cell *cell, const char *dir);
void cell_set_devices(Cell *cell, const json_t *devices);

/* As process_start() and process_run(), which a NULL `cell` gives. The program is named by its
 * path, and `spec` has a folder and an environment. */
Process *cell_start(Cell *cell, CellUse use, ProcessSpec spec, GError **error);
char *cell_run(Cell *cell, CellUse use, ProcessSpec spec, const char *what, double timeout_s,
               GError **error);

/* Blanks the job's secrets in every string inside `value`. */
void cell_redact(const Cell *cell, json_t *value);
