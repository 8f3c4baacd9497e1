#include "link/handshake_limit.h"

#include <fcntl.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "link/link.h"
#include "system/files.h"
#include "system/stop.h"

#define WEIGH_EVERY_S 0.1

enum { MODEST_BYTES = 16 * 1024 }; /* more than a handshake and a hello */

struct Lobby {
    GQueue waiting;     /* descriptors, oldest first */
    GHashTable *places; /* descriptor -> its link in `waiting` */
    guint limit;
    guint64 port;
    double weigh_at_s;
};

Lobby *lobby_new(const char *endpoint)
{
    Lobby *lobby = g_new0(Lobby, 1);
    struct rlimit files = {0};

    getrlimit(RLIMIT_NOFILE, &files);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max}) == 0)
        files.rlim_cur = files.rlim_max;
    lobby->limit = (guint)MIN(files.rlim_cur / 4, LINK_MAX_HANDSHAKES);
    lobby->port = g_ascii_strtoull(strrchr(endpoint, ':') + 1, NULL, 10);
    lobby->places = g_hash_table_new(NULL, NULL);
    return lobby;
}

void lobby_free(Lobby *lobby)
{
    if (!lobby)
        return;
    g_queue_clear(&lobby->waiting);
    g_hash_table_unref(lobby->places);
    g_free(lobby);
}

/* The descriptor is libzmq's, which may have closed it since, so it could be anybody's by now. A
 * copy holds still while we look. At worst a newer connection is cut, and made again. */
static void shut_out(const Lobby *lobby, int fd)
{
    g_auto(Fd) copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    struct sockaddr_in6 local = {0}; /* the port is at the same place for IPv4 */
    socklen_t size = sizeof local;

    if (copy >= 0 && getsockname(copy, (struct sockaddr *)&local, &size) == 0 &&
        (local.sin6_family == AF_INET || local.sin6_family == AF_INET6) &&
        g_ntohs(local.sin6_port) == lobby->port)
        shutdown(copy, SHUT_RDWR);
}

void lobby_enter(Lobby *lobby, int fd)
{
    lobby_leave(lobby, fd);
    g_queue_push_tail(&lobby->waiting, GINT_TO_POINTER(fd));
    g_hash_table_insert(lobby->places, GINT_TO_POINTER(fd), lobby->waiting.tail);
    if (lobby->waiting.length <= lobby->limit)
        return;
    int oldest = GPOINTER_TO_INT(g_queue_peek_head(&lobby->waiting));
    lobby_leave(lobby, oldest);
    shut_out(lobby, oldest);
}

void lobby_leave(Lobby *lobby, int fd)
{
    void *place;

    if (g_hash_table_steal_extended(lobby->places, GINT_TO_POINTER(fd), NULL, &place))
        g_queue_delete_link(&lobby->waiting, place);
}

static guint64 bytes_from(int fd)
{
    struct tcp_info info = {0};
    socklen_t size = sizeof info;

    getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size);
    return info.tcpi_bytes_received;
}

void lobby_weigh(Lobby *lobby)
{
    guint64 total = 0;

    if (lobby->waiting.length == 0 || clock_now_s() < lobby->weigh_at_s)
        return;
    lobby->weigh_at_s = clock_now_s() + WEIGH_EVERY_S;
    for (const GList *place = lobby->waiting.head; place; place = place->next)
        total += bytes_from(GPOINTER_TO_INT(place->data));
    for (GList *place = lobby->waiting.head; place && total > LINK_HANDSHAKE_BYTES;) {
        int fd = GPOINTER_TO_INT(place->data);

        place = place->next;
        if (bytes_from(fd) > MODEST_BYTES) {
            lobby_leave(lobby, fd);
            shut_out(lobby, fd);
        }
    }
}
