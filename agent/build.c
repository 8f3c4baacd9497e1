#include "agent/build.h"

#include "agent/compiler_cache.h"
#include "agent/environment.h"
#include "agent/handover.h"
#include "agent/outputs.h"
#include "agent/toolchain.h"
#include "agent/turns.h"
#include "agent/venv.h"
#include "core/axes.h"
#include "core/command.h"
#include "core/text.h"

void build_free(Build *build)
{
    if (!build)
        return;
    build_cache_release(build->slot);
    cell_free(build->cell);
    g_free(build->checkout);
    g_free(build->seen_at);
    g_strfreev(build->env);
    json_decref(build->provenance);
    g_free(build);
}

static char *cache_key(const Task *task, const Job *job, const Cell *cell, const char *tree,
                       GStrv env, const char *toolchain)
{
    g_autofree char *variables = environment_fingerprint(env);
    g_autoptr(json_t) parts = json_from_strv((const char *[]){
        json_text_or(task->run->doc, "project", ""), tree, job->build ? job->build : "", variables,
        toolchain, json_text(task->run->doc, "trust"), NULL});

    /* Another's build may hold secrets, and a fork's was made without them. */
    if (json_flag(task->run->doc, "fork"))
        json_array_append_new(parts, json_true());
    if (cell_fingerprint(cell))
        json_array_append_new(parts, json_pack("[s]", cell_fingerprint(cell)));
    g_autofree char *text = json_to_line(parts);
    return text_digest(text, BUILD_KEY_DIGITS);
}

/* Leaves the command's log in `*log`. */
static bool run_build(const Task *task, const Job *job, Side side, const Build *build,
                      const Venv *venv, char **log, GError **error)
{
    g_auto(GStrv) env =
        environment_steer_python(venv_enter(g_strdupv(build->env), build->slot->dir), task->origin);
    g_autofree char *compiler_cache = compiler_cache_use(task, job, side, build->slot->dir, &env);
    g_auto(GStrv) argv = command_in_shell(job->build);
    ProcessSpec spec = {
        .argv = (const char *const *)argv, .dir = build->checkout, .env = env, .stop = task->stop};

    cell_set_compiler_cache(build->cell, compiler_cache);
    g_autoptr(Process) process = cell_start(build->cell, CELL_BUILD, spec, error);
    if (!process)
        return false;
    bool built = process_wait(process, job->build_timeout_s, error);
    cell_set_compiler_cache(build->cell, NULL);
    g_autofree char *output = process_log(process);
    *log = g_strconcat(venv_note(venv), output, NULL);
    /* Entering again adds up what it made, before we read any of it. */
    return built && venv_check_build(venv, output, error) &&
           cell_enter(build->cell, build->slot->dir, build->seen_at, error);
}

static bool fill_slot(const Task *task, const Job *job, Side side, const Build *build,
                      const char *tree, char **log, GError **error)
{
    double started = clock_now_s();

    if (!objects_checkout(task->objects, tree, build->checkout, error) ||
        !cell_enter(build->cell, build->slot->dir, build->seen_at, error))
        return false;
    g_autoptr(Venv) venv =
        job->build ? venv_make(build->cell, build->slot->dir, build->env, task->stop) : NULL;
    g_autoptr(GHashTable) before = outputs_survey(build->slot->dir, build_cache_folders);
    if (job->build && !run_build(task, job, side, build, venv, log, error))
        return false;

    g_autofree char *made = outputs_digest(build->slot->dir, build_cache_folders, before);
    g_autofree char *both = g_strconcat(tree, made, NULL);
    g_autofree char *digest = text_digest(both, 64);
    g_autoptr(json_t) record =
        json_pack("{ss sf ss?}", "digest", digest, "build_s", clock_now_s() - started, "log", *log);
    return build_cache_store(build->slot, record, error);
}

typedef struct {
    const char *tree;
    Side side, variant;
    bool to_run;
} Order;

static char *describe_tools(const Task *task, const Job *job, Cell *cell, GStrv env, GError **error)
{
    g_autoptr(Lock) turn = NULL;

    if (!job->build && !job->toolchain)
        return g_strdup("");
    return turns_take(task, TURN_BUILD, &turn, error)
               ? toolchain_describe_in(cell, env, job->toolchain, task->stop, error)
               : NULL;
}

/* No confined run gets to write to the cached build. */
static bool ready_to_run(const Task *task, Build *build, GError **error)
{
    if (cell_confines(build->cell) &&
        !build_cache_detach(build->slot, task->cache_dir, task->stop, error))
        return false;
    g_free(build->checkout);
    build->checkout = g_build_filename(build->slot->dir, "src", NULL);
    cell_set_devices(build->cell, task->devices);
    return cell_enter(build->cell, build->slot->dir, build->seen_at, error);
}

static bool make(const Task *task, const Job *job, Order order, Build *build, char **log,
                 GError **error)
{
    const Variant *settings = &job->variants[order.variant];
    g_auto(GStrv) env =
        environment_for_job(cell_environment(build->cell), job, settings, task->devices);
    g_autofree char *toolchain = describe_tools(task, job, build->cell, env, error);
    g_autoptr(Lock) turn = NULL;

    if (!toolchain)
        return false;
    g_autofree char *key = cache_key(task, job, build->cell, order.tree, env, toolchain);
    build->slot = build_cache_take(task->cache_dir, key, task->stop, error);
    if (!build->slot || (job->build && !turns_take(task, TURN_BUILD, &turn, error)))
        return false;
    build->checkout = g_build_filename(build->slot->dir, "src", NULL);
    build->seen_at =
        g_strdup(cell_confines(build->cell) ? build->slot->built_in : build->slot->dir);
    env = environment_redirect(env, task->origin, build->checkout);
    build->env = environment_in(env, build->seen_at, task->devices, job, settings);
    build->args = settings->args;
    json_object_update_new(build->provenance,
                           json_pack("{ss ss ss sb}", "tree", order.tree, "key", key, "toolchain",
                                     toolchain, "cached", build->slot->record != NULL));

    if (build->slot->record)
        *log = g_strdup(json_text(build->slot->record, "log"));
    else if (!fill_slot(task, job, order.side, build, order.tree, log, error))
        return false;
    build->env = venv_expose(venv_enter(build->env, build->seen_at), build->seen_at);
    build->env = environment_steer_python(build->env, task->origin);
    json_object_update(build->provenance, build->slot->record);
    json_object_del(build->provenance, "log");
    return !order.to_run || ready_to_run(task, build, error);
}

/* A side that another task has built is only checked out. */
static bool take_over(const Task *task, const Job *job, const json_t *side, Order order,
                      Build *build, GError **error)
{
    Job unbuilt = *job;
    g_autofree char *log = NULL;

    unbuilt.build = unbuilt.toolchain = NULL;
    order.tree = json_text_or(side, "tree", "");
    if (!make(task, &unbuilt, order, build, &log, error))
        return false;
    json_object_update(build->provenance, json_object_get(side, "build"));
    return true;
}

Build *build_make(const Task *task, const Job *job, Side revision, Side variant, bool to_run,
                  json_t **failure)
{
    g_autoptr(Build) build = g_new0(Build, 1);
    g_autoptr(GError) error = NULL;
    g_autofree char *log = NULL;
    Side side = task->run->across_commits ? revision : variant;
    g_autofree char *name =
        task->run->across_commits && task->run->comparison_count > 1
            ? g_strdup_printf("%s commit, %s variant", side_name(revision), side_name(variant))
            : g_strdup(side_name(side));

    task_progress(task, "building %s", name);
    build->provenance = json_pack("{ss}", "side", name);
    const json_t *built = handover_find(task, revision, variant);
    Order order = {task->run->revisions[revision].tree, side, variant, to_run};
    build->cell = cell_new(task->sandbox, task->run->doc, job->doc, task->env, &error);
    bool made = build->cell && (built ? take_over(task, job, built, order, build, &error)
                                      : make(task, job, order, build, &log, &error));
    g_autofree char *log_name = g_strconcat("build of ", name, NULL);
    if (log)
        made &= task->on_log(task->context, log_name, log, error ? NULL : &error);
    if (made)
        return g_steal_pointer(&build);

    g_autofree char *subject = g_strdup_printf("the %s build", side_name(side));
    if (bf_error_is(error, BF_ERROR_BENCHMARK))
        g_prefix_error(&error, "failed: it ");
    *failure =
        task_process_failure(error, side, subject, "build_timeout_s", job->build_timeout_s, log);
    return NULL;
}

Process *build_start(const Build *build, const Task *task, CellUse use, const char *command,
                     json_t *point, json_t *variables, ProcessSpec spec, GError **error)
{
    g_autofree char *expanded = command_expand(command, point, build->args);
    g_autofree char *seed = g_strdup_printf("%u", task->run->seed);
    g_auto(GStrv) env = g_environ_setenv(g_strdupv(build->env), "BENCHFARM_SEED", seed, true);
    const char *name;
    json_t *value;

    g_autofree char *shard = g_strdup_printf("%d", task->shard.index);
    g_autofree char *shards = g_strdup_printf("%d", MAX(task->shard.count, 1));
    env = g_environ_setenv(g_environ_setenv(env, "BENCHFARM_SHARD", shard, true),
                           "BENCHFARM_SHARDS", shards, true);
    json_object_foreach (point, name, value) {
        g_autofree char *variable = command_axis_variable(name);
        g_autofree char *text = axes_value_text(value);
        env = g_environ_setenv(env, variable, text, true);
    }
    json_object_foreach (variables, name, value)
        env = g_environ_setenv(env, name, json_string_value(value), true);
    g_auto(GStrv) argv = command_in_shell(expanded);
    spec.argv = (const char *const *)argv;
    g_autofree char *dir = g_build_filename(build->seen_at, "src", NULL);
    spec.dir = dir;
    spec.env = env;
    spec.stop = task->stop;
    return cell_start(build->cell, use, spec, error);
}
