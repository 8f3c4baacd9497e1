/* A coordinator's messages, as the agent takes them in: a task up to the command that it would
 * start, its source, and acknowledgements. Nothing is run, since a task is any command at all. The
 * input is [MESSAGE...], and a chunk's "frame" is its second frame in Base64. */
#include "agent/build/build_transfer.h"
#include "agent/daemon/delivery.h"
#include "agent/daemon/download.h"
#include "core/job/command.h"
#include "core/job/shard.h"
#include "core/measure/schedule.h"
#include "core/protocol/device.h"
#include "system/files.h"
#include "tests/fuzz/libfuzzer.h"

enum { RECORDS = 3 };

typedef struct {
    const json_t *input;
    size_t next;
    Stop stop;
} Script;

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    return 0;
}

static void on_progress(G_GNUC_UNUSED void *context, const char *text)
{
    g_assert(g_utf8_validate(text, -1, NULL));
}

static void ask(G_GNUC_UNUSED void *context, json_t *want)
{
    g_assert(wire_type(want) == WIRE_WANT && json_integer_or(want, "offset", -1) >= 0);
    json_decref(want);
}

static Message *await_chunk(void *context)
{
    Script *script = context;
    json_t *body = json_array_get(script->input, script->next++);
    gsize size;

    if (!body)
        stop_request(&script->stop);
    if (wire_type(body) != WIRE_CHUNK)
        return NULL;
    Message *chunk = g_new0(Message, 1);
    guchar *frame = g_base64_decode(json_text_or(body, "frame", ""), &size);
    chunk->body = json_incref(body);
    /* A chunk with no frame makes the agent pause, so it must be asked for. */
    if (!json_is_null(json_object_get(body, "frame")))
        chunk->data = g_bytes_new(frame, size);
    g_free(frame);
    return chunk;
}

static void plan_first_rounds(const Task *task)
{
    g_autoptr(Job) job = job_for_target(task->run->job, task->target);
    g_autoptr(GRand) random = g_rand_new_with_seed(task->run->seed);
    g_autoptr(Ledger) previous = NULL;

    shard_assign(job, task->shard);
    for (int i = 0; i < task->run->comparison_count; i++) {
        const Comparison *comparison = &task->run->comparisons[i];
        Ledger *ledger = ledger_new(job, comparison, run_shares(task->run), previous);
        g_autoptr(Schedule) schedule = schedule_new(ledger, random, job->budget_s);
        g_autoptr(json_t) round = schedule_next(schedule);
        const json_t *visit = json_array_get(json_object_get(round, "visits"), 0);

        build_transfer_find(task, comparison->revision[LEGACY], comparison->variant[LEGACY]);
        if (visit) {
            g_autoptr(json_t) point =
                comparison_point(comparison, job, LEGACY, json_object_get(visit, "point"));
            g_free(command_expand(job->run, point, NULL));
        }
        ledger_free(previous);
        previous = ledger;
    }
}

static void take_task(const json_t *input, json_t *message, const char *dir)
{
    g_autoptr(Run) run = run_from_json(json_object_get(message, "run"), NULL);
    const json_t *part = json_object_get(message, "part");
    const json_t *built_for = json_object_get(part, "build_for");
    g_autofree char *store = g_build_filename(dir, "objects", NULL);
    g_autoptr(Objects) objects = NULL;
    Script script = {.input = input};
    Task task = {.run = run,
                 .target = json_text(built_for ? part : message, "target"),
                 .shard = shard_of(part),
                 .built = json_object_get(message, "built"),
                 .cache_dir = dir,
                 .stop = &script.stop,
                 .context = &script,
                 .on_progress = on_progress};

    if (!run)
        return;
    g_assert(!built_for || (device_tier(built_for) && device_backend(built_for)));
    plan_first_rounds(&task);
    task.objects = objects = objects_open(store, NULL);
    g_assert(objects);
    if (download_source(&task, (Supplier){ask, await_chunk}, NULL))
        g_assert(objects_has_tree(objects, run->revisions[LEGACY].tree) &&
                 objects_has_tree(objects, run->revisions[CANDIDATE].tree));
}

/* No record may leave the spool unless its own number was acknowledged. */
static void take_acks(const json_t *input, Lease lease, const char *dir)
{
    g_autoptr(Spool) spool = spool_open(dir, lease);
    g_autoptr(json_t) body = json_object();
    Delivery delivery = {0};
    bool acknowledged[RECORDS] = {false};

    for (int i = 0; i < RECORDS; i++)
        spool_append(spool, i < RECORDS - 1 ? "log" : "result", body, NULL);
    json_each (message, input) {
        gint64 seq = json_integer_or(message, "seq", -1);
        if (wire_type(message) != WIRE_ACK || !lease_equal(wire_lease(message), lease))
            continue;
        delivery_acknowledge(&delivery, spool, seq);
        if (seq >= 0 && seq < RECORDS)
            acknowledged[seq] = true;
    }
    for (gint64 seq = 0; seq < spool_oldest(spool); seq++)
        g_assert(seq < RECORDS && acknowledged[seq]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(json_t) input = json_loadb((const char *)data, size, 0, NULL);
    json_t *first = json_array_get(input, 0);

    if (wire_type(first) != WIRE_TASK || wire_lease(first).task == 0)
        return -1;
    g_autoptr(TempPath) dir = files_make_temp_dir(g_get_tmp_dir(), NULL);
    take_task(input, first, dir);
    take_acks(input, wire_lease(first), dir);
    return 0;
}
