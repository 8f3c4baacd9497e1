/* Delivers the messages about a project's alerts to its webhook: in order, and at least once. */
#pragma once

#include "coordinator/projects/project_context.h"

typedef struct {
    const char *project;
    const char *url, *ca_file; /* either may be NULL */
    const Stop *stop;
} AlertWebhook;

/* Sends the next one. Slack takes one a second, so call it no more often when idle. `refusal` is
 * the webhook's, and `error` the database's. `tried` may be NULL. */
bool alert_webhook_deliver(Db *db, const AlertWebhook *webhook, GError **refusal, bool *tried,
                           GError **error);

/* The same for a project, whose troubles then show a refusal. */
bool alert_webhook_send(const ProjectContext *context, GError **error);
