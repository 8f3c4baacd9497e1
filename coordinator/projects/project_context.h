/* What a thread has to work with that looks after a project, or after all bisections. */
#pragma once

#include "coordinator/context.h"

typedef struct {
    const Farm *farm;
    Db *db;
    const Project *project; /* NULL for bisections */
    Forge *forge;           /* NULL if the project has none */
} ProjectContext;

/* Logs a duty's failure and keeps it for `benchfarm projects`; or, with no `error`, forgets it. */
void project_context_report(const ProjectContext *context, const char *duty, const GError *error);

/* The seconds to wait after the `failures`-th failure in a row. */
gint64 project_context_backoff_s(gint64 failures);
