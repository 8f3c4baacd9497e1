#include "coordinator/slurm/slurm_plan.h"

#include <math.h>
#include <string.h>
#include <sys/wait.h>

#include "coordinator/scheduler/requirement.h"
#include "coordinator/slurm/slurm_script.h"
#include "core/protocol/device.h"

enum {
    FIELDS = 6,
    MIN_FAILURES = 3,
    MAX_PAUSE_S = 300,
    MAX_BURST = 50, /* submissions for one kind between two looks */
};

json_t *slurm_parse_queue(const char *text, const char *suffix)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    json_t *queue = json_object();

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, "|", FIELDS);
        gint64 id;

        if (g_strv_length(fields) != FIELDS || !g_str_has_suffix(fields[4], suffix) ||
            !g_ascii_string_to_signed(fields[0], 10, 1, G_MAXUINT32, &id, NULL))
            continue;
        json_t *listed = json_object();
        fields[4][strlen(fields[4]) - strlen(suffix)] = '\0';
        json_put_integer(listed, "id", id);
        json_put_text(listed, "state", fields[1]);
        json_put_integer(listed, "status", g_ascii_strtoll(fields[2], NULL, 10));
        json_put_text(listed, "node", *fields[3] ? fields[3] : NULL);
        json_put_text(listed, "name", fields[4]);
        json_put_text(listed, "reason", fields[5]);
        json_object_set_new(queue, fields[0], listed);
    }
    return queue;
}

const json_t *slurm_find(const json_t *queue, const json_t *job)
{
    gint64 id = json_integer_or(job, "id", 0);
    g_autofree char *wanted = g_strdup_printf("%" G_GINT64_FORMAT, id);
    json_t *listed = json_object_get(queue, wanted);
    const char *key;

    /* A controller that has lost its state uses ids again. */
    if (id)
        return json_text_is(listed, "name", json_text(job, "name")) ? listed : NULL;
    json_object_foreach ((json_t *)queue, key, listed) {
        if (json_text_is(listed, "name", json_text(job, "name")))
            return listed;
    }
    return NULL;
}

bool slurm_has_ended(const json_t *listed)
{
    static const char *const endings[] = {
        "BOOT_FAIL",     "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL",
        "OUT_OF_MEMORY", "PREEMPTED", "REVOKED",   "TIMEOUT",  NULL};

    return g_strv_contains(endings, json_text_or(listed, "state", ""));
}

/* The job asks for more than any one job may have. Limits on all jobs together, nodes that are down
 * and holds all pass, so they are not here. */
static bool can_never_start(const char *reason)
{
    return g_regex_match_simple("^(PartitionTimeLimit|BadConstraints|InvalidAccount|InvalidQOS|"
                                "DependencyNeverSatisfied|(Assoc|QOS)Max\\w*PerJob\\w*|"
                                "launch failed requeued held)$",
                                reason, G_REGEX_RAW, 0);
}

static bool fits(const json_t *kind, const json_t *hello)
{
    g_autoptr(json_t) view = requirement_view(kind, hello);
    return view != NULL;
}

static char *explain_idleness(const json_t *kind, const json_t *hello)
{
    const char *model = json_text(kind, "model"), *trouble = json_text(hello, "sandbox_reason");
    g_autofree char *need = devices_describe_need(json_text(kind, "target"),
                                                  (int)json_integer_or(kind, "device_count", 1));

    if (!fits(kind, hello))
        return g_strdup_printf("had no healthy %s%s%s", need, model ? " of the model " : "",
                               model ? model : "");
    return g_strdup_printf("was given no task%s%s", trouble ? "; it had no sandbox: " : "",
                           trouble ? trouble : "");
}

static char *explain_silence(const SlurmPool *pool)
{
    g_autofree char *endpoints = json_join(pool->coordinators, " or ");
    return g_strdup_printf("never connected to %s", endpoints);
}

static char *explain_ending(const json_t *listed)
{
    int status = (int)json_integer_or(listed, "status", 0);

    if (!listed)
        return g_strdup("is no longer known to Slurm");
    if (!json_text_is(listed, "state", "FAILED"))
        return g_strdup_printf("ended as %s", json_text(listed, "state"));
    if (!json_text_is(listed, "reason", "NonZeroExitCode") || !WIFEXITED(status))
        return g_strdup_printf("failed (%s)", json_text(listed, "reason"));
    return g_strdup_printf("exited with status %d%s", WEXITSTATUS(status),
                           slurm_script_explain(WEXITSTATUS(status)));
}

/* Takes `what`. */
static char *locate(const SlurmPool *pool, const json_t *listed, char *what)
{
    g_autofree char *owned = what;
    const char *node = json_text(listed, "node");

    return node ? g_strdup_printf("%s (see the logs in %s on %s)", owned, pool->state, node)
                : g_steal_pointer(&owned);
}

SlurmFate slurm_judge(const SlurmPool *pool, const json_t *kind, const json_t *job,
                      const json_t *listed, char **why)
{
    const json_t *hello = json_object_get(job, "hello");
    bool connected = json_is_object(hello), worked = json_flag(job, "worked");
    bool alive = listed && !slurm_has_ended(listed);
    double submitted_s = json_number_or(job, "submitted_s", 0);

    /* Its coordinator stopped while sbatch ran, and the request may still be on its way. */
    if (!listed && !json_integer_or(job, "id", 0) && !connected) {
        if (submitted_s < 1.5 * SLURM_COMMAND_S)
            return SLURM_WAITS;
        *why = g_strdup("never reached Slurm");
        return SLURM_OVER;
    }
    if (json_text_is(listed, "state", "PENDING")) {
        if (!can_never_start(json_text(listed, "reason")))
            return SLURM_WAITS;
        *why = g_strdup_printf("can never start (%s)", json_text(listed, "reason"));
        return SLURM_FAILS;
    }
    /* A node may take long to boot, and another job may have been put first. */
    if (json_text_is(listed, "state", "CONFIGURING") || json_text_is(listed, "state", "SUSPENDED"))
        return SLURM_WAITS;
    if (alive && (worked || json_number_or(job, "started_s", 0) <
                                pool->connect_s + (connected ? pool->idle_s : 0)))
        return SLURM_RUNS;

    if (worked || json_text_is(listed, "state", "PREEMPTED") ||
        (!alive && json_flag(job, "withdrawn"))) {
        *why = explain_ending(listed);
        return SLURM_OVER;
    }
    if (!alive && !json_text_is(listed, "state", "COMPLETED")) {
        *why = locate(pool, listed, explain_ending(listed));
        return SLURM_FAILS;
    }
    /* Its task may simply have gone elsewhere. */
    if (connected &&
        json_number_or(kind, "waited_s", 0) <= json_number_or(job, "started_s", submitted_s)) {
        *why = g_strdup("was not needed");
        return SLURM_OVER;
    }
    *why = locate(pool, listed, connected ? explain_idleness(kind, hello) : explain_silence(pool));
    return SLURM_FAILS;
}

bool slurm_others_serve(const json_t *kind, const json_t *agents, int patience_s)
{
    json_each (agent, agents) {
        const json_t *hello = json_object_get(agent, "hello");
        if (json_number_or(agent, "silent_s", INFINITY) < patience_s &&
            !json_object_get(hello, "max_tasks") && fits(kind, hello))
            return true;
    }
    return false;
}

bool slurm_is_hopeless(const json_t *setback, int patience_s)
{
    /* From the first failure to the last, so that time in Slurm's queue alone never ends a run. */
    return json_integer_or(setback, "failures", 0) >= MIN_FAILURES &&
           json_number_or(setback, "lasted_s", 0) >= patience_s;
}

SlurmPlan slurm_plan(const json_t *kind, int room, bool others, int patience_s)
{
    const json_t *jobs = json_object_get(kind, "jobs"), *setback = json_object_get(kind, "setback");
    int lacking = (int)json_integer_or(kind, "queued", 0), pending = 0;
    int failures = (int)json_integer_or(setback, "failures", 0);

    json_each (job, jobs) {
        lacking -= !json_flag(job, "worked");
        pending += json_flag(job, "pending");
    }
    if (lacking <= 0)
        return (SlurmPlan){.withdraw = MIN(-lacking, pending)};
    if (!others && slurm_is_hopeless(setback, patience_s))
        return (SlurmPlan){.give_up = json_array_size(jobs) == 0};
    if (failures == 0)
        return (SlurmPlan){.submit = CLAMP(MIN(lacking, room), 0, MAX_BURST)};

    /* One job at a time finds out whether the fault is over. */
    double pause_s = fmin(ldexp(5, MIN(failures, 10) - 1), fmin(MAX_PAUSE_S, patience_s / 4.0));
    return (SlurmPlan){.submit = room > 0 && lacking == json_integer_or(kind, "queued", 0) &&
                                 json_number_or(setback, "ago_s", 0) >= pause_s};
}
