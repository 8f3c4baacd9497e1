#include "agent/daemon/download.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/protocol/wire.h"
#include "system/files.h"

enum { RECENT_TREES = 16, PACK_POLL_MS = 25, AHEAD_BYTES = 4 * WIRE_CHUNK_BYTES };

typedef struct {
    const Task *task;
    Supplier supplier;
    json_t *finished; /* names of packs, of which repeated chunks may still come */
} Source;

typedef struct {
    int fd;
    char *pack; /* names one packing of the objects; another one has other bytes */
    gint64 offset, size;
    gint64 asked; /* where the chunks that are on their way end */
} Progress;

static bool take_chunk(Progress *progress, const Message *chunk, const char *path, GError **error)
{
    const char *pack = json_text_or(chunk->body, "pack", "");

    if (json_text(chunk->body, "error"))
        return bf_fail(error, BF_ERROR_SYSTEM, "the coordinator cannot supply the source: %s",
                       json_text(chunk->body, "error"));
    if (!chunk->data) {
        g_usleep(PACK_POLL_MS * G_TIME_SPAN_MILLISECOND);
        progress->asked = 0;
        return true;
    }
    if (g_strcmp0(progress->pack, pack) != 0) {
        g_free(progress->pack);
        *progress =
            (Progress){progress->fd, g_strdup(pack), 0, json_integer_or(chunk->body, "size", 0), 0};
        if (ftruncate(progress->fd, 0) != 0)
            return files_fail(error, "empty", path);
    }
    if (json_integer_or(chunk->body, "offset", -1) != progress->offset)
        return true;

    gsize size;
    const void *bytes = g_bytes_get_data(chunk->data, &size);
    progress->offset += (gint64)size;
    return files_write_all(progress->fd, bytes, size) || files_fail(error, "write", path);
}

/* Until the size is known, only the first chunk is sure to exist. */
static void ask_ahead(const Source *source, const json_t *which, Progress *progress)
{
    gint64 end = progress->pack ? MIN(progress->size, progress->offset + AHEAD_BYTES) : 1;

    for (progress->asked = MAX(progress->asked, progress->offset); progress->asked < end;
         progress->asked += WIRE_CHUNK_BYTES) {
        json_t *want = wire_new(WIRE_WANT);
        json_object_update_new(want, json_deep_copy(which));
        json_put_integer(want, "offset", progress->asked);
        source->supplier.ask(source->task->context, want);
    }
}

static bool receive_pack(const Source *source, const json_t *which, const char *path,
                         GError **error)
{
    const Task *task = source->task;
    g_auto(Fd) fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    Progress progress = {fd, NULL, 0, G_MAXINT64, 0};
    bool going = fd >= 0 || files_fail(error, "create", path);

    while (going && progress.offset < progress.size) {
        task_progress(task, "receiving source: %d MiB", (int)(progress.offset >> 20));
        ask_ahead(source, which, &progress);

        g_autoptr(Message) chunk = source->supplier.await(task->context);
        going = stop_check(task->stop, error);
        if (!chunk)
            progress.asked = 0;
        else if (going && !json_has_text(source->finished, json_text(chunk->body, "pack")))
            going = take_chunk(&progress, chunk, path, error);
    }
    json_array_append_new(source->finished, json_string(progress.pack));
    g_free(progress.pack);
    return going;
}

/* `which` has the members of a `want` that name the pack. */
static bool download(const Source *source, json_t *which, const char *const *trees, GError **error)
{
    g_autofree char *parent = g_build_filename(source->task->cache_dir, "tmp", NULL);
    g_autoptr(TempPath) dir = files_make_temp_dir(parent, error);

    if (!dir)
        return false;
    g_autofree char *path = g_build_filename(dir, "source.pack", NULL);
    return receive_pack(source, which, path, error) &&
           objects_read_pack(source->task->objects, path, trees, error);
}

static bool download_revisions(const Source *source, GError **error)
{
    const Task *task = source->task;
    const char *trees[] = {task->run->revisions[LEGACY].tree, task->run->revisions[CANDIDATE].tree,
                           NULL};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) recent = objects_recent_trees(task->objects, RECENT_TREES);
    int missing = 0;

    for (Side side = LEGACY; side <= CANDIDATE; side++) {
        if (objects_has_tree(task->objects, trees[side]))
            g_strv_builder_add(builder, trees[side]);
        else
            missing++;
    }
    if (missing == 0)
        return true;
    g_strv_builder_addv(builder, (const char **)recent);
    g_auto(GStrv) have = g_strv_builder_end(builder);
    g_autoptr(json_t) which = json_pack("{so}", "have", json_from_strv((const char *const *)have));
    return download(source, which, trees, error);
}

bool download_source(const Task *task, Supplier supplier, GError **error)
{
    g_autoptr(json_t) finished = json_array();
    Source source = {task, supplier, finished};

    if (!download_revisions(&source, error))
        return false;
    json_each (side, json_object_get(task->built, "sides")) {
        const char *trees[] = {json_text_or(side, "tree", ""), NULL};
        g_autoptr(json_t) which = json_pack("{ss}", "file", json_text_or(side, "file", ""));

        if (!objects_has_tree(task->objects, trees[0]) && !download(&source, which, trees, error))
            return false;
    }
    return true;
}
