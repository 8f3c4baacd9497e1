/* A forge says nothing to a pull request when its target branch is rewritten under it. */
#include "coordinator/projects/pulls/pull.h"
#include "coordinator/runs/sources.h"
#include "coordinator/store/projects/pulls.h"

/* Takes `question`. */
static json_t *ask(const ProjectContext *context, json_t *question, const char *key, GError **error)
{
    g_autoptr(json_t) owned = question;
    g_autoptr(json_t) survey =
        sources_survey(context->farm, context->project->repository, owned, error);

    return survey ? json_incref(json_object_get(survey, key)) : json_null();
}

static bool check_base(const ProjectContext *context, gint64 number, json_t *state, const char *tip,
                       GError **error)
{
    const char *project = context->project->name;
    g_autoptr(GError) why = NULL;
    g_autoptr(json_t) merge_base =
        ask(context,
            json_pack("{ss ss sb}", "base", tip, "head", json_text(state, "head"), "changes", true),
            "merge_base", &why);

    if (why && !bf_error_is(why, BF_ERROR_INPUT))
        return true;
    /* A head that has been merged keeps the evidence on which it was. */
    if (json_equal(merge_base, json_object_get(state, "merge_base")) ||
        json_equal(merge_base, json_object_get(state, "head"))) {
        json_put_text(state, "base_tip", tip);
        return store_pull_state(context->db, project, number, state, error);
    }
    json_put_text(state, "outdated", "the merge base changed");
    return store_pull_state(context->db, project, number, state, error) &&
           store_wake_pull(context->db, project, number, error);
}

bool pull_check_bases(const ProjectContext *context, GError **error)
{
    g_autoptr(json_t) pulls = store_planned_pulls(context->db, context->project->name, error);
    g_autoptr(json_t) tips = json_object();

    json_each (row, pulls) {
        json_t *state = json_object_get(row, "state");
        const char *base = json_text(state, "base");

        /* A branch that has gone, or cannot be fetched just now, changes no evidence. */
        if (!json_object_get(tips, base))
            json_object_set_new(
                tips, base,
                ask(context, json_pack("{ss+}", "head", "refs/heads/", base), "head", NULL));
        const char *tip = json_text(tips, base);
        if (tip && !json_text_is(state, "base_tip", tip) &&
            !check_base(context, json_integer_or(row, "number", 0), state, tip, error))
            return false;
    }
    return pulls != NULL;
}
