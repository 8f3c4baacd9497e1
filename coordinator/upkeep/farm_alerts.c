#include "coordinator/upkeep/farm_alerts.h"

#include "coordinator/projects/alerts.h"
#include "coordinator/store/health.h"
#include "coordinator/store/projects/alerts.h"
#include "core/project/farm_problems.h"

static bool reconcile(const Config *config, Db *db, json_t *problems, GError **error)
{
    g_autoptr(json_t) live = store_lock_live_alerts(db, FARM_PROJECT, error);
    const char *cause;
    json_t *fresh;

    json_each (alert, live) {
        cause = json_text_or(alert, "cause", "");
        if (json_object_del(problems, cause) == 0)
            continue;
        json_put_text(alert, "state", "fixed");
        if (!alerts_update(config, db, FARM_PROJECT, alert, "is fixed", error))
            return false;
    }
    json_object_foreach (live ? problems : NULL, cause, fresh) {
        json_put_text(fresh, "cause", cause);
        if (!alerts_open(config, db, FARM_PROJECT, fresh, error))
            return false;
    }
    return live != NULL;
}

bool farm_alerts_update(const Config *config, Db *db, GError **error)
{
    g_autoptr(json_t) waits = store_long_waits(db, config->queue_alert_s, error);
    g_autoptr(json_t) agents =
        waits ? store_agents_health(db, json_array_size(waits) > 0, error) : NULL;

    if (!agents)
        return false;
    g_autoptr(json_t) problems = farm_problems_find(agents, waits);
    return db_begin(db, error) && db_end(db, reconcile(config, db, problems, error), error);
}
