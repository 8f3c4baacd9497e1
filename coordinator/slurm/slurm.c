#include "coordinator/slurm/slurm.h"

#include <string.h>

#include "coordinator/config/slurm_config.h"
#include "coordinator/context.h"
#include "coordinator/slurm/slurm_plan.h"
#include "coordinator/slurm/slurm_script.h"
#include "coordinator/store/access.h"
#include "coordinator/store/slurm.h"
#include "core/base/text.h"
#include "core/protocol/device.h"
#include "link/key.h"
#include "system/daemon.h"
#include "system/files.h"
#include "system/process.h"

enum { TICK_MS = 100 };

typedef struct {
    const Farm *farm;
    const json_t *settings;
    Db *db;
    char *key;    /* the farm's public one */
    char *suffix; /* of our jobs' names, which tells them from another farm's */
    char *last_error;
} Slurm;

/* A job inherits sbatch's environment, and ours holds the database's password. Variables such as
 * SQUEUE_STATES would also change what the commands do. */
static char *run(const Slurm *slurm, GStrv argv, const char *input, const char *secret,
                 GError **error)
{
    static const char *const kept[] = {
        "PATH", "HOME", "USER", "LOGNAME", "LANG", "SLURM_CONF", "SLURM_CONF_SERVER"};
    g_auto(GStrv) env = g_new0(char *, 1);

    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
        const char *value = g_getenv(kept[i]);
        env = value ? g_environ_setenv(env, kept[i], value, true) : env;
    }
    env = secret ? g_environ_setenv(env, "BENCHFARM_AGENT_SECRET", secret, true) : env;
    ProcessSpec spec = {
        .argv = (const char *const *)argv, .env = env, .input = input, .stop = slurm->farm->stop};
    return process_run(&spec, argv[0], SLURM_COMMAND_S, error);
}

static json_t *list_queue(const Slurm *slurm, GError **error)
{
    char *argv[] = {"squeue",     "--me",     "--all",      "--states=all",
                    "--noheader", "--Format", SLURM_FORMAT, NULL};
    g_autofree char *text = run(slurm, argv, NULL, NULL, error);

    return text ? slurm_parse_queue(text, slurm->suffix) : NULL;
}

/* `jobs` have ids. Any that this misses are still there at the next look. */
static void cancel(Slurm *slurm, const json_t *jobs, bool only_pending)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GError) error = NULL;

    if (json_array_size(jobs) == 0)
        return;
    g_strv_builder_add_many(builder, "scancel", "--quiet", only_pending ? "--state=PENDING" : NULL,
                            NULL);
    json_each (job, jobs)
        g_strv_builder_add(builder, db_int(json_integer_or(job, "id", 0)));
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_free(run(slurm, argv, NULL, NULL, &error));
    if (error)
        daemon_log_change(&slurm->last_error, error->message);
}

/* A fault of one node says nothing of the pool. */
static bool remember(const Slurm *slurm, const char *target, const json_t *hello, GError **error)
{
    g_autoptr(json_t) healthy = json_deep_copy(hello);
    const json_t *devices = json_object_get(healthy, "devices");

    json_each (device, devices)
        json_object_del(device, "quarantined");
    g_autoptr(json_t) fit = devices_choose(devices, target, 1, NULL, 0);
    return !json_is_object(hello) ||
           slurm_store_remember(slurm->db, target, fit ? healthy : NULL, error);
}

/* Adds the job's id to `kept`, unless it is over. */
static bool follow(const Slurm *slurm, const json_t *kind, const json_t *job, const json_t *listed,
                   json_t *kept, GError **error)
{
    SlurmPool pool = slurm_pool(slurm->settings, json_text(kind, "target"));
    const char *name = json_text(job, "name");
    gint64 id = json_integer_or(listed ? listed : job, "id", 0);
    g_autofree char *why = NULL;
    SlurmFate stored_as = slurm_judge(&pool, kind, job, listed, &why);

    if (why) {
        g_autofree char *cause = g_strdup_printf("Slurm job %s %s", id ? db_int(id) : name, why);
        daemon_log("%s: %s", name, cause);
        return remember(slurm, json_text(kind, "target"), json_object_get(job, "hello"), error) &&
               slurm_store_end(slurm->db, name, cause, error) &&
               (stored_as == SLURM_OVER ||
                db_discard(slurm_store_fail(slurm->db, kind, cause, false, error)));
    }

    bool runs = stored_as == SLURM_RUNS;
    const char *reason = runs ? NULL : json_text(listed, "reason");
    json_object_set_new(kept, db_int(id), json_true());
    if (runs == json_is_number(json_object_get(job, "started_s")) &&
        g_strcmp0(reason, json_text(job, "reason")) == 0 && id == json_integer_or(job, "id", 0))
        return true;
    daemon_log("%s: Slurm job %s is %s (%s)", name, db_int(id),
               json_text_or(listed, "state", "new"),
               json_text_or(listed, runs ? "node" : "reason", "None"));
    return slurm_store_note(slurm->db, name, id, runs, reason, error);
}

/* The survey comes after `queue`, so it has all that an ended job's agent did. */
static bool follow_all(Slurm *slurm, json_t *queue, GError **error)
{
    g_autoptr(json_t) kinds = slurm_store_survey(slurm->db, error);
    g_autoptr(json_t) kept = json_object(), strays = json_array();
    const char *id;
    json_t *listed;

    if (!kinds)
        return false;
    json_each (kind, kinds) {
        json_each (job, json_object_get(kind, "jobs")) {
            if (!follow(slurm, kind, job, slurm_find(queue, job), kept, error))
                return false;
        }
    }
    json_object_foreach (queue, id, listed) {
        if (!json_object_get(kept, id) && !slurm_has_ended(listed))
            json_array_append(strays, listed);
    }
    cancel(slurm, strays, false);
    return true;
}

/* If sbatch refuses, sets `*refusal` and succeeds. */
static bool submit(const Slurm *slurm, const SlurmPool *pool, const json_t *kind, char **refusal,
                   GError **error)
{
    g_autofree char *secret = random_hex(KEY_BYTES), *tag = random_hex(6);
    g_autofree char *name =
        g_strdup_printf("slurm-%.24s-%s", pool->target ? pool->target : "any", tag);
    g_autoptr(GError) why = NULL;
    KeyPair keys;

    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
    if (!key_pair_parse(secret, &keys, error))
        return false;
    g_autofree char *public_key = key_format(&keys.public);
    if (!slurm_store_add(slurm->db, name, kind, public_key, error))
        return false;

    g_autofree char *job_name = g_strconcat(name, slurm->suffix, NULL);
    g_auto(GStrv) argv =
        slurm_script_argv(pool, job_name, (int)json_integer_or(kind, "device_count", 1));
    g_autofree char *script = slurm_script(pool, slurm->key);
    g_autofree char *answer = run(slurm, argv, script, secret, &why);
    if (answer) {
        gint64 id = g_ascii_strtoll(answer, NULL, 10);
        daemon_log("%s: submitted Slurm job %s", name, db_int(id));
        return slurm_store_note(slurm->db, name, id, false, NULL, error);
    }
    /* If we were stopped, whoever comes next finds the job by its name. */
    if (!stop_check(slurm->farm->stop, error))
        return false;
    *refusal = text_clip(why->message, 500);
    daemon_log("%s: %s", name, *refusal);
    return slurm_store_end(slurm->db, name, *refusal, error);
}

static bool withdraw(Slurm *slurm, const json_t *kind, int count, GError **error)
{
    g_autoptr(json_t) spare = json_array();

    json_each (job, json_object_get(kind, "jobs")) {
        if (!json_flag(job, "pending") || json_array_size(spare) == (size_t)count)
            continue;
        if (!slurm_store_withdraw(slurm->db, json_text(job, "name"), error))
            return false;
        json_array_append(spare, job);
    }
    cancel(slurm, spare, true);
    return true;
}

static bool give_up(const Slurm *slurm, const json_t *kind, const json_t *setback, GError **error)
{
    daemon_log("giving up the tasks for %s: %s", json_text_or(kind, "target", "any device"),
               json_text(setback, "cause"));
    return slurm_store_give_up(slurm->db, kind, json_text(setback, "cause"), error);
}

/* Reads the agents only if their answer could matter. */
static bool ask_others(const Slurm *slurm, const json_t *kind, const json_t *setback, bool *serve,
                       GError **error)
{
    int patience_s = slurm->farm->config->agent_wait_s;
    g_autoptr(json_t) agents =
        slurm_is_hopeless(setback, patience_s) ? store_agents(slurm->db, error) : json_array();

    *serve = slurm_others_serve(kind, agents, patience_s);
    return agents != NULL;
}

/* `counts` has the jobs of each target, or "", and is kept up to date. */
static bool supply(Slurm *slurm, const json_t *kind, json_t *counts, GError **error)
{
    SlurmPool pool = slurm_pool(slurm->settings, json_text(kind, "target"));
    const char *target = json_text_or(kind, "target", "");
    const json_t *setback = json_object_get(kind, "setback");
    size_t own = json_array_size(json_object_get(kind, "jobs"));
    g_autofree char *refusal = NULL;
    bool others;

    if (!ask_others(slurm, kind, setback, &others, error))
        return false;
    SlurmPlan plan = slurm_plan(kind, pool.max_jobs - (int)json_integer_or(counts, target, 0),
                                others, slurm->farm->config->agent_wait_s);
    if (plan.give_up)
        return give_up(slurm, kind, setback, error);
    for (int i = 0; i < plan.submit; i++, own++) {
        if (!submit(slurm, &pool, kind, &refusal, error))
            return false;
        if (refusal)
            break;
        json_put_integer(counts, target, json_integer_or(counts, target, 0) + 1);
    }
    if (refusal) {
        /* A limit on submissions passes as our other jobs end. */
        bool excused = own > 0 || (json_object_size(counts) > 0 && strstr(refusal, "MaxSubmit"));
        return db_discard(slurm_store_fail(slurm->db, kind, refusal, excused, error));
    }
    return withdraw(slurm, kind, plan.withdraw, error);
}

static bool supply_all(Slurm *slurm, GError **error)
{
    g_autoptr(json_t) kinds = slurm_store_survey(slurm->db, error);
    g_autoptr(json_t) counts = json_object();

    json_each (kind, kinds) {
        const char *target = json_text_or(kind, "target", "");
        gint64 own = (gint64)json_array_size(json_object_get(kind, "jobs"));
        if (own > 0)
            json_put_integer(counts, target, json_integer_or(counts, target, 0) + own);
    }
    json_each (kind, kinds) {
        if (!supply(slurm, kind, counts, error))
            return false;
    }
    return kinds != NULL;
}

static bool is_wanted(const Slurm *slurm, const json_t *kind)
{
    return json_integer_or(kind, "queued", 0) > 0 &&
           slurm_serves(slurm->farm->config, json_text(kind, "target"));
}

/* Without an answer from squeue, no job is submitted or written off. */
static bool do_without(Slurm *slurm, const json_t *kinds, const char *message, GError **error)
{
    int patience_s = slurm->farm->config->agent_wait_s;
    g_autofree char *cause = text_clip(message, 500);
    g_autoptr(json_t) setback = slurm_store_fail(slurm->db, NULL, cause, false, error);

    daemon_log_change(&slurm->last_error, cause);
    json_each (kind, slurm_is_hopeless(setback, patience_s) ? kinds : NULL) {
        bool others;
        if (is_wanted(slurm, kind) && json_number_or(kind, "waited_s", 0) >= patience_s &&
            (!ask_others(slurm, kind, setback, &others, error) ||
             (!others && !give_up(slurm, kind, setback, error))))
            return false;
    }
    return setback != NULL;
}

static bool take_turn(Slurm *slurm, GError **error)
{
    g_autoptr(json_t) kinds = slurm_store_survey(slurm->db, error);
    g_autoptr(GError) why = NULL;
    bool busy;

    if (!kinds || !slurm_store_tidy(slurm->db, error) ||
        !slurm_store_has_jobs(slurm->db, &busy, error))
        return false;
    json_each (kind, kinds) {
        if (is_wanted(slurm, kind))
            busy = true;
        else if (json_is_object(json_object_get(kind, "setback")) &&
                 !slurm_store_recover(slurm->db, kind, error))
            return false;
    }

    /* An idle farm leaves Slurm's controller alone. */
    g_autoptr(json_t) queue = busy ? list_queue(slurm, &why) : NULL;
    if (why)
        return stop_check(slurm->farm->stop, error) &&
               do_without(slurm, kinds, why->message, error);
    return slurm_store_recover(slurm->db, NULL, error) &&
           (!busy || (follow_all(slurm, queue, error) && supply_all(slurm, error)));
}

static void serve(Slurm *slurm)
{
    const Stop *stop = slurm->farm->stop;

    while (!stop_requested(stop)) {
        g_autoptr(GError) error = NULL;
        bool ours;

        if (slurm_store_begin_turn(slurm->db, &ours, &error) && ours) {
            take_turn(slurm, &error);
            slurm_store_end_turn(slurm->db);
        }
        if (error && !stop_requested(stop))
            daemon_log_change(&slurm->last_error, error->message);
        double next_s = clock_now_s() + json_number_or(slurm->settings, "poll_s", 10);
        while (!stop_requested(stop) && clock_now_s() < next_s)
            g_usleep(TICK_MS * G_TIME_SPAN_MILLISECOND);
    }
}

void *slurm_run(void *data)
{
    const Farm *farm = data;
    const json_t *settings = json_object_get(farm->config->doc, "slurm");
    g_autoptr(GError) error = NULL;
    KeyPair keys;

    if (!settings)
        return NULL;
    if (!key_pair_load(farm->state_dir, &keys, &error)) {
        daemon_log("no jobs will be submitted to Slurm: %s", error->message);
        return NULL;
    }
    g_autoptr(Db) db = db_new(farm->conninfo);
    g_autofree char *key = key_format(&keys.public);
    g_autofree char *suffix = g_strdup_printf("@%.8s", key);
    Slurm slurm = {farm, settings, db, key, suffix, NULL};

    serve(&slurm);
    g_free(slurm.last_error);
    return NULL;
}
