#include "cli/private_farm/state.h"

#include <arpa/inet.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system/files.h"

/* Below the ephemeral range, where an outgoing connection could take the port while we are down. */
enum { FIRST_PORT = 15000, LAST_PORT = 32000, PORT_TRIES = 1000 };

char *farm_path(const Farm *farm, const char *name, const char *suffix)
{
    return g_strconcat(farm->dir, "/", name, suffix, NULL);
}

static bool load_settings(Farm *farm, GError **error)
{
    g_autofree char *path = farm_path(farm, "farm", ".json");
    struct stat info;

    if (stat(path, &info) != 0) {
        g_autofree char *id = random_hex(8);
        g_autofree char *password = random_hex(24);
        farm->settings = json_pack("{si ss ss}", "version", 1, "id", id, "password", password);
        return farm_save(farm, error);
    }
    if (info.st_uid != geteuid())
        return bf_fail(error, BF_ERROR_INPUT, "the farm in %s belongs to another user", farm->dir);
    farm->settings = files_read_json(path, error);
    if (farm->settings &&
        !(json_text(farm->settings, "id") && json_text(farm->settings, "password")))
        return bf_fail(error, BF_ERROR_INPUT, "%s does not describe a benchfarm", path);
    return farm->settings != NULL;
}

/* We create, replace and remove files by these names, so they must be ours. */
static bool check_vacant(const char *dir, GError **error)
{
    static const char *const ours[] = {"env", "postgres", "coordinator", "agent", NULL};
    g_auto(GStrv) names = files_list(dir);

    for (char **name = names; *name; name++) {
        if (g_strv_contains(ours, *name) &&
            !g_strv_contains((const char *const *)names, "farm.json"))
            return bf_fail(error, BF_ERROR_INPUT,
                           "%s has its own \"%s\"; give the farm a new folder", dir, *name);
    }
    return true;
}

Farm *farm_open(const char *dir, bool create, GError **error)
{
    g_autoptr(Farm) farm = g_new0(Farm, 1);
    g_autofree char *settings = g_build_filename(dir, "farm.json", NULL);

    if (!create && !g_file_test(settings, G_FILE_TEST_EXISTS))
        return bf_fail_null(error, BF_ERROR_INPUT, "there is no farm in %s", dir);
    if (!files_make_own_dir(dir, error) || !check_vacant(dir, error)) {
        (*error)->code = BF_ERROR_INPUT;
        return NULL;
    }
    farm->dir = realpath(dir, NULL);
    if (!farm->dir) {
        files_fail(error, "find", dir);
        return NULL;
    }
    g_autofree char *locks = farm_path(farm, "locks", "");
    farm->lock = lock_take(locks, "the farm", LOCK_EXCLUSIVE, INFINITY, NULL, error);
    return farm->lock && load_settings(farm, error) ? g_steal_pointer(&farm) : NULL;
}

void farm_free(Farm *farm)
{
    if (!farm)
        return;
    lock_release(farm->lock);
    json_decref(farm->settings);
    free(farm->dir);
    g_free(farm);
}

bool farm_save(const Farm *farm, GError **error)
{
    g_autofree char *path = farm_path(farm, "farm", ".json");
    return files_write_json(path, farm->settings, error);
}

int farm_port(const Farm *farm, const char *setting)
{
    return (int)json_integer_or(farm->settings, setting, 0);
}

static bool port_is_free(int port)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    g_auto(Fd) fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    return bind(fd, (struct sockaddr *)&address, sizeof address) == 0;
}

bool farm_claim_port(Farm *farm, const char *setting)
{
    int port = farm_port(farm, setting);

    /* A process that was just killed holds its port a moment longer. */
    for (int waits = 0; port && waits < 50; waits++) {
        if (port_is_free(port))
            return false;
        g_usleep(20 * G_TIME_SPAN_MILLISECOND);
    }
    for (int tries = 0; tries < PORT_TRIES; tries++) {
        port = g_random_int_range(FIRST_PORT, LAST_PORT);
        if (port_is_free(port))
            break;
    }
    json_put_integer(farm->settings, setting, port);
    return true;
}

char *farm_url(const Farm *farm)
{
    return g_strdup_printf("http://127.0.0.1:%d", farm_port(farm, "http_port"));
}

char *farm_database(const Farm *farm)
{
    /* A URI has no spaces, so DIR/env needs no quotes. */
    return g_strdup_printf("postgresql://benchfarm:%s@127.0.0.1:%d/benchfarm",
                           json_text(farm->settings, "password"), farm_port(farm, "postgres_port"));
}
