#include "coordinator/upkeep/retention.h"

#include "coordinator/runs/sources.h"
#include "coordinator/store/retention.h"
#include "core/base/text.h"
#include "system/daemon.h"

enum { RUNS_AT_ONCE = 50, DAY_S = 86400 };

bool retention_prune(const Farm *farm, Db *db, bool *more, GError **error)
{
    const Config *config = farm->config;
    gint64 runs = 0;

    if (config->keep_slices_days &&
        !store_prune_runs(db, config->keep_slices_days, RUNS_AT_ONCE, &runs, error))
        return false;
    if (runs)
        daemon_log("removed the slices, logs and traces of %s old run%s", db_int(runs),
                   text_plural(runs));
    *more = runs == RUNS_AT_ONCE;
    if (*more)
        return true;
    return (!config->keep_sources_days ||
            store_prune_uploads(db, config->keep_sources_days, error)) &&
           store_prune_leftovers(db, error);
}

void retention_prune_folder(const Farm *farm)
{
    if (farm->config->keep_sources_days)
        sources_prune(farm, farm->config->keep_sources_days * DAY_S);
}
