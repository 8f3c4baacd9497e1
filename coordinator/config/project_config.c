#include "coordinator/config/project_config.h"

#include <string.h>

#include "core/base/shape.h"
#include "core/job/job_check.h"
#include "forge/web.h"
#include "source/remote/url.h"

enum { POLL_S = 60, POLL_BESIDE_WEBHOOKS_S = 300, MAX_NAME_BYTES = 60 };

static const Shape project_keys[] = {
    {"name", .kind = SHAPE_TEXT, .required = true},
    {"repository", .kind = SHAPE_TEXT, .required = true},
    {"jobs", .kind = SHAPE_ARRAY, .required = true},
    {"targets", .kind = SHAPE_TEXTS},
    {"paths", .kind = SHAPE_TEXTS},
    {"forge", .kind = SHAPE_OBJECT},
    {"poll_s", .kind = SHAPE_INTEGER, .min = 1, .max = 86400},
    {"trusted", .kind = SHAPE_TEXTS},
    {"trust_writers", .kind = SHAPE_BOOLEAN},
    {"always_comment", .kind = SHAPE_BOOLEAN},
    {"nightly", .kind = SHAPE_OBJECT},
    {"alert_webhook", .kind = SHAPE_TEXT},
    {0},
};

static const Shape rule_keys[] = {
    {"file", .kind = SHAPE_TEXT, .required = true},
    {"targets", .kind = SHAPE_TEXTS},
    {"paths", .kind = SHAPE_TEXTS},
    {"when", .kind = SHAPE_TEXT},
    {0},
};

static const Shape nightly_keys[] = {
    {"schedule", .kind = SHAPE_TEXT},  {"time_zone", .kind = SHAPE_TEXT},
    {"branch", .kind = SHAPE_TEXT},    {"pin", .kind = SHAPE_TEXT},
    {"bisect", .kind = SHAPE_BOOLEAN}, {0},
};

/* One that could match nothing would let every pull request pass unmeasured. */
static bool check_glob(const char *glob, GError **error)
{
    if (!*glob || *glob == '/' || g_str_has_prefix(glob, "./") || g_str_has_suffix(glob, "/") ||
        strstr(glob, "**") || strpbrk(glob, "[{"))
        return bf_fail(error, BF_ERROR_INPUT,
                       "\"%s\" is not a pattern for files: write it from the repository's top, "
                       "such as src/*, with only ? and *, which also crosses slashes",
                       glob);
    return true;
}

static bool check_filters(const json_t *object, GError **error)
{
    const json_t *paths = json_object_get(object, "paths");

    json_each (item, paths) {
        const char *glob = json_string_value(item);
        if (!check_glob(glob + (*glob == '!'), error))
            return false;
    }
    return job_check_targets(json_object_get(object, "targets"), error);
}

/* Turns each string into the object that it is short for. */
static bool load_rules(json_t *rules, GError **error)
{
    for (size_t i = 0; i < json_array_size(rules); i++) {
        if (json_is_string(json_array_get(rules, i)))
            json_array_set_new(rules, i, json_pack("{sO}", "file", json_array_get(rules, i)));
        json_t *rule = json_array_get(rules, i);
        if (!shape_check(rule, rule_keys, "jobs", error) ||
            !check_glob(json_text(rule, "file"), error) || !check_filters(rule, error) ||
            !shape_check_word(json_text_or(rule, "when", "pulls"),
                              (const char *[]){"pulls", "nightly", NULL}, "\"when\"", error))
            return false;
    }
    return json_array_size(rules) > 0 || bf_fail(error, BF_ERROR_INPUT, "\"jobs\" is empty");
}

static bool load_nightly(Project *project, GError **error)
{
    const char *schedule = json_text(project->nightly, "schedule");

    if (!shape_check(project->nightly, nightly_keys, "nightly", error))
        return false;
    if (schedule)
        project->cron =
            cron_parse(schedule, json_text_or(project->nightly, "time_zone", "UTC"), error);
    return project->cron || !schedule;
}

static bool check_name(const char *name, GError **error)
{
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");

    return (!name[length] && length <= MAX_NAME_BYTES) ||
           bf_fail(error, BF_ERROR_INPUT, "\"name\" may have up to %d letters, digits, _ and -",
                   MAX_NAME_BYTES);
}

Project *project_load(json_t *doc, const char *ca_file, GError **error)
{
    g_autoptr(Project) project = g_new0(Project, 1);

    project->doc = json_deep_copy(doc);
    if (!shape_check(project->doc, project_keys, "", error))
        return NULL;
    project->name = json_text(project->doc, "name");
    project->repository = json_text(project->doc, "repository");
    project->ca_file = ca_file;
    project->nightly = json_object_get(project->doc, "nightly");

    const char *alert_webhook = json_text(doc, "alert_webhook");
    g_autoptr(Url) url =
        check_name(project->name, error) ? url_parse(project->repository, error) : NULL;
    if (!url || !load_rules(json_object_get(project->doc, "jobs"), error) ||
        !check_filters(doc, error) || (project->nightly && !load_nightly(project, error)) ||
        (alert_webhook && !web_check_url(alert_webhook, error)))
        return NULL;
    if (!json_object_get(doc, "forge") && !project->nightly)
        return bf_fail_null(error, BF_ERROR_INPUT,
                            "it has neither a \"forge\" nor a \"nightly\", so nothing would run");
    if (json_object_get(doc, "forge")) {
        project->webhooks = project_open_forge(project, NULL, error);
        if (!project->webhooks)
            return NULL;
        project->poll_s = (int)json_number_or(
            doc, "poll_s",
            forge_takes_webhooks(project->webhooks) ? POLL_BESIDE_WEBHOOKS_S : POLL_S);
    }
    return g_steal_pointer(&project);
}

void project_free(Project *project)
{
    if (!project)
        return;
    forge_free(project->webhooks);
    cron_free(project->cron);
    json_decref(project->doc);
    g_free(project);
}

Forge *project_open_forge(const Project *project, const Stop *stop, GError **error)
{
    ForgeOptions options = {json_object_get(project->doc, "forge"), project->repository,
                            project->ca_file, stop};

    return forge_new(&options, error);
}
