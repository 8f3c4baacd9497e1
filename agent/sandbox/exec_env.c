#include "agent/sandbox/exec_env.h"

#include <string.h>
#include <sys/stat.h>

#include "agent/sandbox/device_nodes.h"
#include "agent/sandbox/environment.h"
#include "agent/sandbox/mounts.h"
#include "agent/sandbox/quota.h"
#include "system/files.h"
#include "system/redact.h"

struct Cell {
    const Sandbox *sandbox;
    const json_t *job, *devices;
    bool confines;
    GStrv env;
    json_t *secrets; /* name -> value */
    GStrv secret_values;
    json_t *view; /* what every command sees */
    json_t *nodes, *warnings;
    char *fingerprint, *dir, *seen_at, *compiler_cache;
    Quota quota, cache_quota;
};

static bool admit(const Cell *cell, const json_t *run, const json_t *grants, GError **error)
{
    const Sandbox *sandbox = cell->sandbox;

    if (sandbox->trouble && json_text(run, "trust"))
        return bf_fail(error, BF_ERROR_INPUT,
                       "this agent refuses a stranger's code, since it has no sandbox: %s",
                       sandbox->trouble);
    if (!cell->confines && sandbox->policy->mode == POLICY_REQUIRED)
        return bf_fail(error, BF_ERROR_INPUT,
                       "this agent's policy requires a sandbox, and it has none: %s. Give it one, "
                       "or put \"sandbox\": \"auto\" in its policy to run jobs unconfined",
                       sandbox->trouble);
    return policy_admit(sandbox->policy, grants, cell->job, error);
}

/* Without an agent, they are the user's own variables. */
static bool take_secrets(Cell *cell, const json_t *run, const json_t *grants, GError **error)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    const json_t *names = json_object_get(cell->job, "secrets");
    bool withheld = cell->sandbox && (json_text(run, "trust") || json_flag(run, "fork"));

    json_each (item, names) {
        const char *name = json_string_value(item);
        g_autofree char *value = withheld        ? NULL
                                 : cell->sandbox ? policy_secret(grants, name, error)
                                                 : g_strdup(g_environ_getenv(cell->env, name));
        if (!value && cell->sandbox && !withheld)
            return false;
        cell->env = g_environ_unsetenv(cell->env, name);
        if (value)
            json_object_set_new(cell->secrets, name, json_string_nocheck(value));
        if (value && strlen(value) >= REDACT_MIN_BYTES)
            g_strv_builder_add(values, value);
    }
    if (withheld && json_array_size(names))
        json_array_append_new(
            cell->warnings,
            json_sprintf("The job ran without its \"secrets\", since the code is a %s's.",
                         json_text(run, "trust") ? "stranger" : "fork"));
    cell->secret_values = g_strv_builder_end(values);
    return true;
}

static void plan_view(Cell *cell, const json_t *run, const json_t *grants)
{
    g_autofree char *root = files_install_root();

    if (json_text(cell->job, "image")) {
        view_share(cell->view, cell->sandbox, VIEW_READ, root);
        cell->env = environment_for_image(cell->env);
    } else {
        /* PoCL fails without a cache that it can write to. Its default is in the side's HOME. */
        cell->env = g_environ_unsetenv(cell->env, "POCL_CACHE_DIR");
        view_add_host(cell->view, cell->sandbox, cell->env, json_flag(cell->job, "network"));
    }
    json_each (path, json_object_get(cell->job, "mounts"))
        view_share(cell->view, cell->sandbox, VIEW_READ, json_string_value(path));
    json_each (path, json_text(run, "trust") ? NULL : json_object_get(grants, "writable"))
        view_share(cell->view, cell->sandbox, VIEW_WRITE, json_string_value(path));
}

Cell *cell_new(const Sandbox *sandbox, const json_t *run, const json_t *job, GStrv env,
               GError **error)
{
    g_autoptr(Cell) cell = g_new(Cell, 1);
    const json_t *grants =
        sandbox ? policy_grants(sandbox->policy, json_text_or(run, "project", "")) : NULL;

    *cell = (Cell){.sandbox = sandbox,
                   .job = job,
                   .confines = sandbox && (!sandbox->trouble || json_text(job, "image")),
                   .env = g_strdupv(env),
                   .secrets = json_object(),
                   .view = json_array(),
                   .warnings = json_array()};
    if ((sandbox && !admit(cell, run, grants, error)) || !take_secrets(cell, run, grants, error))
        return NULL;
    if (!sandbox && json_text(job, "image"))
        json_array_append_new(cell->warnings,
                              json_string("The job ran on this host's own tools: only agents "
                                          "use its \"image\"."));
    if (cell->confines)
        plan_view(cell, run, grants);

    g_autoptr(json_t) asked =
        json_pack("[b O? O? O? O? O?]", cell->confines,
                  sandbox ? json_object_get(sandbox->policy->doc, "toolchains") : NULL,
                  json_object_get(job, "image"), json_object_get(job, "network"),
                  json_object_get(job, "mounts"), json_object_get(job, "secrets"));
    cell->fingerprint = sandbox ? json_to_line(asked) : NULL;
    return g_steal_pointer(&cell);
}

void cell_free(Cell *cell)
{
    if (!cell)
        return;
    g_strfreev(cell->env);
    g_strfreev(cell->secret_values);
    json_decref(cell->secrets);
    json_decref(cell->view);
    json_decref(cell->nodes);
    json_decref(cell->warnings);
    g_free(cell->fingerprint);
    g_free(cell->dir);
    g_free(cell->seen_at);
    g_free(cell->compiler_cache);
    g_free(cell);
}

bool cell_confines(const Cell *cell)
{
    return cell->confines;
}

GStrv cell_environment(const Cell *cell)
{
    return cell->env;
}

const char *cell_fingerprint(const Cell *cell)
{
    return cell->fingerprint;
}

json_t *cell_warnings(const Cell *cell)
{
    return cell->warnings;
}

void cell_hand_over(const Cell *cell, const char *dir)
{
    if (cell->confines && geteuid() == 0)
        files_give(dir, cell->sandbox->policy->uid, cell->sandbox->policy->gid);
}

/* Each is a mount of its own, so a job can neither swap one for a link nor reach our records. */
static const char *const side_folders[] = {"src", "prefix", "home", "tmp"};

bool cell_enter(Cell *cell, const char *dir, const char *seen_at, GError **error)
{
    g_free(cell->dir);
    g_free(cell->seen_at);
    cell->dir = g_strdup(dir);
    cell->seen_at = g_strdup(seen_at);
    if (!cell->confines)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(side_folders); i++) {
        g_autofree char *path = g_build_filename(dir, side_folders[i], NULL);
        cell_hand_over(cell, path);
    }
    /* What a build has closed, an agent that is not root could neither count nor copy. */
    cell->quota = (Quota){
        .dir = cell->dir, .limit_bytes = cell->sandbox->policy->disk_mib << 20, .reopens = true};
    bool fits = quota_count(&cell->quota, error);
    cell->quota.reopens = false;
    return fits;
}

void cell_set_compiler_cache(Cell *cell, const char *dir)
{
    g_free(cell->compiler_cache);
    cell->compiler_cache = g_strdup(dir);
    cell->cache_quota =
        (Quota){.dir = cell->compiler_cache, .limit_bytes = cell->quota.limit_bytes};
    if (!dir || !cell->confines)
        return;
    /* Only the folder itself: another build may be at work inside. */
    if (geteuid() == 0 && lchown(dir, cell->sandbox->policy->uid, cell->sandbox->policy->gid) != 0)
        return;
    if (!quota_count(&cell->cache_quota, NULL)) {
        files_empty(dir);
        quota_count(&cell->cache_quota, NULL);
    }
}

void cell_set_devices(Cell *cell, const json_t *devices)
{
    g_autoptr(json_t) lost = json_array();

    if (!cell->confines)
        return;
    cell->devices = devices;
    cell->nodes = nodes_find("/", devices, lost);
    json_array_extend(cell->nodes, json_object_get(cell->sandbox->policy->doc, "devices"));
    json_each (id, lost)
        json_array_append_new(cell->warnings,
                              json_sprintf("The sandbox may lack the device %s: its file in /dev "
                                           "was not found. The policy's \"devices\" can name it.",
                                           json_string_value(id)));
}

static void add_side_folder(json_t *view, const Cell *cell, const char *name, const char *under)
{
    g_autofree char *source = g_build_filename(cell->dir, name, NULL);
    g_autofree char *target = g_build_filename(under, name, NULL);

    view_add(view, VIEW_WRITE, source, target);
}

static json_t *view_for(const Cell *cell, CellUse use)
{
    json_t *view = json_copy(cell->view);

    if (use == CELL_PROBE)
        return view;
    for (size_t i = 0; i < G_N_ELEMENTS(side_folders); i++)
        add_side_folder(view, cell, side_folders[i], cell->seen_at);
    /* The files that we ask a job to write are named by our own paths. */
    if (!g_str_equal(cell->dir, cell->seen_at))
        add_side_folder(view, cell, "tmp", cell->dir);
    if (use == CELL_BUILD && cell->compiler_cache)
        view_add(view, VIEW_WRITE, cell->compiler_cache, cell->compiler_cache);
    if (use != CELL_BUILD && json_array_size(cell->nodes) && !json_text(cell->job, "image"))
        view_add_drivers(view);
    json_each (node, use == CELL_BUILD ? NULL : cell->nodes)
        view_add(view, VIEW_DEVICE, json_string_value(node), json_string_value(node));
    return view;
}

/* With the groups, such as `render`, that own the devices. */
static char *describe_user(const Policy *policy, const json_t *view)
{
    if (geteuid() != 0)
        return g_strdup("-");
    GString *ids = g_string_new(NULL);
    struct stat info;

    g_string_printf(ids, "%u:%u", policy->uid, policy->gid);
    json_each (mount, view) {
        if (json_integer_or(mount, "kind", 0) == VIEW_DEVICE &&
            stat(json_text(mount, "source"), &info) == 0 && info.st_gid != 0)
            g_string_append_printf(ids, ":%u", info.st_gid);
    }
    return g_string_free(ids, false);
}

static GStrv command_line(const Cell *cell, CellUse use, const ProcessSpec *spec)
{
    const Policy *policy = cell->sandbox->policy;
    const char *image = json_text(cell->job, "image");
    bool network = json_flag(cell->job, "network");
    g_autoptr(json_t) view = view_for(cell, use);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *root = files_install_root();
    g_autofree char *init = g_build_filename(root, "lib", "benchfarm-init", NULL);
    g_autofree char *user = describe_user(policy, view);
    const gint64 limits[] = {policy->memory_mib, policy->processes, policy->disk_mib};

    if (image)
        view_to_launcher(view, network, json_object_get(policy->doc, "launcher"), image,
                         use >= CELL_RUN ? cell->devices : NULL, words);
    else
        view_to_bubblewrap(view, network, words);
    g_strv_builder_add(words, init);
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, limits[i]);
        g_strv_builder_add(words, number);
    }
    g_strv_builder_add_many(words, user, spec->dir, NULL);
    g_strv_builder_addv(words, (const char **)spec->argv);
    return g_strv_builder_end(words);
}

static bool check_disk(void *context, GError **error)
{
    Cell *cell = context;

    return (!cell->dir || quota_check(&cell->quota, error)) &&
           (!cell->compiler_cache || quota_check(&cell->cache_quota, error));
}

Process *cell_start(Cell *cell, CellUse use, ProcessSpec spec, GError **error)
{
    if (!cell)
        return process_start(&spec, error);
    g_auto(GStrv) env = g_strdupv((char **)spec.env);
    json_t *secrets = use == CELL_BUILD || use == CELL_RUN ? cell->secrets : NULL, *value;
    const char *name;

    json_object_foreach (secrets, name, value)
        env = g_environ_setenv(env, name, json_string_value(value), true);
    if (use >= CELL_RUN)
        env = nodes_renumber(env, cell->devices);
    spec.env = env;
    spec.secrets = (const char *const *)cell->secret_values;
    if (!cell->confines)
        return process_start(&spec, error);

    g_auto(GStrv) argv = command_line(cell, use, &spec);
    g_auto(GStrv) outside = json_text(cell->job, "image") ? environment_for_launcher() : NULL;
    Confinement confinement = {env, (size_t)cell->sandbox->policy->output_mib << 20, check_disk,
                               cell};
    char *nothing[] = {NULL};

    spec.argv = (const char *const *)argv;
    spec.dir = "/";
    spec.env = outside ? outside : nothing;
    spec.confinement = &confinement;
    return process_start(&spec, error);
}

char *cell_run(Cell *cell, CellUse use, ProcessSpec spec, const char *what, double timeout_s,
               GError **error)
{
    spec.output_limit = PROCESS_HELPER_OUTPUT_BYTES;
    g_autoptr(Process) process = cell_start(cell, use, spec, error);

    return process ? process_finish(process, what, timeout_s, error) : NULL;
}

void cell_redact(const Cell *cell, json_t *value)
{
    const char *key;
    json_t *member;

    if (!*cell->secret_values)
        return;
    if (json_is_string(value)) {
        g_autofree char *text = g_strdup(json_string_value(value));
        redact(text, strlen(text), (const char *const *)cell->secret_values);
        json_string_set(value, text);
    }
    json_each (item, value)
        cell_redact(cell, item);
    json_object_foreach (value, key, member)
        cell_redact(cell, member);
}
