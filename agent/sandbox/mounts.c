#include "agent/sandbox/mounts.h"

#include <stdlib.h>
#include <string.h>

#include "agent/sandbox/environment.h"
#include "system/files.h"

enum { MAX_LINKS = 8 };

void mounts_add(json_t *mounts, ViewKind kind, const char *source, const char *target)
{
    json_array_append_new(
        mounts, json_pack("{si ss ss}", "kind", kind, "source", source, "target", target));
}

static bool shows(const json_t *mounts, const char *path)
{
    bool shown = false;

    json_each (mount, mounts) {
        if (!files_within(path, json_text(mount, "target")))
            continue;
        if (json_integer_or(mount, "kind", 0) == MOUNT_HIDE)
            return false;
        shown = true;
    }
    return shown;
}

void mounts_share(json_t *mounts, const Sandbox *sandbox, ViewKind kind, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *target = g_canonicalize_filename(path, "/");

    if (!real || g_str_equal(real, "/"))
        return;
    /* Links on the way are in view already, and cannot be mounted on. */
    if (shows(mounts, target)) {
        if (kind == MOUNT_READ && shows(mounts, real))
            return;
        g_free(target);
        target = g_strdup(real);
    }
    mounts_add(mounts, kind, real, target);
    json_each (item, sandbox->hidden) {
        const char *hidden = json_string_value(item);
        g_autofree char *at =
            files_within(hidden, real) ? g_strconcat(target, hidden + strlen(real), NULL) : NULL;
        if (at && shows(mounts, at))
            mounts_add(mounts, MOUNT_HIDE, hidden, at);
    }
}

static bool has(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* Whether a folder holds more than tools: someone's files, or the host's sockets. */
static bool is_private(const Sandbox *sandbox, const char *folder)
{
    const char *const places[] = {
        sandbox->state_dir, g_get_home_dir(), "/root", "/home", "/run", "/tmp", "/var/tmp"};
    g_autofree char *above = g_path_get_dirname(folder);

    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        if (files_really_within(places[i], folder))
            return true;
    }
    return g_str_equal(above, "/home") || g_str_has_suffix(folder, "/.local");
}

static void add_folder(json_t *mounts, const Sandbox *sandbox, const char *folder)
{
    g_autofree char *real = *folder == '/' ? realpath(folder, NULL) : NULL;

    if (!real || is_private(sandbox, real))
        return;
    mounts_share(mounts, sandbox, MOUNT_READ, real);
    mounts_share(mounts, sandbox, MOUNT_READ, folder);
}

/* Programs need the rest of their installation. */
static void add_prefix(json_t *mounts, const Sandbox *sandbox, const char *prefix)
{
    static const char *const parts[] = {"bin", "lib", "lib64", "libexec", "include", "python"};

    if (!is_private(sandbox, prefix)) {
        if (has(prefix, "lib") || has(prefix, "lib64") || has(prefix, "libexec"))
            add_folder(mounts, sandbox, prefix);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *part = g_build_filename(prefix, parts[i], NULL);
        add_folder(mounts, sandbox, part);
    }
}

static void add_programs(json_t *mounts, const Sandbox *sandbox, const char *folder)
{
    g_autofree char *tidy = g_canonicalize_filename(folder, "/");
    g_autofree char *prefix = g_path_get_dirname(tidy);

    if (g_str_has_suffix(tidy, "bin") || g_str_has_suffix(tidy, "/shims"))
        add_prefix(mounts, sandbox, prefix);
    add_folder(mounts, sandbox, tidy);
}

static void add_path_entry(json_t *mounts, const Sandbox *sandbox, const char *folder)
{
    g_autofree char *python = g_build_filename(folder, "python3", NULL);
    g_autofree char *base = realpath(python, NULL);
    g_autofree char *base_folder = base ? g_path_get_dirname(base) : NULL;

    add_programs(mounts, sandbox, folder);
    if (!base_folder)
        return;
    /* A virtual environment's interpreter is a link to another's, perhaps through a linked folder,
     * which must be in view under that name as well. */
    add_programs(mounts, sandbox, base_folder);
    for (int i = 0; i < MAX_LINKS; i++) {
        g_autofree char *link = g_file_read_link(python, NULL);
        g_autofree char *from = g_path_get_dirname(python);
        if (!link)
            break;
        g_free(python);
        python = g_canonicalize_filename(link, from);
        g_autofree char *to = g_path_get_dirname(python);
        add_programs(mounts, sandbox, to);
    }
}

static void add_toolchains(json_t *mounts, const Sandbox *sandbox, GStrv env)
{
    for (char **entry = env; *entry; entry++) {
        if (!environment_names_tools(*entry))
            continue;
        g_auto(GStrv) folders = g_strsplit(strchr(*entry, '=') + 1, ":", -1);
        for (char **folder = folders; *folder; folder++) {
            if (**folder == '/' && g_str_has_prefix(*entry, "PATH="))
                add_path_entry(mounts, sandbox, *folder);
            else
                add_folder(mounts, sandbox, *folder);
        }
    }
}

void mounts_add_host(json_t *mounts, const Sandbox *sandbox, GStrv env, bool network)
{
    /* Every mount slows every start. Of /sys, these have the processors and the huge pages. */
    static const char *const system[] = {"/usr", "/etc",   "/opt",         "/bin",          "/sbin",
                                         "/lib", "/lib64", "/sys/devices", "/sys/kernel/mm"};
    g_autofree char *root = files_install_root();

    for (size_t i = 0; i < G_N_ELEMENTS(system); i++) {
        g_autofree char *link = g_file_read_link(system[i], NULL);
        g_autofree char *real = link ? realpath(system[i], NULL) : NULL;
        if (real && shows(mounts, real))
            mounts_add(mounts, MOUNT_LINK, link, system[i]);
        else
            mounts_share(mounts, sandbox, MOUNT_READ, system[i]);
    }
    if (network)
        mounts_share(mounts, sandbox, MOUNT_READ, "/etc/resolv.conf");
    json_each (path, json_object_get(sandbox->policy->doc, "toolchains"))
        mounts_share(mounts, sandbox, MOUNT_READ, json_string_value(path));
    add_prefix(mounts, sandbox, root);
    add_toolchains(mounts, sandbox, env);
}

void mounts_add_drivers(json_t *mounts)
{
    static const char *const folders[] = {"/sys/bus", "/sys/class", "/sys/dev", "/sys/module"};

    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        mounts_add(mounts, MOUNT_READ, folders[i], folders[i]);
}

static int outermost_first(const void *a, const void *b)
{
    return strcmp(json_text(*(json_t *const *)a, "target"),
                  json_text(*(json_t *const *)b, "target"));
}

static bool is_hidden_folder(const json_t *mount)
{
    return json_integer_or(mount, "kind", 0) == MOUNT_HIDE &&
           g_file_test(json_text(mount, "source"), G_FILE_TEST_IS_DIR);
}

static void add_words(GStrvBuilder *words, const char *line)
{
    g_auto(GStrv) parts = g_strsplit(line, " ", -1);

    g_strv_builder_addv(words, (const char **)parts);
}

void mounts_to_bubblewrap(const json_t *mounts, bool network, GStrvBuilder *words)
{
    static const char *const flags[] = {[MOUNT_READ] = "--ro-bind-try",
                                        [MOUNT_WRITE] = "--bind",
                                        [MOUNT_DEVICE] = "--dev-bind",
                                        [MOUNT_HIDE] = "--ro-bind",
                                        [MOUNT_LINK] = "--symlink"};
    g_autoptr(GPtrArray) ordered = g_ptr_array_new();

    add_words(words, "bwrap --unshare-pid --as-pid-1 --unshare-ipc --unshare-uts "
                     "--unshare-cgroup-try --cap-drop ALL --chdir / --proc /proc --dev /dev "
                     "--perms 1777 --tmpfs /dev/shm --perms 1777 --tmpfs /tmp "
                     "--dir /var --symlink /tmp /var/tmp");
    /* Root needs no user namespace, and in one its jobs could become no other user. */
    add_words(words, geteuid() ? "--unshare-user" : "--cap-add CAP_SETUID --cap-add CAP_SETGID");
    if (!network)
        add_words(words, "--unshare-net");

    json_each (mount, mounts)
        g_ptr_array_add(ordered, mount);
    g_ptr_array_sort(ordered, outermost_first);
    for (guint i = 0; i < ordered->len; i++) {
        const json_t *mount = ordered->pdata[i];
        gint64 kind = json_integer_or(mount, "kind", 0);
        g_autofree char *above = g_path_get_dirname(json_text(mount, "target"));

        /* Left to itself, bubblewrap would close the folders on the way to the jobs' user. */
        g_strv_builder_add_many(words, "--dir", above, NULL);
        if (is_hidden_folder(mount))
            add_words(words, "--tmpfs");
        else
            g_strv_builder_add_many(words, flags[kind],
                                    kind == MOUNT_HIDE ? "/dev/null" : json_text(mount, "source"),
                                    NULL);
        g_strv_builder_add(words, json_text(mount, "target"));
    }
    /* These are memory that nobody counts. */
    json_each (mount, mounts) {
        if (is_hidden_folder(mount))
            g_strv_builder_add_many(words, "--remount-ro", json_text(mount, "target"), NULL);
    }
    add_words(words, "--remount-ro /dev --remount-ro / --");
}

/* Adds the words of `launcher`'s member `key`, with each {NAME} of `values` filled in. */
static void add_filled(GStrvBuilder *words, const json_t *launcher, const char *key, json_t *values)
{
    json_each (item, json_object_get(launcher, key)) {
        g_autoptr(GString) word = g_string_new(json_string_value(item));
        const char *name;
        json_t *value;

        json_object_foreach (values, name, value) {
            g_autofree char *marker = g_strdup_printf("{%s}", name);
            if (json_is_string(value))
                g_string_replace(word, marker, json_string_value(value), 0);
        }
        g_strv_builder_add(words, word->str);
    }
}

static void add_options(const json_t *mounts, bool network, const json_t *launcher,
                        const json_t *devices, GStrvBuilder *words)
{
    bool by_id = false;

    if (!network)
        add_filled(words, launcher, "no_network", NULL);
    json_each (device, devices) {
        if (json_text_is(device, "vendor", "nvidia")) {
            by_id = json_object_get(launcher, "nvidia") != NULL;
            add_filled(words, launcher, "nvidia", device);
        }
    }
    json_each (mount, mounts) {
        gint64 kind = json_integer_or(mount, "kind", 0);
        g_autoptr(json_t) values = json_copy(mount);

        json_put_text(values, "mode", kind == MOUNT_READ ? "ro" : "rw");
        if (kind == MOUNT_HIDE && !is_hidden_folder(mount))
            json_put_text(values, "source", "/dev/null");
        if (kind == MOUNT_HIDE && is_hidden_folder(mount))
            continue;
        if (kind != MOUNT_DEVICE)
            add_filled(words, launcher, "mount", values);
        else if (!by_id || !g_str_has_prefix(json_text(mount, "source"), "/dev/nvidia"))
            add_filled(words, launcher, "device", values);
    }
}

void mounts_to_launcher(const json_t *mounts, bool network, const json_t *launcher,
                        const char *image, const json_t *devices, GStrvBuilder *words)
{
    json_each (item, json_object_get(launcher, "command")) {
        const char *word = json_string_value(item);
        if (g_str_equal(word, "{options}"))
            add_options(mounts, network, launcher, devices, words);
        else
            g_strv_builder_add(words, g_str_equal(word, "{image}") ? image : word);
    }
}
