#include "coordinator/projects/alerts.h"

#include "coordinator/store/projects/alerts.h"
#include "coordinator/store/projects/bisections.h"
#include "core/project/alert.h"
#include "core/project/bisect.h"
#include "system/daemon.h"

/* Where other alerts account for part of a change, a search would only find their culprits. */
static json_t *case_to_follow(const Project *project, const json_t *alert)
{
    g_autoptr(json_t) whole = json_array();

    if (!project || json_is_false(json_object_get(project->nightly, "bisect")) ||
        json_text_is(alert, "legacy", json_text(alert, "candidate")))
        return NULL;
    json_each (item, json_object_get(alert, "cases")) {
        if (!alert_case_is_partial(item))
            json_array_append(whole, item);
    }
    return bisect_choose_case(whole);
}

bool alerts_open(const Config *config, Db *db, const char *project, json_t *alert, GError **error)
{
    json_t *row = case_to_follow(config_project(config, project), alert);

    if (!store_add_alert(db, project, alert, error))
        return false;
    if (row) {
        gint64 id = store_add_bisection(db, db_id(json_text(row, "run")),
                                        json_integer_or(alert, "id", 0), row, error);
        if (!id)
            return false;
        json_put_text(alert, "bisection", db_int(id));
    }
    return alerts_update(config, db, project, alert, "is open", error);
}

bool alerts_update(const Config *config, Db *db, const char *project, const json_t *alert,
                   const char *news, GError **error)
{
    const Project *configured = config_project(config, project);
    const json_t *settings = configured                           ? configured->doc
                             : g_str_equal(project, FARM_PROJECT) ? config->doc
                                                                  : NULL;

    if (!store_put_alert(db, alert, error))
        return false;
    if (news)
        daemon_log("%s: alert %s %s", project, db_int(json_integer_or(alert, "id", 0)), news);
    if (!news || !json_text(settings, "alert_webhook"))
        return true;
    g_autofree char *message = alert_message(alert, project, news, config->public_url);
    return store_add_notice(db, project, message, error);
}
