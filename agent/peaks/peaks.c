/* A device's record is {"at", "until": seconds since 1970, and "peaks" or "error"}. */
#include "agent/peaks/peaks.h"

#include "agent/peaks/peaks_measure.h"
#include "agent/peaks/peaks_worker.h"
#include "core/base/text.h"
#include "system/files.h"

enum {
    CLEAN_AGE_S = 7 * 24 * 3600,
    PARTIAL_AGE_S = 24 * 3600,
    FAILED_AGE_S = 3600,
    DISTURBED_AGE_S = 600,
    UNUSED_AGE_S = 30 * 24 * 3600,
};

static gint64 now_s(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

static char *record_path(const Task *task)
{
    const json_t *device = json_array_get(task->devices, 0);
    g_autofree char *source = peaks_worker_digest();
    g_autofree char *identity =
        g_strjoin("\n", BENCHFARM_VERSION, source, json_text_or(device, "id", ""),
                  json_text_or(device, "name", ""), json_text_or(device, "backend", ""),
                  json_text_or(device, "driver", ""), NULL);
    g_autofree char *key = text_digest(identity, 16);

    return g_strconcat(task->cache_dir, "/peaks/device-", key, ".json", NULL);
}

/* One from the future was written before the clock was set back. */
static bool is_current(const json_t *record)
{
    return json_integer_or(record, "at", 0) <= now_s() &&
           now_s() < json_integer_or(record, "until", 0) &&
           (json_is_object(json_object_get(record, "peaks")) || json_text(record, "error"));
}

/* A record that cannot be written costs only time, so that is no error. */
static void store(const char *path, json_t *peaks, const GError *failure, int age_s)
{
    g_autofree char *dir = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(json_t) record = json_pack("{sO*}", "peaks", peaks);
    gint64 at_s = now_s();

    if (bf_error_is(failure, BF_ERROR_CANCELLED))
        return;
    json_put_integer(record, "at", at_s);
    json_put_integer(record, "until", at_s + age_s);
    if (!peaks)
        json_put_text(record, "error", failure->message);
    g_autofree char *text = json_to_line(record);
    files_sweep(dir, "device-", UNUSED_AGE_S);
    files_replace(dir, name, text, NULL);
}

static json_t *clean_peaks(const json_t *record)
{
    json_t *peaks = json_object_get(record, "peaks");

    return json_is_object(peaks) && !json_object_get(peaks, "disturbed") ? peaks : NULL;
}

/* Earlier peaks that were not disturbed outlive a measurement that fails or is disturbed. */
static void keep(const char *path, json_t *peaks, const GError *failure)
{
    g_autoptr(json_t) record = files_read_json(path, NULL);
    bool disturbed = json_object_get(peaks, "disturbed");

    if (peaks && !disturbed)
        store(path, peaks, NULL, json_object_get(peaks, "problems") ? PARTIAL_AGE_S : CLEAN_AGE_S);
    else if (!clean_peaks(record) || !is_current(record))
        store(path, clean_peaks(record) ? clean_peaks(record) : peaks, failure,
              disturbed ? DISTURBED_AGE_S : FAILED_AGE_S);
}

void peaks_prepare(const Task *task)
{
    g_autofree char *path = record_path(task);
    g_autoptr(json_t) record = files_read_json(path, NULL);
    g_autoptr(GError) why = NULL;

    if (is_current(record))
        return;
    g_autoptr(PeaksWorker) worker = peaks_worker_new(task, &why);
    if (!worker)
        keep(path, NULL, why);
}

json_t *peaks_refresh(const Task *task, GError **error)
{
    g_autofree char *path = record_path(task);
    GError *why = NULL;
    json_t *peaks = peaks_measure(task, &why);

    keep(path, peaks, why);
    if (why)
        g_propagate_error(error, why);
    return peaks;
}

json_t *peaks_get(const Task *task, GError **error)
{
    g_autofree char *path = record_path(task);
    g_autoptr(json_t) record = files_read_json(path, NULL);

    if (!is_current(record)) {
        g_autoptr(GError) why = NULL;
        g_autoptr(json_t) measured = peaks_refresh(task, &why);

        json_decref(record);
        record = files_read_json(path, NULL);
        if (!is_current(record)) {
            if (why)
                g_propagate_error(error, g_steal_pointer(&why));
            return g_steal_pointer(&measured);
        }
    }
    if (json_is_object(json_object_get(record, "peaks")))
        return json_incref(json_object_get(record, "peaks"));
    return bf_fail_null(error, BF_ERROR_SYSTEM, "%s", json_text(record, "error"));
}
