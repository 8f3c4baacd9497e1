/* Makes sure that each side runs its own code: neither the user's working tree nor an installed
 * copy, by whatever path it might get there.
 *
 * It goes by the files that a side reads. Builds are always followed (agent/build/accesses.h).
 * Rounds are timed, so they are only watched (system/watch.h), which cannot tell a side from the
 * user's editor. If that leaves a doubt, one more round is played and followed, and its times are
 * thrown away. */
#pragma once

#include "agent/build/build.h"

typedef struct OwnCode OwnCode;

/* Call it before building. It borrows its arguments. */
OwnCode *own_code_new(const Task *task, const Job *job, Builds builds);
void own_code_free(OwnCode *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OwnCode, own_code_free)

/* Both return NULL, or the failure that ends the task. Call the first once the sides are built, and
 * the second after their rounds, while the devices are leased. It may add to `warnings`. */
json_t *own_code_check_builds(OwnCode *check);
json_t *own_code_check_rounds(OwnCode *check, json_t *warnings);
