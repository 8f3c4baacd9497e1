#include "agent/daemon/quarantine.h"

#include <errno.h>

#include "core/base/text.h"
#include "core/protocol/device.h"
#include "system/daemon.h"
#include "system/files.h"

#define RETRY_S 5

struct Quarantine {
    char *dir;
    GMutex mutex;
    json_t *held, *unsaved; /* devices, with "quarantined", by id */
    bool changed;
    double retry_at_s;
};

static char *path_of(const Quarantine *quarantine, const char *id)
{
    g_autofree char *digest = text_digest(id, 32);

    return g_strdup_printf("%s/%s.json", quarantine->dir, digest);
}

Quarantine *quarantine_open(const char *state_dir)
{
    Quarantine *quarantine = g_new0(Quarantine, 1);

    g_mutex_init(&quarantine->mutex);
    quarantine->dir = g_build_filename(state_dir, "quarantine", NULL);
    quarantine->held = json_object();
    quarantine->unsaved = json_object();
    g_auto(GStrv) names = files_list(quarantine->dir);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(quarantine->dir, *name, NULL);
        g_autoptr(json_t) list = json_pack("[o*]", files_read_json(path, NULL));
        json_t *device = json_array_get(list, 0);

        if (device_is_quarantined(device) && devices_are_valid(list))
            json_object_set(quarantine->held, json_text(device, "id"), device);
        else
            daemon_log("%s names no device, and is passed over", path);
    }
    return quarantine;
}

void quarantine_free(Quarantine *quarantine)
{
    if (!quarantine)
        return;
    g_mutex_clear(&quarantine->mutex);
    json_decref(quarantine->held);
    json_decref(quarantine->unsaved);
    g_free(quarantine->dir);
    g_free(quarantine);
}

static bool save(const Quarantine *quarantine, const json_t *device)
{
    g_autofree char *path = path_of(quarantine, json_text(device, "id"));

    return files_make_dir(quarantine->dir, NULL) && files_write_json(path, device, NULL);
}

void quarantine_add(Quarantine *quarantine, const json_t *device, const char *reason)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *since = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    const char *id = json_text(device, "id");

    g_mutex_lock(&quarantine->mutex);
    if (!json_object_get(quarantine->held, id)) {
        json_t *marked = json_deep_copy(device);
        json_t *mark = json_member(marked, "quarantined", json_object);

        json_put_text(mark, "reason", reason);
        json_put_text(mark, "since", since);
        json_object_set_new(quarantine->held, id, marked);
        if (!save(quarantine, marked))
            json_object_set(quarantine->unsaved, id, marked);
        quarantine->changed = true;
        daemon_log("%s is quarantined: %s", id, reason);
    }
    g_mutex_unlock(&quarantine->mutex);
}

char *quarantine_reason(Quarantine *quarantine, const char *id)
{
    g_mutex_lock(&quarantine->mutex);
    const json_t *mark = json_object_get(json_object_get(quarantine->held, id), "quarantined");
    char *reason = mark ? g_strdup(json_text_or(mark, "reason", "")) : NULL;
    g_mutex_unlock(&quarantine->mutex);
    return reason;
}

bool quarantine_refresh(Quarantine *quarantine)
{
    const char *id;
    json_t *device;
    void *next;

    g_mutex_lock(&quarantine->mutex);
    bool retry = clock_now_s() >= quarantine->retry_at_s;
    if (retry)
        quarantine->retry_at_s = clock_now_s() + RETRY_S;
    json_object_foreach_safe(quarantine->held, next, id, device)
    {
        g_autofree char *path = path_of(quarantine, id);

        if (json_object_get(quarantine->unsaved, id)) {
            if (retry && save(quarantine, device))
                json_object_del(quarantine->unsaved, id);
        } else if (access(path, F_OK) != 0 && errno == ENOENT) {
            daemon_log("%s is released", id);
            json_object_del(quarantine->held, id);
            quarantine->changed = true;
        }
    }
    bool changed = quarantine->changed;
    quarantine->changed = false;
    g_mutex_unlock(&quarantine->mutex);
    return changed;
}

json_t *quarantine_mark(Quarantine *quarantine, const json_t *devices)
{
    json_t *marked = json_deep_copy(devices), *lost;
    const char *id;

    g_mutex_lock(&quarantine->mutex);
    g_autoptr(json_t) held = json_deep_copy(quarantine->held);
    g_mutex_unlock(&quarantine->mutex);
    json_each (device, marked) {
        json_t *mark =
            json_object_get(json_object_get(held, json_text(device, "id")), "quarantined");
        if (mark)
            json_object_set(device, "quarantined", mark);
        json_object_del(held, json_text(device, "id"));
    }
    json_object_foreach (held, id, lost)
        json_array_append(marked, lost);
    return marked;
}

bool quarantine_release(const char *state_dir, const char *id, GError **error)
{
    g_autoptr(Quarantine) quarantine = quarantine_open(state_dir);
    g_autoptr(json_t) others = json_array();
    bool released = false;
    const char *held;
    json_t *device;

    if (access(state_dir, R_OK | X_OK) != 0)
        return files_fail(error, "read", state_dir);
    json_object_foreach (quarantine->held, held, device) {
        g_autofree char *path = path_of(quarantine, held);

        if (!g_str_equal(id, held) && !g_str_equal(id, "all"))
            json_array_append_new(others, json_string(held));
        else if (unlink(path) == 0)
            released = true;
        else
            return files_fail(error, "remove", path);
    }
    g_autofree char *list = json_join(others, ", ");
    if (released)
        return true;
    return *list ? bf_fail(error, BF_ERROR_INPUT, "%s is not quarantined; these are: %s", id, list)
                 : bf_fail(error, BF_ERROR_INPUT, "no device is quarantined");
}
