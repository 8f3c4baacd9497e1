#include "coordinator/projects/pulls/pull.h"

bool pull_trusts_user(const Pull *pull, const char *user, bool *trusted, GError **error)
{
    const json_t *project = pull->context->project->doc;
    const json_t *named = json_object_get(project, "trusted");
    const json_t *writers = json_object_get(project, "trust_writers");
    bool can_push = false;

    *trusted = false;
    if (!user || !*user)
        return true;
    json_each (name, named)
        *trusted |= g_ascii_strcasecmp(json_string_value(name), user) == 0;
    if (*trusted || !(writers ? json_is_true(writers) : !named))
        return true;
    if (!json_object_get(pull->trust, user)) {
        if (!forge_can_push(pull->context->forge, user, &can_push, error))
            return false;
        json_object_set_new(pull->trust, user, json_boolean(can_push));
    }
    *trusted = json_flag(pull->trust, user);
    return true;
}

/* Anyone can propose a branch of someone else's fork, whose owner then goes on pushing to it. */
bool pull_trusts_head(const Pull *pull, bool *trusted, GError **error)
{
    if (!pull_trusts_user(pull, json_text(pull->facts, "author"), trusted, error))
        return false;
    return !*trusted || !json_flag(pull->facts, "fork") ||
           pull_trusts_user(pull, json_text(pull->facts, "fork_owner"), trusted, error);
}
