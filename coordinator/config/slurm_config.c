#include "coordinator/config/slurm_config.h"

#include <string.h>

#include "core/base/shape.h"

static const Shape keys[] = {
    {"coordinators", .kind = SHAPE_TEXTS, .required = true},
    {"pools", .kind = SHAPE_ARRAY, .required = true},
    {"poll_s", .kind = SHAPE_NUMBER, .min = 0.1, .max = 60},
    {0},
};

static const Shape pool_keys[] = {
    {"target", .kind = SHAPE_TEXT},
    {"max_jobs", .kind = SHAPE_INTEGER, .required = true, .min = 1, .max = 10000},
    {"state", .kind = SHAPE_TEXT, .required = true},
    {"sbatch", .kind = SHAPE_TEXTS},
    {"agent", .kind = SHAPE_TEXT},
    {"flags", .kind = SHAPE_TEXTS},
    {"setup", .kind = SHAPE_TEXT},
    {"connect_s", .kind = SHAPE_INTEGER, .min = 1, .max = 86400},
    {"idle_s", .kind = SHAPE_INTEGER, .min = 1, .max = 86400},
    {0},
};

/* With these a job would be hidden from us, run twice or not at all, or go without its key. */
static const char *const reserved[] = {
    "array",   "clusters",  "export", "export-file", "get-user-env", "help", "job-name", "quiet",
    "requeue", "test-only", "uid",    "usage",       "version",      "wait", "wrap",
};

static bool check_option(const char *option, GError **error)
{
    /* A bare word would be taken for the script. */
    if (!g_regex_match_simple("^--[a-z][a-z-]*(=|\\z)", option, G_REGEX_RAW, 0))
        return bf_fail(error, BF_ERROR_INPUT,
                       "write each of \"sbatch\" as --name or --name=value, not \"%.60s\"", option);
    g_autofree char *name = g_strndup(option + 2, strcspn(option + 2, "="));
    for (size_t i = 0; i < G_N_ELEMENTS(reserved); i++) {
        /* sbatch takes abbreviations. */
        if (g_str_has_prefix(reserved[i], name))
            return bf_fail(error, BF_ERROR_INPUT, "\"sbatch\" may not have --%s", reserved[i]);
    }
    return true;
}

static const json_t *find_pool(const json_t *settings, const char *target)
{
    json_each (pool, json_object_get(settings, "pools")) {
        if (g_strcmp0(json_text(pool, "target"), target) == 0)
            return pool;
    }
    return NULL;
}

static bool check_pool(const json_t *settings, json_t *pool, GError **error)
{
    if (!shape_check(pool, pool_keys, "", error))
        return false;
    if (find_pool(settings, json_text(pool, "target")) != pool)
        return bf_fail(error, BF_ERROR_INPUT, "another pool has that target");
    if (!g_path_is_absolute(json_text(pool, "state")))
        return bf_fail(error, BF_ERROR_INPUT, "\"state\" must be an absolute path");
    json_each (option, json_object_get(pool, "sbatch")) {
        if (!check_option(json_string_value(option), error))
            return false;
    }
    return true;
}

bool slurm_check(json_t *settings, GError **error)
{
    if (!settings)
        return true;
    if (!shape_check(settings, keys, "slurm", error))
        return false;
    if (json_array_size(json_object_get(settings, "coordinators")) == 0)
        return bf_fail(error, BF_ERROR_INPUT,
                       "\"slurm.coordinators\" must say where agents connect, such as "
                       "[\"tcp://farm.example:7474\"]");
    json_each (pool, json_object_get(settings, "pools")) {
        if (!check_pool(settings, pool, error)) {
            g_prefix_error(error, "Slurm pool %zu (%.60s): ", pool_index + 1,
                           json_text_or(pool, "target", "no target"));
            return false;
        }
    }
    return true;
}

SlurmPool slurm_pool(const json_t *settings, const char *target)
{
    const json_t *pool = find_pool(settings, target);

    return (SlurmPool){.target = json_text(pool, "target"),
                       .agent = json_text_or(pool, "agent", "benchfarm-agent"),
                       .state = json_text_or(pool, "state", "the state folder"),
                       .setup = json_text(pool, "setup"),
                       .sbatch = json_object_get(pool, "sbatch"),
                       .flags = json_object_get(pool, "flags"),
                       .coordinators = json_object_get(settings, "coordinators"),
                       .max_jobs = (int)json_number_or(pool, "max_jobs", 0),
                       .connect_s = (int)json_number_or(pool, "connect_s", 300),
                       .idle_s = (int)json_number_or(pool, "idle_s", 60)};
}

bool slurm_serves(const Config *config, const char *target)
{
    return find_pool(json_object_get(config->doc, "slurm"), target) != NULL;
}
