/* The pools of the configuration's "slurm" object. */
#pragma once

#include "coordinator/config/config.h"

/* All is borrowed from the settings. */
typedef struct {
    const char *target; /* NULL for the tasks that name none */
    const char *agent, *state;
    const char *setup; /* or NULL */
    const json_t *sbatch, *flags, *coordinators;
    int max_jobs, connect_s, idle_s;
} SlurmPool;

/* With no pool for `target`, the defaults and a `max_jobs` of 0. `settings` may be NULL. */
SlurmPool slurm_pool(const json_t *settings, const char *target);

/* Checks the configuration's "slurm" object. NULL passes. */
bool slurm_check(json_t *settings, GError **error);

/* Whether a pool brings agents for `target`, which may be NULL. The Slurm thread then ends the
 * tasks that it cannot find one for. */
bool slurm_serves(const Config *config, const char *target);
