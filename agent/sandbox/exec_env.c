#include "agent/sandbox/exec_env.h"

#include <string.h>
#include <sys/stat.h>

#include "agent/sandbox/device_nodes.h"
#include "agent/sandbox/environment.h"
#include "agent/sandbox/mounts.h"
#include "agent/sandbox/quota.h"
#include "system/files.h"
#include "system/redact.h"

struct ExecEnv {
    const Sandbox *sandbox;
    const json_t *job, *devices;
    bool confines;
    GStrv env;
    json_t *secrets; /* name -> value */
    GStrv secret_values;
    json_t *mounts; /* what every command sees */
    json_t *nodes, *warnings;
    char *fingerprint, *dir, *seen_at, *compiler_cache;
    Quota quota, cache_quota;
};

static bool admit(const ExecEnv *exec, const json_t *run, const json_t *grants, GError **error)
{
    const Sandbox *sandbox = exec->sandbox;

    if (sandbox->trouble && json_text(run, "trust"))
        return bf_fail(error, BF_ERROR_INPUT,
                       "this agent refuses a stranger's code, since it has no sandbox: %s",
                       sandbox->trouble);
    if (!exec->confines && sandbox->policy->mode == POLICY_REQUIRED)
        return bf_fail(error, BF_ERROR_INPUT,
                       "this agent's policy requires a sandbox, and it has none: %s. Give it one, "
                       "or put \"sandbox\": \"auto\" in its policy to run jobs unconfined",
                       sandbox->trouble);
    return policy_admit(sandbox->policy, grants, exec->job, error);
}

/* Without an agent, they are the user's own variables. */
static bool take_secrets(ExecEnv *exec, const json_t *run, const json_t *grants, GError **error)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    const json_t *names = json_object_get(exec->job, "secrets");
    bool withheld = exec->sandbox && (json_text(run, "trust") || json_flag(run, "fork"));

    json_each (item, names) {
        const char *name = json_string_value(item);
        g_autofree char *value = withheld        ? NULL
                                 : exec->sandbox ? policy_secret(grants, name, error)
                                                 : g_strdup(g_environ_getenv(exec->env, name));
        if (!value && exec->sandbox && !withheld)
            return false;
        exec->env = g_environ_unsetenv(exec->env, name);
        if (value)
            json_object_set_new(exec->secrets, name, json_string_nocheck(value));
        if (value && strlen(value) >= REDACT_MIN_BYTES)
            g_strv_builder_add(values, value);
    }
    if (withheld && json_array_size(names))
        json_array_append_new(
            exec->warnings,
            json_sprintf("The job ran without its \"secrets\", since the code is a %s's.",
                         json_text(run, "trust") ? "stranger" : "fork"));
    exec->secret_values = g_strv_builder_end(values);
    return true;
}

static void plan_view(ExecEnv *exec, const json_t *run, const json_t *grants)
{
    g_autofree char *root = files_install_root();

    if (json_text(exec->job, "image")) {
        mounts_share(exec->mounts, exec->sandbox, MOUNT_READ, root);
        exec->env = environment_for_image(exec->env);
    } else {
        /* PoCL fails without a cache that it can write to. Its default is in the side's HOME. */
        exec->env = g_environ_unsetenv(exec->env, "POCL_CACHE_DIR");
        mounts_add_host(exec->mounts, exec->sandbox, exec->env, json_flag(exec->job, "network"));
    }
    json_each (path, json_object_get(exec->job, "mounts"))
        mounts_share(exec->mounts, exec->sandbox, MOUNT_READ, json_string_value(path));
    json_each (path, json_text(run, "trust") ? NULL : json_object_get(grants, "writable"))
        mounts_share(exec->mounts, exec->sandbox, MOUNT_WRITE, json_string_value(path));
}

ExecEnv *exec_env_new(const Sandbox *sandbox, const json_t *run, const json_t *job, GStrv env,
                      GError **error)
{
    g_autoptr(ExecEnv) exec = g_new(ExecEnv, 1);
    const json_t *grants =
        sandbox ? policy_grants(sandbox->policy, json_text_or(run, "project", "")) : NULL;

    *exec = (ExecEnv){.sandbox = sandbox,
                      .job = job,
                      .confines = sandbox && (!sandbox->trouble || json_text(job, "image")),
                      .env = g_strdupv(env),
                      .secrets = json_object(),
                      .mounts = json_array(),
                      .warnings = json_array()};
    if ((sandbox && !admit(exec, run, grants, error)) || !take_secrets(exec, run, grants, error))
        return NULL;
    if (!sandbox && json_text(job, "image"))
        json_array_append_new(exec->warnings,
                              json_string("The job ran on this host's own tools: only agents "
                                          "use its \"image\"."));
    if (exec->confines)
        plan_view(exec, run, grants);

    g_autoptr(json_t) asked =
        json_pack("[b O? O? O? O? O?]", exec->confines,
                  sandbox ? json_object_get(sandbox->policy->doc, "toolchains") : NULL,
                  json_object_get(job, "image"), json_object_get(job, "network"),
                  json_object_get(job, "mounts"), json_object_get(job, "secrets"));
    exec->fingerprint = sandbox ? json_to_line(asked) : NULL;
    return g_steal_pointer(&exec);
}

void exec_env_free(ExecEnv *exec)
{
    if (!exec)
        return;
    g_strfreev(exec->env);
    g_strfreev(exec->secret_values);
    json_decref(exec->secrets);
    json_decref(exec->mounts);
    json_decref(exec->nodes);
    json_decref(exec->warnings);
    g_free(exec->fingerprint);
    g_free(exec->dir);
    g_free(exec->seen_at);
    g_free(exec->compiler_cache);
    g_free(exec);
}

bool exec_env_confines(const ExecEnv *exec)
{
    return exec->confines;
}

GStrv exec_env_environment(const ExecEnv *exec)
{
    return exec->env;
}

const char *exec_env_fingerprint(const ExecEnv *exec)
{
    return exec->fingerprint;
}

json_t *exec_env_warnings(const ExecEnv *exec)
{
    return exec->warnings;
}

void exec_env_hand_over(const ExecEnv *exec, const char *dir)
{
    if (exec->confines && geteuid() == 0)
        files_give(dir, exec->sandbox->policy->uid, exec->sandbox->policy->gid);
}

/* Each is a mount of its own, so a job can neither swap one for a link nor reach our records. */
static const char *const side_folders[] = {"src", "prefix", "home", "tmp"};

bool exec_env_enter(ExecEnv *exec, const char *dir, const char *seen_at, GError **error)
{
    g_free(exec->dir);
    g_free(exec->seen_at);
    exec->dir = g_strdup(dir);
    exec->seen_at = g_strdup(seen_at);
    if (!exec->confines)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(side_folders); i++) {
        g_autofree char *path = g_build_filename(dir, side_folders[i], NULL);
        exec_env_hand_over(exec, path);
    }
    /* What a build has closed, an agent that is not root could neither count nor copy. */
    exec->quota = (Quota){
        .dir = exec->dir, .limit_bytes = exec->sandbox->policy->disk_mib << 20, .reopens = true};
    bool fits = quota_count(&exec->quota, error);
    exec->quota.reopens = false;
    return fits;
}

void exec_env_set_compiler_cache(ExecEnv *exec, const char *dir)
{
    g_free(exec->compiler_cache);
    exec->compiler_cache = g_strdup(dir);
    exec->cache_quota =
        (Quota){.dir = exec->compiler_cache, .limit_bytes = exec->quota.limit_bytes};
    if (!dir || !exec->confines)
        return;
    /* Only the folder itself: another build may be at work inside. */
    if (geteuid() == 0 && lchown(dir, exec->sandbox->policy->uid, exec->sandbox->policy->gid) != 0)
        return;
    if (!quota_count(&exec->cache_quota, NULL)) {
        files_empty(dir);
        quota_count(&exec->cache_quota, NULL);
    }
}

void exec_env_set_devices(ExecEnv *exec, const json_t *devices)
{
    g_autoptr(json_t) lost = json_array();

    if (!exec->confines)
        return;
    exec->devices = devices;
    exec->nodes = device_nodes_find("/", devices, lost);
    json_array_extend(exec->nodes, json_object_get(exec->sandbox->policy->doc, "devices"));
    json_each (id, lost)
        json_array_append_new(exec->warnings,
                              json_sprintf("The sandbox may lack the device %s: its file in /dev "
                                           "was not found. The policy's \"devices\" can name it.",
                                           json_string_value(id)));
}

static void add_side_folder(json_t *mounts, const ExecEnv *exec, const char *name,
                            const char *under)
{
    g_autofree char *source = g_build_filename(exec->dir, name, NULL);
    g_autofree char *target = g_build_filename(under, name, NULL);

    mounts_add(mounts, MOUNT_WRITE, source, target);
}

static json_t *view_for(const ExecEnv *exec, ExecUse use)
{
    json_t *mounts = json_copy(exec->mounts);

    if (use == EXEC_PROBE)
        return mounts;
    for (size_t i = 0; i < G_N_ELEMENTS(side_folders); i++)
        add_side_folder(mounts, exec, side_folders[i], exec->seen_at);
    /* The files that we ask a job to write are named by our own paths. */
    if (!g_str_equal(exec->dir, exec->seen_at))
        add_side_folder(mounts, exec, "tmp", exec->dir);
    if (use == EXEC_BUILD && exec->compiler_cache)
        mounts_add(mounts, MOUNT_WRITE, exec->compiler_cache, exec->compiler_cache);
    if (use != EXEC_BUILD && json_array_size(exec->nodes) && !json_text(exec->job, "image"))
        mounts_add_drivers(mounts);
    json_each (node, use == EXEC_BUILD ? NULL : exec->nodes)
        mounts_add(mounts, MOUNT_DEVICE, json_string_value(node), json_string_value(node));
    return mounts;
}

/* With the groups, such as `render`, that own the devices. */
static char *describe_user(const Policy *policy, const json_t *mounts)
{
    if (geteuid() != 0)
        return g_strdup("-");
    GString *ids = g_string_new(NULL);
    struct stat info;

    g_string_printf(ids, "%u:%u", policy->uid, policy->gid);
    json_each (mount, mounts) {
        if (json_integer_or(mount, "kind", 0) == MOUNT_DEVICE &&
            stat(json_text(mount, "source"), &info) == 0 && info.st_gid != 0)
            g_string_append_printf(ids, ":%u", info.st_gid);
    }
    return g_string_free(ids, false);
}

static GStrv command_line(const ExecEnv *exec, ExecUse use, const ProcessSpec *spec)
{
    const Policy *policy = exec->sandbox->policy;
    const char *image = json_text(exec->job, "image");
    bool network = json_flag(exec->job, "network");
    g_autoptr(json_t) mounts = view_for(exec, use);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *root = files_install_root();
    g_autofree char *init = g_build_filename(root, "lib", "benchfarm-init", NULL);
    g_autofree char *user = describe_user(policy, mounts);
    const gint64 limits[] = {policy->memory_mib, policy->processes, policy->disk_mib};

    if (image)
        mounts_to_launcher(mounts, network, json_object_get(policy->doc, "launcher"), image,
                           use >= EXEC_RUN ? exec->devices : NULL, words);
    else
        mounts_to_bubblewrap(mounts, network, words);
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
    ExecEnv *exec = context;

    return (!exec->dir || quota_check(&exec->quota, error)) &&
           (!exec->compiler_cache || quota_check(&exec->cache_quota, error));
}

Process *exec_env_start(ExecEnv *exec, ExecUse use, ProcessSpec spec, GError **error)
{
    if (!exec)
        return process_start(&spec, error);
    g_auto(GStrv) env = g_strdupv((char **)spec.env);
    json_t *secrets = use == EXEC_BUILD || use == EXEC_RUN ? exec->secrets : NULL, *value;
    const char *name;

    json_object_foreach (secrets, name, value)
        env = g_environ_setenv(env, name, json_string_value(value), true);
    if (use >= EXEC_RUN)
        env = device_nodes_renumber(env, exec->devices);
    spec.env = env;
    spec.secrets = (const char *const *)exec->secret_values;
    if (!exec->confines)
        return process_start(&spec, error);

    g_auto(GStrv) argv = command_line(exec, use, &spec);
    g_auto(GStrv) outside = json_text(exec->job, "image") ? environment_for_launcher() : NULL;
    Confinement confinement = {env, (size_t)exec->sandbox->policy->output_mib << 20, check_disk,
                               exec};
    char *nothing[] = {NULL};

    spec.argv = (const char *const *)argv;
    spec.dir = "/";
    spec.env = outside ? outside : nothing;
    spec.confinement = &confinement;
    return process_start(&spec, error);
}

char *exec_env_run(ExecEnv *exec, ExecUse use, ProcessSpec spec, const char *what, double timeout_s,
                   GError **error)
{
    spec.output_limit = PROCESS_HELPER_OUTPUT_BYTES;
    g_autoptr(Process) process = exec_env_start(exec, use, spec, error);

    return process ? process_finish(process, what, timeout_s, error) : NULL;
}

void exec_env_redact(const ExecEnv *exec, json_t *value)
{
    const char *key;
    json_t *member;

    if (!*exec->secret_values)
        return;
    if (json_is_string(value)) {
        g_autofree char *text = g_strdup(json_string_value(value));
        redact(text, strlen(text), (const char *const *)exec->secret_values);
        json_string_set(value, text);
    }
    json_each (item, value)
        exec_env_redact(exec, item);
    json_object_foreach (value, key, member)
        exec_env_redact(exec, member);
}
