#include "coordinator/projects/alert_webhook.h"

#include "coordinator/store/projects/alerts.h"
#include "forge/web.h"

enum { LONGEST_WAIT_S = 86400 };

static bool post(const Outlet *outlet, const char *text, gint64 *wait_s, GError **error)
{
    g_autoptr(Web) web = web_new(outlet->ca_file, outlet->stop);
    g_autoptr(json_t) body = json_pack("{ss sb}", "text", text, "mrkdwn", false);
    g_auto(WebReply) reply = {0};

    if (!web_send(web, &(WebRequest){"POST", outlet->url, NULL, body}, &reply, error))
        return false;
    gint64 asked_s = db_id(json_text(reply.headers, "retry-after"));
    *wait_s = CLAMP(asked_s, *wait_s, LONGEST_WAIT_S);
    return reply.status / 100 == 2 ||
           bf_fail(error, BF_ERROR_SYSTEM, "\"alert_webhook\" gave HTTP status %ld: %.100s",
                   reply.status, reply.body->str);
}

bool notices_deliver(Db *db, const Outlet *outlet, GError **refusal, bool *tried, GError **error)
{
    g_autoptr(json_t) notice =
        outlet->url ? store_due_notice(db, outlet->project, error) : json_null();

    if (!json_is_object(notice))
        return notice != NULL;
    gint64 id = json_integer_or(notice, "id", 0);
    gint64 wait_s = steward_backoff_s(json_integer_or(notice, "failures", 0) + 1);
    if (tried)
        *tried = true;
    return post(outlet, json_text(notice, "body"), &wait_s, refusal)
               ? store_notice_sent(db, id, error)
               : store_notice_failed(db, id, wait_s, error);
}

bool notices_send(const Steward *steward, GError **error)
{
    const Project *project = steward->project;
    const Outlet outlet = {project->name, json_text(project->doc, "alert_webhook"),
                           project->ca_file, steward->farm->stop};
    g_autoptr(GError) refusal = NULL;
    bool tried = false;
    bool stored = notices_deliver(steward->db, &outlet, &refusal, &tried, error);

    if (tried)
        steward_report(steward, "alerts", refusal);
    return stored;
}
