#include "coordinator/dispatch/batch_writer.h"

#include <sys/eventfd.h>

#include "coordinator/store/agents.h"
#include "coordinator/store/batch.h"
#include "system/daemon.h"
#include "system/files.h"

/* With no record to answer, heartbeats gather for this long. An empty batch shows that we listen.
 */
#define GATHER_S 0.15
#define EMPTY_S 0.5

enum { MOST_RECORD_BYTES = 16 * 1024 * 1024, MOST_ENTRIES = 20000 };

/* Small batches stay in the caches, and let agents send again while the next one is stored. */
enum { BATCH_RECORD_BYTES = 1024 * 1024 };

struct Clerk {
    const Farm *farm;
    int done_fd;
    GThread *thread;
    GAsyncQueue *to_store, *stored; /* of batches; the Clerk itself tells the thread to end */

    /* The dispatcher's. */
    GPtrArray *next; /* all that is not a record: a batch leaves no renewal behind */
    GQueue records;
    size_t record_bytes;
    bool busy;
    double started_at_s;

    /* The thread's. */
    Db *db;
    char *last_error;
};

static bool commit(Clerk *clerk, Entry *const *entries, guint count, GError **error)
{
    Db *db = clerk->db;

    if (db_begin(db, error) &&
        db_end(db,
               store_batch(db, entries, count, clerk->farm->config->lease_s, error) &&
                   store_listening(db, error),
               error))
        return true;
    for (guint i = 0; i < count; i++)
        entries[i]->fate = FATE_UNKNOWN;
    return false;
}

/* Halves a batch until what PostgreSQL refuses stands alone, and fails only that task's attempt. */
static void store(Clerk *clerk, Entry *const *entries, guint count)
{
    g_autoptr(GError) error = NULL;

    if (commit(clerk, entries, count, &error))
        return;
    daemon_log_change(&clerk->last_error, error->message);
    if (!db_refused(clerk->db))
        return;
    if (count > 1) {
        store(clerk, entries, count / 2);
        store(clerk, entries + count / 2, count - count / 2);
    } else if (count == 1 && entry_is_record(entries[0])) {
        g_autofree char *message =
            g_strconcat("the agent sent a record that cannot be stored: ", error->message, NULL);
        entry_fail(entries[0], message);
        commit(clerk, entries, 1, NULL);
    }
}

static void *work(void *data)
{
    Clerk *clerk = data;

    for (void *order; (order = g_async_queue_pop(clerk->to_store)) != clerk;) {
        GPtrArray *batch = order;
        store(clerk, (Entry *const *)batch->pdata, batch->len);
        g_async_queue_push(clerk->stored, batch);
        eventfd_write(clerk->done_fd, 1);
    }
    return NULL;
}

Clerk *clerk_new(const Farm *farm, GError **error)
{
    int done_fd = eventfd(0, EFD_CLOEXEC);

    if (done_fd < 0) {
        files_fail(error, "make", "an eventfd");
        return NULL;
    }
    Clerk *clerk = g_new(Clerk, 1);
    *clerk = (Clerk){.farm = farm,
                     .done_fd = done_fd,
                     .to_store = g_async_queue_new(),
                     .stored = g_async_queue_new_full((GDestroyNotify)g_ptr_array_unref),
                     .next = entries_new(),
                     .db = db_new_brisk(farm->conninfo)};
    clerk->thread = g_thread_new("clerk", work, clerk);
    return clerk;
}

void clerk_free(Clerk *clerk)
{
    if (!clerk)
        return;
    g_async_queue_push(clerk->to_store, clerk);
    g_thread_join(clerk->thread);
    g_async_queue_unref(clerk->to_store);
    g_async_queue_unref(clerk->stored);
    g_ptr_array_unref(clerk->next);
    g_queue_clear_full(&clerk->records, (GDestroyNotify)entry_free);
    db_release(clerk->db);
    fd_close(clerk->done_fd);
    g_free(clerk->last_error);
    g_free(clerk);
}

void clerk_add(Clerk *clerk, Entry *entry)
{
    bool record = entry_is_record(entry);

    /* Heartbeats have room of their own, so that a flood of records costs no lease. */
    if (record ? clerk->records.length >= MOST_ENTRIES || clerk->record_bytes >= MOST_RECORD_BYTES
               : clerk->next->len >= 3 * MOST_ENTRIES) {
        entry_free(entry);
    } else if (record) {
        clerk->record_bytes += entry->bytes;
        g_queue_push_tail(&clerk->records, entry);
    } else {
        g_ptr_array_add(clerk->next, entry);
    }
}

static GPtrArray *take_batch(Clerk *clerk)
{
    GPtrArray *batch = entries_new();
    size_t bytes = 0;

    for (Entry *entry; bytes < BATCH_RECORD_BYTES && (entry = g_queue_pop_head(&clerk->records));) {
        bytes += entry->bytes;
        g_ptr_array_add(batch, entry);
    }
    clerk->record_bytes -= bytes;
    g_ptr_array_extend_and_steal(batch, clerk->next);
    clerk->next = entries_new();
    return batch;
}

GPtrArray *clerk_turn(Clerk *clerk)
{
    GPtrArray *done = g_async_queue_try_pop(clerk->stored);
    double now_s = clock_now_s();
    double pause_s = clerk->record_bytes ? 0 : clerk->next->len ? GATHER_S : EMPTY_S;
    eventfd_t count;

    if (done) {
        eventfd_read(clerk->done_fd, &count);
        clerk->busy = false;
    }
    if (!clerk->busy && now_s - clerk->started_at_s >= pause_s) {
        g_async_queue_push(clerk->to_store, take_batch(clerk));
        clerk->busy = true;
        clerk->started_at_s = now_s;
    }
    return done;
}

int clerk_fd(const Clerk *clerk)
{
    return clerk->done_fd;
}
