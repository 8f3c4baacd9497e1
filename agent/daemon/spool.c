#include "agent/daemon/spool.h"

#include <string.h>

#include "system/files.h"

/* Leaves room for the message's own members. */
enum { MAX_RECORD_BYTES = WIRE_MAX_BYTES - 1024 };

struct Spool {
    char *dir;
    GMutex mutex;
    gint64 oldest, next;
    bool has_result;
    char *unwritten;       /* the result, if it is not on disk */
    GHashTable *overtaken; /* the numbers after `oldest` that are acknowledged */
};

static char *record_path(const Spool *spool, gint64 seq)
{
    return g_strdup_printf("%s/%012" G_GINT64_FORMAT ".json", spool->dir, seq);
}

static json_t *read_record(const Spool *spool, gint64 seq, size_t *bytes, GError **error)
{
    g_autofree char *path = record_path(spool, seq);
    g_autoptr(GString) text = files_read(path, WIRE_MAX_BYTES, error);
    g_autoptr(json_t) record = text ? json_loadb(text->str, text->len, 0, NULL) : NULL;

    if (!text)
        return NULL;
    *bytes = text->len;
    if (json_integer_or(record, "seq", -1) != seq)
        return bf_fail_null(error, BF_ERROR_SYSTEM, "%s is damaged", path);
    return g_steal_pointer(&record);
}

Spool *spool_open(const char *root, Lease lease)
{
    Spool *spool = g_new0(Spool, 1);
    size_t bytes;

    g_mutex_init(&spool->mutex);
    spool->overtaken = g_hash_table_new(NULL, NULL);
    spool->dir = g_strdup_printf("%s/%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT, root, lease.task,
                                 lease.attempt);
    files_make_dir(spool->dir, NULL); /* if this fails, so does the first record */

    g_auto(GStrv) names = files_list(spool->dir);
    for (char **name = names; *name; name++) {
        if (!g_str_has_suffix(*name, ".json"))
            continue;
        gint64 seq = g_ascii_strtoll(*name, NULL, 10);
        spool->oldest = spool->next ? spool->oldest : seq;
        spool->next = seq + 1;
    }
    g_autoptr(json_t) last = spool->next ? read_record(spool, spool->next - 1, &bytes, NULL) : NULL;
    spool->has_result = json_object_get(last, "result") != NULL;
    return spool;
}

void spool_free(Spool *spool)
{
    if (!spool)
        return;
    g_mutex_clear(&spool->mutex);
    g_hash_table_unref(spool->overtaken);
    g_free(spool->unwritten);
    g_free(spool->dir);
    g_free(spool);
}

GArray *spool_find(const char *root)
{
    g_auto(GStrv) names = files_list(root);
    GArray *leases = g_array_new(false, false, sizeof(Lease));

    for (char **name = names; *name; name++) {
        char *end;
        Lease lease = {g_ascii_strtoll(*name, &end, 10), 0};
        if (*end == '-')
            lease.attempt = g_ascii_strtoll(end + 1, &end, 10);
        if (lease.task > 0 && lease.attempt > 0 && !*end)
            g_array_append_val(leases, lease);
    }
    return leases;
}

bool spool_append(Spool *spool, const char *kind, json_t *body, GError **error)
{
    /* Only this thread changes `next`, so the slow write needs no lock. */
    g_autofree char *path = record_path(spool, spool->next);
    g_autoptr(json_t) record = json_pack("{sI sO}", "seq", (json_int_t)spool->next, kind, body);
    g_autofree char *text = json_to_line(record);
    bool is_result = g_str_equal(kind, "result");

    if (strlen(text) > MAX_RECORD_BYTES)
        return bf_fail(error, BF_ERROR_INPUT, "a %s is larger than the limit of %d MiB", kind,
                       WIRE_MAX_BYTES >> 20);
    bool written = files_write(path, text, is_result ? NULL : error);
    if (!written && !is_result)
        return false;
    g_mutex_lock(&spool->mutex);
    spool->next++;
    spool->has_result = is_result;
    spool->unwritten = written ? NULL : g_steal_pointer(&text);
    g_mutex_unlock(&spool->mutex);
    return true;
}

bool spool_has_result(Spool *spool)
{
    g_mutex_lock(&spool->mutex);
    bool has_result = spool->has_result;
    g_mutex_unlock(&spool->mutex);
    return has_result;
}

/* The end of the records that may be sent. */
static gint64 sendable_end(Spool *spool)
{
    g_mutex_lock(&spool->mutex);
    gint64 end = spool->next - (spool->has_result && spool->oldest < spool->next - 1);
    g_mutex_unlock(&spool->mutex);
    return end;
}

json_t *spool_read(Spool *spool, gint64 seq, size_t *bytes, GError **error)
{
    seq = MAX(seq, spool->oldest);
    while (g_hash_table_contains(spool->overtaken, GSIZE_TO_POINTER(seq)))
        seq++;
    if (seq >= sendable_end(spool))
        return NULL;
    /* Nothing changes once there is a result. */
    if (!spool_has_result(spool) || !spool->unwritten || seq < spool->next - 1)
        return read_record(spool, seq, bytes, error);
    *bytes = strlen(spool->unwritten);
    return json_loads(spool->unwritten, 0, NULL);
}

gint64 spool_oldest(const Spool *spool)
{
    return spool->oldest;
}

/* Files go in order, so that a gap among them always means damage. */
bool spool_acknowledge(Spool *spool, gint64 seq)
{
    if (seq < spool->oldest || seq >= sendable_end(spool) ||
        !g_hash_table_add(spool->overtaken, GSIZE_TO_POINTER(seq)))
        return false;
    for (; g_hash_table_remove(spool->overtaken, GSIZE_TO_POINTER(spool->oldest));
         spool->oldest++) {
        g_autofree char *path = record_path(spool, spool->oldest);
        files_remove(path);
    }
    return true;
}

bool spool_is_delivered(Spool *spool)
{
    return spool_has_result(spool) && spool->oldest == spool->next;
}

void spool_discard(Spool *spool)
{
    files_remove(spool->dir);
}
