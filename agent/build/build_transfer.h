/* Passes a build's declared outputs from the task that made them to those that measure them.
 *
 * A side travels as a git tree, its source with the outputs in it, whose id is the digest of both.
 * The building task's result lists them under "sides": {"revision", "variant", "tree", "file",
 * "build"}, where the file is a pack of what the source lacks, and the build is its provenance. */
#pragma once

#include "agent/build/build.h"

/* Returns NULL, or the failure that ends the task. */
json_t *build_transfer_send(const Task *task, const Job *job, Builds builds, json_t *result);

/* One of those sides. NULL if the task has to build for itself. */
const json_t *build_transfer_find(const Task *task, Side revision, Side variant);
