/* All that is known about Slurm's jobs, so that any coordinator can carry on. */
#pragma once

#include "coordinator/store/sql/db.h"

/* Coordinators take turns. A turn ends with its connection, or after minutes of silence. */
bool slurm_store_begin_turn(Db *db, bool *ours, GError **error);
void slurm_store_end_turn(Db *db);

/* A row for each kind of task that is queued or has jobs or a setback, in the queue's order, and
 * as of one moment. Times are in seconds until now.
 *
 *   kind:    {"key", "target", "device_count", "model", "queued": a count,
 *             "waited_s": the longest, "setback" or null, "jobs": those not ended, newest first}
 *   setback: {"failures", "cause", "lasted_s": from the first to the last, "ago_s"}
 *   job:     {"name", "id", "reason", "pending", "worked", "withdrawn", "hello", "submitted_s",
 *             "started_s"} */
json_t *slurm_store_survey(Db *db, GError **error);

/* Whether any job is remembered, even one that has ended. */
bool slurm_store_has_jobs(Db *db, bool *any, GError **error);

/* Enrols a job's agent. Fails if the turn has been lost. */
bool slurm_store_add(Db *db, const char *name, const json_t *kind, const char *public_key,
                     GError **error);
bool slurm_store_note(Db *db, const char *name, gint64 id, bool runs, const char *reason,
                      GError **error);
bool slurm_store_withdraw(Db *db, const char *name, GError **error);

/* Revokes the job's key, and has any task that it holds retried, because of `cause`. */
bool slurm_store_end(Db *db, const char *name, const char *cause, GError **error);

/* Notes what a pool's agents have, under the one name that they all go by once they have ended.
 * Shards and builds are planned from this. `hello` may be NULL. */
bool slurm_store_remember(Db *db, const char *target, const json_t *hello, GError **error);

/* Deletes the agents and jobs that ended a while ago. */
bool slurm_store_tidy(Db *db, GError **error);

/* Counts a failure of a kind, or with NULL of squeue, and returns the setback. One that is
 * `excused` makes us pause, but starts the time to giving up afresh. */
json_t *slurm_store_fail(Db *db, const json_t *kind, const char *cause, bool excused,
                         GError **error);
bool slurm_store_recover(Db *db, const json_t *kind, GError **error);

/* Fails the kind's queued tasks. */
bool slurm_store_give_up(Db *db, const json_t *kind, const char *cause, GError **error);
