#include "coordinator/store/task_split.h"

#include "coordinator/store/agents.h"
#include "core/job/shard.h"
#include "core/protocol/device.h"

/* An agent that is here outweighs any number that are not. */
enum { PRESENT_WEIGHT = 1 << 20 };

typedef struct {
    const char *target, *model;
    int devices;
    json_t *part; /* taken */
    gint64 needs;
} Row;

/* A device of the model of which the farm has most for the target; NULL if it knows of none. */
static json_t *choose_model(const json_t *kits, const char *target, int count)
{
    g_autoptr(json_t) weights = json_object();
    json_t *best = NULL;

    json_each (kit, kits) {
        const json_t *devices = json_object_get(json_object_get(kit, "hello"), "devices");
        g_autoptr(json_t) fit = devices_choose(devices, target, count, NULL, 0);
        json_t *device = json_array_get(fit, 0);
        const char *name = json_text(device, "name");
        gint64 weight =
            json_integer_or(kit, "present", 0) * PRESENT_WEIGHT + json_integer_or(kit, "agents", 0);

        json_each (other, device ? devices : NULL) {
            if (json_text_is(other, "name", name))
                json_put_integer(weights, name, json_integer_or(weights, name, 0) + weight);
        }
        if (device && (!best || json_integer_or(weights, name, 0) >
                                    json_integer_or(weights, json_text(best, "name"), 0)))
            best = device;
    }
    return best;
}

/* Returns the task's id, or 0. */
static gint64 insert(Db *db, gint64 run_id, Row row, int delay_s, GError **error)
{
    g_autoptr(json_t) part = row.part;
    g_autofree char *text = part ? json_to_line(part) : NULL;
    g_autoptr(json_t) added = db_row(
        db, error,
        "INSERT INTO tasks (run_id, target, model, device_count, part, builds, needs, state,"
        " rank_at)"
        " VALUES ($1, $2, $3, $4, $5, $5::json -> 'build_for' IS NOT NULL, nullif($6::bigint, 0),"
        "  CASE $6::bigint WHEN 0 THEN 'queued' ELSE 'waiting' END,"
        "  now() + make_interval(secs => $7)) RETURNING id",
        db_int(run_id), row.target, row.model, db_int(row.devices), text, db_int(row.needs),
        db_int(delay_s));

    return json_integer_or(added, "id", 0);
}

static bool queue_target(Db *db, gint64 run_id, const Job *job, const char *target,
                         const json_t *kits, int delay_s, GError **error)
{
    /* With no model to hold shards to, or to build for, one task does it all. */
    json_t *device = choose_model(kits, target, job->devices);
    Row row = {target, json_text(device, "name"), job->devices, NULL, 0};
    int shards = device ? shard_count(job) : 1;

    if (device && job->build && json_array_size(job->outputs)) {
        Row build = {job->build_on ? job->build_on : target, job->build_on ? NULL : row.model, 1,
                     json_pack("{ss? sO}", "target", target, "build_for", device), 0};
        row.needs = insert(db, run_id, build, delay_s, error);
        if (!row.needs)
            return false;
    } else if (shards == 1) {
        row.model = NULL;
    }
    for (int i = 0; i < shards; i++) {
        row.part = shards > 1 ? json_pack("{si si}", "shard", i, "shards", shards) : NULL;
        if (!insert(db, run_id, row, delay_s, error))
            return false;
    }
    return true;
}

bool store_add_tasks(Db *db, gint64 run_id, const Run *run, int delay_s, GError **error)
{
    bool whole = run->job->shards == 1 && json_array_size(run->job->outputs) == 0;
    g_autoptr(json_t) kits = whole ? json_array() : store_kits(db, 0, error);

    json_each (item, kits ? run->targets : NULL) {
        const char *target = json_string_value(item);
        g_autoptr(Job) job = job_for_target(run->job, target);
        if (!queue_target(db, run_id, job, target, kits, delay_s, error))
            return false;
    }
    return kits != NULL;
}
