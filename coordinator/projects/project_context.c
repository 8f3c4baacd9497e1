#include "coordinator/projects/project_context.h"

#include "coordinator/store/projects/projects.h"
#include "system/daemon.h"

enum { LONGEST_BACKOFF_S = 3600 };

void project_context_report(const ProjectContext *context, const char *duty, const GError *error)
{
    if (error && stop_requested(context->farm->stop))
        return;
    if (error)
        daemon_log("%s, %s: %s", context->project->name, duty, error->message);
    store_trouble(context->db, context->project->name, duty, error ? error->message : NULL, NULL);
}

gint64 project_context_backoff_s(gint64 failures)
{
    return MIN((gint64)1 << CLAMP(failures - 1, 0, 20), LONGEST_BACKOFF_S);
}
