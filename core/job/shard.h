/* How a job's cases are split over several tasks of one target. docs/shards.md has the rules. */
#pragma once

#include "core/job/job.h"

/* How many tasks a farm makes for each of the job's targets. */
int shard_count(const Job *job);

/* The one that an object's "shard" and "shards" name. Without them, the whole. */
Shard shard_of(const json_t *object);

/* Narrows a job, whose target has been applied, to one of them. */
void shard_assign(Job *job, Shard shard);

/* The job's share of its axes' combinations, and of its "points". Both are new arrays. */
json_t *shard_payloads(const Job *job);
json_t *shard_points(const Job *job);

/* Whether a worker's benchmark `name` is the job's to measure at one of those points. */
bool shard_has_case(const Job *job, json_t *point, const char *name);
