#include "coordinator/projects/alert_webhook.h"

#include "coordinator/store/projects/alerts.h"
#include "forge/web.h"

enum { LONGEST_WAIT_S = 86400 };

static bool post(const AlertWebhook *webhook, const char *text, gint64 *wait_s, GError **error)
{
    g_autoptr(Web) web = web_new(webhook->ca_file, webhook->stop);
    g_autoptr(json_t) body = json_pack("{ss sb}", "text", text, "mrkdwn", false);
    g_auto(WebReply) reply = {0};

    if (!web_send(web, &(WebRequest){"POST", webhook->url, NULL, body}, &reply, error))
        return false;
    gint64 asked_s = db_id(json_text(reply.headers, "retry-after"));
    *wait_s = CLAMP(asked_s, *wait_s, LONGEST_WAIT_S);
    return reply.status / 100 == 2 ||
           bf_fail(error, BF_ERROR_SYSTEM, "\"alert_webhook\" gave HTTP status %ld: %.100s",
                   reply.status, reply.body->str);
}

bool alert_webhook_deliver(Db *db, const AlertWebhook *webhook, GError **refusal, bool *tried,
                           GError **error)
{
    g_autoptr(json_t) notice =
        webhook->url ? store_due_notice(db, webhook->project, error) : json_null();

    if (!json_is_object(notice))
        return notice != NULL;
    gint64 id = json_integer_or(notice, "id", 0);
    gint64 wait_s = project_context_backoff_s(json_integer_or(notice, "failures", 0) + 1);
    if (tried)
        *tried = true;
    return post(webhook, json_text(notice, "body"), &wait_s, refusal)
               ? store_notice_sent(db, id, error)
               : store_notice_failed(db, id, wait_s, error);
}

bool alert_webhook_send(const ProjectContext *context, GError **error)
{
    const Project *project = context->project;
    const AlertWebhook webhook = {project->name, json_text(project->doc, "alert_webhook"),
                                  project->ca_file, context->farm->stop};
    g_autoptr(GError) refusal = NULL;
    bool tried = false;
    bool stored = alert_webhook_deliver(context->db, &webhook, &refusal, &tried, error);

    if (tried)
        project_context_report(context, "alerts", refusal);
    return stored;
}
