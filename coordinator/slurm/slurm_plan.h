/* Decides what to do about Slurm's jobs: no clock, process or database.
 * `kind` and `job` are as slurm_store_survey() returns them. */
#pragma once

#include "coordinator/config/slurm_config.h"

/* How long sbatch, squeue and scancel may take. */
enum { SLURM_COMMAND_S = 60 };

/* A size of 0 neither pads nor cuts. The reason is last, since it is free text. */
#define SLURM_FORMAT "JobID:0|,State:0|,exit_code:0|,NodeList:0|,Name:0|,Reason:0"

/* Reads squeue's lines in SLURM_FORMAT, and keeps the jobs whose names end in `suffix`:
 * {ID: {"id", "state", "status": as from wait(), "node", "name": without the suffix, "reason"}}. */
json_t *slurm_parse_queue(const char *text, const char *suffix);

/* What that says of a job, or NULL. */
const json_t *slurm_find(const json_t *queue, const json_t *job);

bool slurm_has_ended(const json_t *listed);

typedef enum {
    SLURM_WAITS,
    SLURM_RUNS,
    SLURM_OVER,
    SLURM_FAILS, /* over, or to be cancelled; and it leaves a task without an agent */
} SlurmFate;

/* `listed` may be NULL. For the last two fates, sets `*why` to words that follow the job's name. */
SlurmFate slurm_judge(const SlurmPool *pool, const json_t *kind, const json_t *job,
                      const json_t *listed, char **why);

/* Whether one of `agents`, from store_agents(), fits the kind without being one-shot, and has been
 * heard within `patience_s`. */
bool slurm_others_serve(const json_t *kind, const json_t *agents, int patience_s);

/* Whether a setback, which may be NULL, has lasted too long for tasks to wait. */
bool slurm_is_hopeless(const json_t *setback, int patience_s);

typedef struct {
    int submit;
    int withdraw; /* the newest pending jobs */
    bool give_up;
} SlurmPlan;

/* `room` is what the pool's ceiling leaves. Where `others` serve the kind, it is never given up. */
SlurmPlan slurm_plan(const json_t *kind, int room, bool others, int patience_s);
