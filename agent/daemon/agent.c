#include "agent/daemon/agent.h"

#include <math.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "agent/daemon/task_thread.h"
#include "agent/devices/inventory.h"
#include "agent/sandbox/environment.h"
#include "system/daemon.h"
#include "system/files.h"

enum { TICK_MS = 100, MIB = 1024 * 1024 };

/* How long a stopping agent tries to tell the coordinator, so that tasks are retried at once. */
#define FAREWELL_S 2

#define NO_SANDBOX "it has no sandbox, and its policy does not say \"sandbox\": \"auto\""

typedef struct {
    const AgentOptions *options;
    AgentContext place;
    Uplink *uplink;
    GPtrArray *task_threads;
    const char *leaving; /* why, or NULL */
    bool said_so;
    const char *disk_trouble;
    bool was_welcome;
    double next_beat_s, busy_at_s;
    double give_back_at_s; /* when running tasks are interrupted */
} Agent;

static void put_availability(const Agent *agent, json_t *message)
{
    const char *reason = agent->leaving                               ? agent->leaving
                         : sandbox_refuses_jobs(agent->place.sandbox) ? NO_SANDBOX
                                                                      : agent->disk_trouble;

    json_object_set_new(message, "stopping", json_boolean(reason));
    if (reason)
        json_put_text(message, "reason", reason);
}

static bool say_hello(Agent *agent)
{
    g_autoptr(json_t) hello = wire_new(WIRE_HELLO);
    const char *trouble = sandbox_trouble(agent->place.sandbox);

    json_put_text(hello, "release", BENCHFARM_VERSION);
    json_put_text(hello, "host", g_get_host_name());
    json_put_integer(hello, "pid", getpid());
    json_object_set_new(hello, "devices",
                        quarantine_mark(agent->place.quarantine, agent->place.devices));
    json_object_set_new(hello, "sandbox", json_boolean(!trouble));
    if (trouble)
        json_put_text(hello, "sandbox_reason", trouble);
    if (sandbox_refuses_jobs(agent->place.sandbox))
        json_object_set_new(hello, "refuses_jobs", json_true());
    if (agent->options->one_shot)
        json_put_integer(hello, "max_tasks", 1);
    put_availability(agent, hello);
    return uplink_send(agent->uplink, hello);
}

static bool send_heartbeat(Agent *agent)
{
    g_autoptr(json_t) heartbeat = wire_new(WIRE_HEARTBEAT);
    json_t *tasks = json_member(heartbeat, "tasks", json_array);
    /* A task may be on its way to us. Once this is answered, none is. */
    bool confirm = agent->leaving && !agent->said_so;

    for (guint i = 0; i < agent->task_threads->len; i++)
        json_array_append_new(tasks, task_thread_status(agent->task_threads->pdata[i]));
    put_availability(agent, heartbeat);
    agent->said_so |= confirm;
    return uplink_beat(agent->uplink, heartbeat, confirm);
}

static void beat(Agent *agent)
{
    bool sent = uplink_is_welcome(agent->uplink) ? send_heartbeat(agent) : say_hello(agent);

    agent->next_beat_s = clock_now_s() + (sent ? WIRE_HEARTBEAT_MS / 1000.0 : 0);
}

/* Takes no more work, and gives back what is still running after `grace_s`. */
static void leave(Agent *agent, const char *why, double grace_s)
{
    double at_s = clock_now_s() + grace_s;

    if (agent->leaving && at_s >= agent->give_back_at_s)
        return;
    daemon_log("%s", why);
    agent->leaving = why;
    agent->give_back_at_s = at_s;
    agent->next_beat_s = 0;
}

static TaskThread *find_assignment(const Agent *agent, Lease lease)
{
    for (guint i = 0; i < agent->task_threads->len; i++) {
        if (lease_equal(task_thread_lease(agent->task_threads->pdata[i]), lease))
            return agent->task_threads->pdata[i];
    }
    return NULL;
}

static void take_task(Agent *agent, json_t *message)
{
    Lease lease = wire_lease(message);

    if (lease.task == 0 || find_assignment(agent, lease))
        return;
    daemon_log("task %" G_GINT64_FORMAT ": taken", lease.task);
    g_ptr_array_add(agent->task_threads, task_thread_start(&agent->place, message));
    if (agent->options->one_shot)
        leave(agent, "leaving after this task", INFINITY);
}

static void receive(Agent *agent)
{
    g_autoptr(Message) message = uplink_receive(agent->uplink, agent->place.wake_fd, TICK_MS);
    TaskThread *task_thread = message ? find_assignment(agent, wire_lease(message->body)) : NULL;
    eventfd_t wakes;

    eventfd_read(agent->place.wake_fd, &wakes);
    switch (message ? wire_type(message->body) : WIRE_UNKNOWN) {
    case WIRE_TASK:
        take_task(agent, message->body);
        break;
    case WIRE_CHUNK:
    case WIRE_ACK:
    case WIRE_DROP:
        if (task_thread)
            task_thread_receive(task_thread, g_steal_pointer(&message));
        break;
    default:
        break;
    }
}

/* Has the coordinator told at once, and before any result that would bring us more work. */
static void notice_changes(Agent *agent)
{
    const char *trouble = disk_trouble(agent->place.disk);

    if (trouble != agent->disk_trouble) {
        daemon_log("%s: %s", trouble ? "taking no work" : "taking work again",
                   trouble ? trouble : "the disk has recovered");
        agent->disk_trouble = trouble;
        agent->next_beat_s = 0;
    }
    if (quarantine_refresh(agent->place.quarantine)) {
        uplink_start_over(agent->uplink);
        agent->next_beat_s = 0;
    }
    if (agent->was_welcome == uplink_is_welcome(agent->uplink))
        return;
    agent->was_welcome = !agent->was_welcome;
    agent->next_beat_s = 0;
    agent->said_so = false;
    for (guint i = 0; agent->was_welcome && i < agent->task_threads->len; i++)
        task_thread_resend(agent->task_threads->pdata[i]);
}

static void tend_assignments(Agent *agent)
{
    for (guint i = agent->task_threads->len; i-- > 0;) {
        TaskThread *task_thread = agent->task_threads->pdata[i];

        agent->busy_at_s = clock_now_s();
        if (agent->busy_at_s >= agent->give_back_at_s)
            task_thread_interrupt(task_thread);
        if (task_thread_is_over(task_thread))
            g_ptr_array_remove_index(agent->task_threads, i);
        else if (uplink_is_welcome(agent->uplink))
            task_thread_send(task_thread, agent->uplink);
    }
}

static bool has_left(const Agent *agent)
{
    double now_s = clock_now_s();

    return now_s >= agent->give_back_at_s + FAREWELL_S ||
           (agent->leaving && agent->task_threads->len == 0 &&
            !uplink_awaits_answer(agent->uplink));
}

static void serve(Agent *agent)
{
    const AgentOptions *options = agent->options;

    agent->task_threads = task_threads_recover(&agent->place);
    agent->busy_at_s = clock_now_s();
    agent->give_back_at_s = INFINITY;
    for (;; receive(agent)) {
        if (stop_requested(agent->place.stop))
            leave(agent, "stopping", 0);
        else if (stop_requested(agent->place.drain))
            leave(agent, "draining", options->drain_s);
        else if (options->idle_exit_s > 0 && agent->task_threads->len == 0 &&
                 clock_now_s() - agent->busy_at_s >= options->idle_exit_s)
            leave(agent, "leaving, for want of work", INFINITY);
        notice_changes(agent);
        if (clock_now_s() >= agent->next_beat_s)
            beat(agent);
        tend_assignments(agent);
        if (has_left(agent))
            break;
    }
    g_ptr_array_unref(agent->task_threads);
}

static json_t *find_devices(GStrv labels)
{
    g_autoptr(json_t) inventory = inventory_take();
    json_t *devices = json_object_get(inventory, "devices");

    json_each (warning, json_object_get(inventory, "warnings"))
        daemon_log("%s", json_string_value(warning));
    json_each (device, devices) {
        daemon_log("found %s", json_text(device, "name"));
        for (char **label = labels; json_text_is(device, "vendor", "host") && label && *label;
             label++)
            json_array_append_new(json_object_get(device, "labels"), json_string(*label));
    }
    return json_incref(devices);
}

bool agent_serve(const AgentOptions *options, const Stop *stop, const Stop *drain, GError **error)
{
    g_autoptr(Lock) claim = daemon_claim(options->state_dir, error);

    if (!claim)
        return false;
    g_autofree char *leftovers = g_build_filename(options->state_dir, "tmp", NULL);
    files_remove(leftovers);

    g_autoptr(Sandbox) sandbox = sandbox_new(options->policy_file, options->state_dir, error);
    if (!sandbox)
        return false;
    if (sandbox_trouble(sandbox))
        daemon_log(
            "there is no sandbox, so %s: %s",
            sandbox->policy->mode == POLICY_REQUIRED
                ? "jobs are refused until it has one, or its policy says \"sandbox\": \"auto\""
                : "untrusted work is refused, and other jobs run unconfined",
            sandbox_trouble(sandbox));
    g_autoptr(json_t) devices = find_devices(options->labels);
    g_auto(GStrv) env = environment_clean((const char *const *)options->pass_env);
    g_auto(Fd) wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wake_fd < 0)
        return files_fail(error, "make", "an eventfd");
    g_autoptr(Uplink) uplink = uplink_new((const char *const *)options->endpoints, &options->keys,
                                          &options->coordinator_key, error);
    if (!uplink)
        return false;
    g_autoptr(Quarantine) quarantine = quarantine_open(options->state_dir);
    g_autoptr(Disk) disk = disk_watch(options->state_dir, options->min_free_mib * MIB,
                                      options->keep_sources_mib * MIB);
    AgentContext place = {options->state_dir,       env,  devices, sandbox, quarantine, disk,
                          options->probe_timeout_s, stop, drain,   wake_fd};
    serve(&(Agent){.options = options, .place = place, .uplink = uplink});
    return true;
}
