/* What a thread has to work with that looks after a project, or after all bisections. */
#pragma once

#include "coordinator/context.h"

typedef struct {
    const Farm *farm;
    Db *db;
    const Project *project; /* NULL for bisections */
    Forge *forge;           /* NULL if the project has none */
} Steward;

/* Logs a duty's failure and keeps it for `benchfarm projects`; or, with no `error`, forgets it. */
void steward_report(const Steward *steward, const char *duty, const GError *error);

/* The seconds to wait after the `failures`-th failure in a row. */
gint64 steward_backoff_s(gint64 failures);
