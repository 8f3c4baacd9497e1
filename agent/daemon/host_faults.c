#include "agent/daemon/host_faults.h"

#include <string.h>

#include "agent/build/build_cache.h"
#include "agent/daemon/health.h"
#include "core/base/verdict.h"

struct Oversight {
    const Workplace *place;
    const Stop *stop;
    json_t *devices;
    GPtrArray *healths; /* of each device */
    DiskHistory before;
    bool wanted_space; /* by the job's own account */
    bool disk_failed, saw_sigterm;
    GError *trouble;
};

Oversight *oversight_new(const Workplace *place, const Stop *stop)
{
    Oversight *oversight = g_new(Oversight, 1);

    *oversight = (Oversight){place, stop, json_array(),
                             g_ptr_array_new_with_free_func((GDestroyNotify)health_free),
                             .before = disk_history(place->disk, false)};
    return oversight;
}

void oversight_free(Oversight *oversight)
{
    if (!oversight)
        return;
    g_ptr_array_unref(oversight->healths);
    json_decref(oversight->devices);
    g_clear_error(&oversight->trouble);
    g_free(oversight);
}

void oversight_watch(Oversight *oversight, const json_t *devices)
{
    json_each (device, devices) {
        json_array_append(oversight->devices, device);
        g_ptr_array_add(oversight->healths,
                        health_watch(device, oversight->place->probe_timeout_s, oversight->stop));
    }
}

void oversight_read(Oversight *oversight, const json_t *record)
{
    g_autofree char *text = json_to_line(record);

    /* Jobs run in the C locale. */
    oversight->wanted_space |= strstr(text, "No space left on device") != NULL;
    oversight->saw_sigterm |= strstr(text, "signal SIGTERM") != NULL;
    /* Free space does not show a quota, so a write is tried while the job's files are there. */
    if (strstr(text, "Disk quota exceeded"))
        disk_history(oversight->place->disk, true);
}

/* A complaint alone is no proof: a job may have filled what the sandbox allows it. */
static bool check_disk(Oversight *oversight, bool thorough, GError **error)
{
    DiskHistory now = disk_history(oversight->place->disk, thorough);

    oversight->disk_failed = now.unusable != oversight->before.unusable ||
                             (oversight->wanted_space && now.tight != oversight->before.tight);
    return !oversight->disk_failed ||
           bf_fail(error, BF_ERROR_SYSTEM, "the agent's disk was full or failing during the task");
}

/* Two tasks can have one device, so the other may have found it faulty. */
static bool check_device(const Oversight *oversight, guint index, bool thorough, GError **error)
{
    const json_t *device = json_array_get(oversight->devices, index);
    g_autofree char *fault =
        quarantine_reason(oversight->place->quarantine, json_text(device, "id"));

    if (!fault && !health_examine(oversight->healths->pdata[index], thorough, &fault, error))
        return false;
    if (!fault)
        return true;
    quarantine_add(oversight->place->quarantine, device, fault);
    return bf_fail(error, BF_ERROR_SYSTEM, "the device %s (%s) is quarantined: %s",
                   json_text(device, "id"), json_text(device, "name"), fault);
}

static bool is_sound(Oversight *oversight, bool thorough)
{
    if (!oversight->trouble)
        check_disk(oversight, thorough, &oversight->trouble);
    for (guint i = 0; !oversight->trouble && i < oversight->healths->len; i++)
        check_device(oversight, i, thorough, &oversight->trouble);
    return !oversight->trouble;
}

bool oversight_check(Oversight *oversight, GError **error)
{
    return is_sound(oversight, false) ||
           bf_fail(error, BF_ERROR_SYSTEM, "%s", oversight->trouble->message);
}

/* A batch system or a shutdown signals every process, and not the agent alone. */
static bool was_terminated_with_us(const Oversight *oversight)
{
    /* Our own signal may come a moment after the benchmark's. */
    for (int waited_ms = 0; oversight->saw_sigterm && waited_ms < 500; waited_ms += 10) {
        if (stop_requested(oversight->place->stop) || stop_requested(oversight->place->drain))
            return true;
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    }
    return false;
}

void oversight_review(Oversight *oversight, json_t *result)
{
    const json_t *failure = json_object_get(result, "failure");

    if (failure)
        oversight_read(oversight, failure);
    if (is_sound(oversight, failure != NULL) && !was_terminated_with_us(oversight))
        return;
    json_object_set_new(result, "failure",
                        failure_new(VERDICT_FAILED, "farm", json_text(failure, "log"), "%s",
                                    oversight->trouble ? oversight->trouble->message
                                                       : "the task was terminated with its agent"));
    /* A build may have passed over a failed write, and been stored as if it were whole. */
    if (oversight->disk_failed)
        build_cache_trim(oversight->place->state_dir, 0);
}
