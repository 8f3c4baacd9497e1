/* A project's nights. Each is queued, planned, measured and assessed before the next is planned,
 * and every step is one transaction, so a restart neither loses nor repeats one. */
#pragma once

#include "coordinator/projects/project_context.h"

bool nightly_advance(const ProjectContext *context, GError **error);

/* night_plan.c: fetches the branch, and queues the night's runs. `last_try` turns a failure to
 * fetch into a problem of the night. */
bool night_plan(const ProjectContext *context, gint64 id, bool last_try, GError **error);
