#include "coordinator/projects/project_context.h"

#include "coordinator/store/projects/projects.h"
#include "system/daemon.h"

enum { LONGEST_BACKOFF_S = 3600 };

void steward_report(const Steward *steward, const char *duty, const GError *error)
{
    if (error && stop_requested(steward->farm->stop))
        return;
    if (error)
        daemon_log("%s, %s: %s", steward->project->name, duty, error->message);
    store_trouble(steward->db, steward->project->name, duty, error ? error->message : NULL, NULL);
}

gint64 steward_backoff_s(gint64 failures)
{
    return MIN((gint64)1 << CLAMP(failures - 1, 0, 20), LONGEST_BACKOFF_S);
}
