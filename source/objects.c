#include "source/alternate_odb.h"
#include "source/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

enum { ABANDONED_AFTER_S = 24 * 60 * 60 };

typedef struct {
    git_oid tree;
    gint64 time_ns;
} Arrival;

Objects *objects_open(const char *dir, GError **error)
{
    static const char *const parts[] = {"objects/pack", "trees", "lfs", "mirrors", "tmp"};
    g_autoptr(Objects) objects = g_new0(Objects, 1);

    libgit_start();
    objects->dir = g_canonicalize_filename(dir, NULL);
    objects->borrowed = oid_table_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *part = g_build_filename(objects->dir, parts[i], NULL);
        if (!files_make_dir(part, error))
            return NULL;
    }

    g_autofree char *path = g_build_filename(objects->dir, "objects", NULL);
    if (git_odb_open(&objects->own, path) < 0 || git_odb_open(&objects->all, path) < 0 ||
        git_repository_wrap_odb(&objects->repo, objects->all) < 0)
        return bf_fail_null(error, BF_ERROR_SYSTEM, "cannot open the store %s: %s", dir,
                            libgit_why());
    objects->alternates = alternate_odb_attach(objects->all, error);
    return objects->alternates ? g_steal_pointer(&objects) : NULL;
}

void objects_free(Objects *objects)
{
    if (!objects)
        return;
    git_repository_free(objects->repo);
    git_odb_free(objects->all);
    git_odb_free(objects->own);
    g_hash_table_unref(objects->borrowed);
    g_free(objects->dir);
    g_free(objects);
}

static char *record_path(const Objects *objects, const git_oid *tree)
{
    return g_build_filename(objects->dir, "trees", git_oid_tostr_s(tree), NULL);
}

bool objects_has_tree(Objects *objects, const char *tree)
{
    git_oid id;

    if (!oid_parse(&id, tree, NULL))
        return false;
    g_autofree char *path = record_path(objects, &id);
    return g_hash_table_contains(objects->borrowed, &id) || access(path, F_OK) == 0;
}

static int newest_first(const void *a, const void *b)
{
    gint64 first = ((const Arrival *)a)->time_ns;
    gint64 second = ((const Arrival *)b)->time_ns;

    return (first < second) - (first > second);
}

GStrv objects_recent_trees(Objects *objects, guint limit)
{
    g_autofree char *path = g_build_filename(objects->dir, "trees", NULL);
    g_autoptr(GArray) arrivals = g_array_new(false, false, sizeof(Arrival));
    g_autoptr(DIR) dir = opendir(path);

    for (struct dirent *entry; dir && (entry = readdir(dir));) {
        Arrival arrival;
        struct stat info;
        if (oid_parse(&arrival.tree, entry->d_name, NULL) &&
            fstatat(dirfd(dir), entry->d_name, &info, 0) == 0) {
            arrival.time_ns = info.st_mtim.tv_sec * 1000000000 + info.st_mtim.tv_nsec;
            g_array_append_val(arrivals, arrival);
        }
    }
    g_array_sort(arrivals, newest_first);

    guint count = MIN(limit, arrivals->len);
    GStrv trees = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++)
        trees[i] = oid_text(&g_array_index(arrivals, Arrival, i).tree);
    return trees;
}

bool store_record(Objects *objects, const git_oid *tree, GError **error)
{
    if (alternate_odb_any(objects->alternates)) {
        oid_table_put(objects->borrowed, tree, NULL);
        return true;
    }

    /* The file system's own clock ticks too slowly to order two arrivals. */
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
    clock_gettime(CLOCK_REALTIME, &times[1]);

    g_autofree char *path = record_path(objects, tree);
    g_auto(Fd) fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0 || futimens(fd, times) != 0)
        return bf_fail(error, BF_ERROR_SYSTEM, "cannot write %s: %s", path, g_strerror(errno));
    return true;
}

bool store_verify(Objects *objects, const char *tree, git_oid *id, GError **error)
{
    if (!oid_parse(id, tree, error))
        return false;
    if (tree_check(objects, id, error))
        return true;

    g_autofree char *path = record_path(objects, id);
    unlink(path);
    g_hash_table_remove(objects->borrowed, id);
    g_prefix_error(error, "cannot use tree %s: ", tree);
    return false;
}

bool store_borrow(Objects *objects, const char *objects_dir, GError **error)
{
    return alternate_odb_add(objects->alternates, objects_dir, error);
}

bool store_put(Objects *objects, git_object_t type, const void *data, size_t size, git_oid *id,
               GError **error)
{
    if (git_odb_hash(id, data, size, type) == 0 &&
        git_odb_exists_ext(objects->all, id, GIT_ODB_LOOKUP_NO_REFRESH))
        return true;
    if (git_odb_write(id, objects->own, data, size, type) < 0)
        return bf_fail(error, BF_ERROR_SYSTEM, "cannot write to the store %s: %s", objects->dir,
                       libgit_why());
    return true;
}

static void *fail_to_read(const git_oid *id, int status, GError **error)
{
    if (status == GIT_ENOTFOUND)
        return bf_fail_null(error, BF_ERROR_INPUT, "object %s is missing", git_oid_tostr_s(id));
    return bf_fail_null(error, libgit_class() == GIT_ERROR_OS ? BF_ERROR_SYSTEM : BF_ERROR_INPUT,
                        "cannot read object %s: %s", git_oid_tostr_s(id), libgit_why());
}

git_odb_object *store_read(Objects *objects, const git_oid *id, GError **error)
{
    git_odb_object *object = NULL;
    int status = git_odb_read(&object, objects->all, id);

    return status < 0 ? fail_to_read(id, status, error) : object;
}

git_tree *store_read_tree(Objects *objects, const git_oid *id, GError **error)
{
    git_tree *tree = NULL;
    int status = git_tree_lookup(&tree, objects->repo, id);

    return status < 0 ? fail_to_read(id, status, error) : tree;
}

TempPath *store_temp_dir(Objects *objects, GError **error)
{
    g_autofree char *parent = g_build_filename(objects->dir, "tmp", NULL);

    files_sweep(parent, "", ABANDONED_AFTER_S);
    return files_make_temp_dir(parent, error);
}
