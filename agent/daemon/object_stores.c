#include "agent/daemon/object_stores.h"

#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>

#include "core/base/text.h"
#include "system/files.h"

static Lock *lock_store(const char *state_dir, const char *dir, LockKind kind, const Stop *stop,
                        GError **error)
{
    g_autofree char *file = g_build_filename(state_dir, "locks", NULL);

    return lock_take(file, dir, kind, kind == LOCK_SHARED ? INFINITY : 0, stop, error);
}

Objects *object_stores_open(const char *state_dir, const char *project, Lock **pin,
                            const Stop *stop, GError **error)
{
    g_autofree char *name = text_digest(project, 32);
    g_autofree char *dir = g_build_filename(state_dir, "objects", name, NULL);

    *pin = lock_store(state_dir, dir, LOCK_SHARED, stop, error);
    utimensat(AT_FDCWD, dir, NULL, 0);
    return *pin ? objects_open(dir, error) : NULL;
}

static double size_of(const char *path)
{
    struct stat info;

    if (lstat(path, &info) != 0)
        return 0;
    double bytes = (double)info.st_blocks * 512;
    g_auto(GStrv) names = S_ISDIR(info.st_mode) ? files_list(path) : NULL;
    for (char **name = names; name && *name; name++) {
        g_autofree char *child = g_build_filename(path, *name, NULL);
        bytes += size_of(child);
    }
    return bytes;
}

static double idle_s(const char *dir)
{
    struct stat info = {0};

    stat(dir, &info);
    return (double)g_get_real_time() / G_USEC_PER_SEC - (double)info.st_mtime;
}

static int last_used_first(const void *a, const void *b)
{
    double x = idle_s(*(char *const *)a), y = idle_s(*(char *const *)b);
    return (x > y) - (x < y);
}

void object_stores_prune(const char *state_dir, double limit_bytes)
{
    g_autofree char *root = g_build_filename(state_dir, "objects", NULL);
    g_autoptr(GPtrArray) dirs = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) names = files_list(root);
    double kept_bytes = 0;

    for (char **name = names; *name; name++)
        g_ptr_array_add(dirs, g_build_filename(root, *name, NULL));
    g_ptr_array_sort(dirs, last_used_first);
    for (guint i = 0; i < dirs->len; i++) {
        const char *dir = dirs->pdata[i];
        double bytes = size_of(dir);
        bool wanted =
            kept_bytes + bytes <= limit_bytes && idle_s(dir) < OBJECT_STORES_KEEP_DAYS * 86400.0;
        g_autoptr(Lock) unused =
            wanted ? NULL : lock_store(state_dir, dir, LOCK_EXCLUSIVE, NULL, NULL);
        g_autofree char *trees = g_build_filename(dir, "trees", NULL);

        if (!unused) {
            kept_bytes += bytes;
            continue;
        }
        files_remove(trees); /* first, so that half a tree is never taken for a whole one */
        files_remove(dir);
    }
}
