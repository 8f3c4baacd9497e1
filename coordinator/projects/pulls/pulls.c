#include "coordinator/projects/pulls/pulls.h"

#include <math.h>

#include "coordinator/projects/pulls/pull.h"
#include "coordinator/store/projects/pulls.h"
#include "system/daemon.h"

static bool poll_forge(const ProjectContext *context, GError **error)
{
    const Project *project = context->project;
    g_autoptr(json_t) due = store_claim_poll(context->db, project->name, project->poll_s, error);
    g_autoptr(GError) why = NULL;

    if (!json_is_object(due))
        return due != NULL;
    g_autoptr(json_t) listed = forge_open_pulls(context->forge, &why);
    project_context_report(context, "polling", why);
    return !listed || (store_polled(context->db, project->name, listed, error) &&
                       pull_check_bases(context, error));
}

static bool look(Pull *pull, GError **error)
{
    Forge *forge = pull->context->forge;
    g_autoptr(GError) why = NULL;

    pull->facts = forge_pull(forge, pull->number, error);
    if (!pull->facts || !pull_follow(pull, error))
        return false;
    if (json_is_null(pull->facts))
        return true;
    pull->comments = forge_comments(forge, pull->number, error);
    if (!pull->comments || !pull_obey(pull, error))
        return false;

    /* Old evidence must not stand while a fetch takes long, or because it fails. */
    if (pull->restarted && json_text_is(pull->state, "marked", json_text(pull->state, "head")))
        pull_publish(pull, NULL);
    pull_start(pull, &why);
    pull_publish(pull, why ? NULL : &why);
    if (!why)
        return true;
    g_propagate_error(error, g_steal_pointer(&why));
    return false;
}

static bool tend(const ProjectContext *context, const json_t *row, GError **error)
{
    g_autoptr(json_t) trust = json_object();
    Pull pull = {.context = context,
                 .number = json_integer_or(row, "number", 0),

                 .state = json_object_get(row, "state"),
                 .trust = trust};
    g_autofree char *stamp = g_strdup(json_text(pull.state, "stamp"));
    const char *project = context->project->name;
    gint64 wakes = json_integer_or(row, "wakes", 0);
    g_autoptr(GError) why = NULL;
    bool looked = look(&pull, &why);

    json_decref(pull.facts);
    json_decref(pull.comments);
    /* Stamps count in seconds, so one has been seen in full only when it has been seen twice. */
    if (looked)
        return store_pull_seen(context->db, project, pull.number, wakes,
                               json_text_is(pull.state, "stamp", stamp) ? stamp : NULL, error);
    if (stop_requested(context->farm->stop))
        return true;
    daemon_log("%s, pull request %" G_GINT64_FORMAT ": %s", project, pull.number, why->message);
    /* A closed one may be locked for good. */
    if (bf_error_is(why, BF_ERROR_INPUT) && json_is_false(json_object_get(pull.state, "open")))
        return store_pull_seen(context->db, project, pull.number, wakes, NULL, error);
    gint64 pause_s = (gint64)ceil(forge_pause_s(context->forge));
    return store_pull_failed(
        context->db, project, pull.number, wakes,
        pause_s ? pause_s : project_context_backoff_s(json_integer_or(row, "failures", 0) + 1),
        why->message, error);
}

static bool can_call(const ProjectContext *context)
{
    return forge_pause_s(context->forge) == 0 && !stop_requested(context->farm->stop);
}

bool pulls_tend(const ProjectContext *context, GError **error)
{
    if (can_call(context) && !poll_forge(context, error))
        return false;
    g_autoptr(json_t) due = store_due_pulls(context->db, context->project->name, error);
    json_each (row, due) {
        if (can_call(context) && !tend(context, row, error))
            return false;
    }
    return due != NULL;
}
