#include "agent/daemon/task_thread.h"

#include <sys/eventfd.h>

#include "agent/daemon/delivery.h"
#include "agent/daemon/download.h"
#include "agent/daemon/host_faults.h"
#include "agent/daemon/object_stores.h"
#include "agent/runner/runner.h"
#include "core/base/verdict.h"
#include "core/job/shard.h"
#include "system/daemon.h"

#define CHUNK_TIMEOUT_S 5

struct Assignment {
    const Workplace *place;
    Lease lease;
    json_t *message;
    Spool *spool;
    GThread *thread; /* NULL for one that was recovered */
    atomic_bool running;
    Stop stop;
    GAsyncQueue *wants, *chunks;
    GMutex mutex; /* for `progress` */
    char *progress;
    bool dropped;
    Delivery delivery;
    atomic_bool wants_lost;
    Oversight *oversight; /* the thread's */
};

static void wake(const Assignment *assignment)
{
    eventfd_write(assignment->place->wake_fd, 1);
}

static void on_progress(void *context, const char *text)
{
    Assignment *assignment = context;

    g_mutex_lock(&assignment->mutex);
    g_free(assignment->progress);
    assignment->progress = g_strdup(text);
    g_mutex_unlock(&assignment->mutex);
}

static bool record(Assignment *assignment, const char *kind, json_t *body, GError **error)
{
    bool kept = spool_append(assignment->spool, kind, body, error);

    wake(assignment);
    return kept;
}

static bool on_round(void *context, json_t *round, GError **error)
{
    Assignment *assignment = context;

    oversight_read(assignment->oversight, round);
    return oversight_check(assignment->oversight, error) &&
           record(assignment, "round", round, error);
}

static bool on_log(void *context, const char *name, const char *text, GError **error)
{
    g_autoptr(json_t) log = json_pack("{ss ss}", "name", name, "text", text);

    oversight_read(((Assignment *)context)->oversight, log);
    return record(context, "log", log, error);
}

static bool on_file(void *context, const char *id, const char *name, GBytes *content,
                    GError **error)
{
    gsize total, offset = 0;
    const guchar *bytes = g_bytes_get_data(content, &total);

    do {
        gsize size = MIN(total - offset, WIRE_CHUNK_BYTES);
        g_autofree char *data = g_base64_encode(size ? bytes + offset : NULL, size);
        g_autoptr(json_t) piece = json_pack("{ss ss sI ss}", "id", id, "file", name, "offset",
                                            (json_int_t)offset, "data", data);
        if (!record(context, "piece", piece, error))
            return false;
        offset += size;
    } while (offset < total);
    return true;
}

static void ask(void *context, json_t *want)
{
    Assignment *assignment = context;

    wire_put_lease(want, assignment->lease);
    g_async_queue_push(assignment->wants, want);
    wake(assignment);
}

static Message *await_chunk(void *context)
{
    Assignment *assignment = context;
    double deadline_s = clock_now_s() + CHUNK_TIMEOUT_S;
    Message *chunk = NULL;

    while (!chunk && clock_now_s() < deadline_s && !stop_requested(&assignment->stop) &&
           !atomic_exchange(&assignment->wants_lost, false))
        chunk = g_async_queue_timeout_pop(assignment->chunks, 100 * G_TIME_SPAN_MILLISECOND);
    return chunk;
}

static json_t *find_devices(const Assignment *assignment, GError **error)
{
    g_autoptr(json_t) found = json_array();
    const json_t *ids = json_object_get(assignment->message, "devices");

    json_each (id, ids) {
        json_each (device, assignment->place->devices) {
            if (json_text_is(device, "id", json_string_value(id)))
                json_array_append(found, device);
        }
    }
    if (json_array_size(found) == 0 || json_array_size(found) != json_array_size(ids))
        return bf_fail_null(error, BF_ERROR_SYSTEM,
                            "the agent lacks a device that it was assigned");
    return g_steal_pointer(&found);
}

static json_t *carry_out(Assignment *assignment, GError **error)
{
    const Workplace *place = assignment->place;
    g_autoptr(Run) run = run_from_json(json_object_get(assignment->message, "run"), error);
    const json_t *part = json_object_get(assignment->message, "part");
    json_t *built_for = json_object_get(part, "build_for");
    g_autoptr(json_t) devices = !run        ? NULL
                                : built_for ? json_pack("[O]", built_for)
                                            : find_devices(assignment, error);

    if (!devices)
        return NULL;
    if (!built_for)
        oversight_watch(assignment->oversight, devices);
    g_autoptr(Lock) pin = NULL;
    g_autoptr(Objects) objects = stores_open(
        place->state_dir, json_text_or(run->doc, "project", ""), &pin, &assignment->stop, error);
    Task task = {.run = run,
                 .target = json_text(built_for ? part : assignment->message, "target"),
                 .shard = shard_of(part),
                 .built = json_object_get(assignment->message, "built"),
                 .devices = devices,
                 .objects = objects,
                 .cache_dir = place->state_dir,
                 .env = place->env,
                 .sandbox = place->sandbox,
                 .stop = &assignment->stop,
                 .context = assignment,
                 .on_progress = on_progress,
                 .on_round = on_round,
                 .on_log = on_log,
                 .on_file = on_file};
    if (!objects || !download_source(&task, (Supplier){ask, await_chunk}, error) ||
        !oversight_check(assignment->oversight, error))
        return NULL;
    return built_for ? runner_build(&task) : runner_run(&task);
}

static void finish(Assignment *assignment, json_t *result)
{
    g_autoptr(GError) error = NULL;
    const char *outcome = json_text_or(json_object_get(result, "failure"), "message", "done");

    if (!record(assignment, "result", result, &error)) {
        g_autoptr(json_t) excuse = json_pack("{so}", "failure", task_farm_failure(error));
        record(assignment, "result", excuse, NULL);
    }
    daemon_log("task %" G_GINT64_FORMAT ": %s", assignment->lease.task,
               error ? error->message : outcome);
}

static void *work(void *context)
{
    Assignment *assignment = context;
    g_autoptr(GError) error = NULL;

    assignment->oversight = oversight_new(assignment->place, &assignment->stop);
    g_autoptr(json_t) result = carry_out(assignment, &error);
    if (!result)
        result = json_pack("{so}", "failure", task_farm_failure(error));
    oversight_review(assignment->oversight, result);
    finish(assignment, result);
    oversight_free(g_steal_pointer(&assignment->oversight));
    assignment->running = false;
    wake(assignment);
    return NULL;
}

static Assignment *assignment_new(const Workplace *place, Lease lease)
{
    g_autofree char *root = g_build_filename(place->state_dir, "spool", NULL);
    Assignment *assignment = g_new0(Assignment, 1);

    assignment->place = place;
    assignment->lease = lease;
    assignment->spool = spool_open(root, lease);
    assignment->wants = g_async_queue_new_full((GDestroyNotify)json_decref);
    assignment->chunks = g_async_queue_new_full((GDestroyNotify)message_free);
    g_mutex_init(&assignment->mutex);
    return assignment;
}

Assignment *assignment_start(const Workplace *place, json_t *message)
{
    Assignment *assignment = assignment_new(place, wire_lease(message));

    assignment->message = json_deep_copy(message);
    assignment->running = true;
    assignment->thread = g_thread_new("task", work, assignment);
    return assignment;
}

GPtrArray *assignments_recover(const Workplace *place)
{
    g_autofree char *root = g_build_filename(place->state_dir, "spool", NULL);
    g_autoptr(GArray) leases = spool_find(root);
    GPtrArray *assignments = g_ptr_array_new_with_free_func((GDestroyNotify)assignment_free);

    for (guint i = 0; i < leases->len; i++) {
        Assignment *assignment = assignment_new(place, g_array_index(leases, Lease, i));
        g_ptr_array_add(assignments, assignment);
        if (spool_has_result(assignment->spool))
            continue;
        g_autoptr(json_t) result = json_pack(
            "{so}", "failure",
            failure_new(VERDICT_FAILED, "farm", NULL, "the agent was restarted during the task"));
        finish(assignment, result);
    }
    return assignments;
}

void assignment_free(Assignment *assignment)
{
    if (!assignment)
        return;
    assignment_interrupt(assignment);
    if (assignment->thread)
        g_thread_join(assignment->thread);
    if (assignment_is_over(assignment))
        spool_discard(assignment->spool);
    spool_free(assignment->spool);
    json_decref(assignment->message);
    g_async_queue_unref(assignment->wants);
    g_async_queue_unref(assignment->chunks);
    g_mutex_clear(&assignment->mutex);
    g_free(assignment->progress);
    g_free(assignment);
}

Lease assignment_lease(const Assignment *assignment)
{
    return assignment->lease;
}

json_t *assignment_status(Assignment *assignment)
{
    json_t *status = json_object();

    wire_put_lease(status, assignment->lease);
    g_mutex_lock(&assignment->mutex);
    json_put_text(status, "progress", assignment->progress);
    g_mutex_unlock(&assignment->mutex);
    return status;
}

static void drop(Assignment *assignment, const char *reason)
{
    if (!assignment->dropped && !spool_is_delivered(assignment->spool))
        daemon_log("task %" G_GINT64_FORMAT ": dropped: %s", assignment->lease.task, reason);
    assignment->dropped = true;
    assignment_interrupt(assignment);
}

void assignment_receive(Assignment *assignment, Message *message)
{
    WireType type = wire_type(message->body);

    if (type == WIRE_CHUNK) {
        g_async_queue_push(assignment->chunks, message);
        return;
    }
    if (type == WIRE_DROP)
        drop(assignment, json_text_or(message->body, "reason", "the lease has ended"));
    else
        delivery_acknowledge(&assignment->delivery, assignment->spool,
                             json_integer_or(message->body, "seq", -1));
    message_free(message);
}

void assignment_send(Assignment *assignment, Uplink *uplink)
{
    g_autoptr(GError) error = NULL;

    for (json_t *want; (want = g_async_queue_try_pop(assignment->wants)); json_decref(want))
        uplink_send(uplink, want);
    /* Without a record the result would be false, so the lease is left to run out. */
    if (!assignment->dropped &&
        !delivery_send(&assignment->delivery, assignment->spool, assignment->lease, uplink, &error))
        drop(assignment, error->message);
}

void assignment_resend(Assignment *assignment)
{
    assignment->delivery = (Delivery){0};
    for (json_t *want; (want = g_async_queue_try_pop(assignment->wants));)
        json_decref(want);
    assignment->wants_lost = true;
}

void assignment_interrupt(Assignment *assignment)
{
    stop_request(&assignment->stop);
}

bool assignment_is_over(Assignment *assignment)
{
    return !assignment->running && (assignment->dropped || spool_is_delivered(assignment->spool));
}
