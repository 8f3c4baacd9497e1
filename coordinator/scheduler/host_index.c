#include "coordinator/scheduler/host_index.h"

#include "coordinator/scheduler/requirement.h"

enum { KEEP_POOL_S = 600, FULL_LOAD = 2 };

struct HostIndex {
    GHashTable *hosts, *pools; /* by name, and by requirement_key() */
};

struct Host {
    char *name;
    json_t *hello, *loads;
    gint64 allowance;
    const void *owner;
    GHashTable *seats; /* by Pool */
};

struct Pool {
    json_t *need;
    GQueue rooms[ROOMS];
    double asked_at_s;
};

/* A host's place in a pool. */
typedef struct {
    Pool *pool;
    json_t *view;
    GList link;   /* its data is the host */
    GQueue *room; /* NULL while the host is allowed no task */
} Seat;

static json_t *choose(const Seat *seat, Room room)
{
    const Host *host = seat->link.data;
    const json_t *need = seat->pool->need;

    /* Behind another task, a set would keep its idle members from all others. */
    if (room == ROOM_AHEAD && json_integer_or(need, "device_count", 1) > 1)
        return NULL;
    return requirement_choose(need, seat->view, host->loads, room == ROOM_AHEAD);
}

static Room room_of(const Seat *seat)
{
    const Host *host = seat->link.data;

    for (Room room = ROOM_IDLE; room < ROOM_NONE && !host->owner; room++) {
        g_autoptr(json_t) chosen = choose(seat, room);
        if (chosen)
            return room;
    }
    return ROOM_NONE;
}

static void seat_move(Seat *seat, GQueue *room)
{
    if (seat->room)
        g_queue_unlink(seat->room, &seat->link);
    seat->room = room;
    if (room)
        g_queue_push_tail_link(room, &seat->link);
}

static void seat_update(void *pool, void *data, void *host)
{
    Seat *seat = data;
    bool open = ((const Host *)host)->allowance > 0;

    seat_move(seat, open ? &((Pool *)pool)->rooms[room_of(seat)] : NULL);
}

static void seat_free(void *data)
{
    Seat *seat = data;

    seat_move(seat, NULL);
    json_decref(seat->view);
    g_free(seat);
}

static void seat_if_able(Pool *pool, Host *host)
{
    json_t *view = requirement_view(pool->need, host->hello);

    if (!view)
        return;
    Seat *seat = g_new(Seat, 1);
    *seat = (Seat){pool, view, {.data = host}, NULL};
    g_hash_table_insert(host->seats, pool, seat);
    seat_update(pool, seat, host);
}

static void host_free(void *data)
{
    Host *host = data;

    g_hash_table_unref(host->seats);
    json_decref(host->hello);
    json_decref(host->loads);
    g_free(host->name);
    g_free(host);
}

static void pool_free(void *data)
{
    Pool *pool = data;

    json_decref(pool->need);
    g_free(pool);
}

HostIndex *host_index_new(void)
{
    HostIndex *fleet = g_new(HostIndex, 1);

    fleet->hosts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, host_free);
    fleet->pools = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, pool_free);
    return fleet;
}

void host_index_free(HostIndex *fleet)
{
    if (!fleet)
        return;
    g_hash_table_unref(fleet->hosts);
    g_hash_table_unref(fleet->pools);
    g_free(fleet);
}

void host_index_join(HostIndex *fleet, const char *name, json_t *hello)
{
    Host *host = g_new(Host, 1);
    GHashTableIter pools;

    *host = (Host){g_strdup(name), json_incref(hello), json_object(),
                   .seats = g_hash_table_new_full(NULL, NULL, NULL, seat_free)};
    g_hash_table_replace(fleet->hosts, host->name, host);
    g_hash_table_iter_init(&pools, fleet->pools);
    for (void *pool; g_hash_table_iter_next(&pools, NULL, &pool);)
        seat_if_able(pool, host);
}

void host_index_leave(HostIndex *fleet, const char *name)
{
    g_hash_table_remove(fleet->hosts, name);
}

Host *host_index_host(const HostIndex *fleet, const char *name)
{
    return name ? g_hash_table_lookup(fleet->hosts, name) : NULL;
}

Pool *host_index_pool(HostIndex *fleet, const json_t *need, double now_s)
{
    g_autofree char *key = requirement_key(need);
    Pool *pool = g_hash_table_lookup(fleet->pools, key);

    if (!pool) {
        g_autoptr(GList) names =
            g_list_sort(g_hash_table_get_keys(fleet->hosts), (GCompareFunc)g_strcmp0);
        pool = g_new0(Pool, 1);
        pool->need = json_copy((json_t *)need);
        g_hash_table_insert(fleet->pools, g_steal_pointer(&key), pool);
        for (const GList *name = names; name; name = name->next)
            seat_if_able(pool, host_index_host(fleet, name->data));
    }
    pool->asked_at_s = now_s;
    return pool;
}

void host_index_trim(HostIndex *fleet, double now_s)
{
    GHashTableIter pools, hosts;

    g_hash_table_iter_init(&pools, fleet->pools);
    for (void *pool; g_hash_table_iter_next(&pools, NULL, &pool);) {
        if (now_s - ((const Pool *)pool)->asked_at_s < KEEP_POOL_S)
            continue;
        g_hash_table_iter_init(&hosts, fleet->hosts);
        for (void *host; g_hash_table_iter_next(&hosts, NULL, &host);)
            g_hash_table_remove(((Host *)host)->seats, pool);
        g_hash_table_iter_remove(&pools);
    }
}

Host *pool_find(const Pool *pool, Room room, const json_t *shunned)
{
    for (const GList *link = pool->rooms[room].head; link; link = link->next) {
        if (!json_has_text(shunned, host_name(link->data)))
            return link->data;
    }
    return NULL;
}

bool pool_has(const Pool *pool, const Host *host)
{
    return host->allowance > 0 && g_hash_table_contains(host->seats, pool);
}

json_t *pool_choose(const Pool *pool, const Host *host, Room room)
{
    g_autoptr(json_t) chosen =
        pool_has(pool, host) ? choose(g_hash_table_lookup(host->seats, pool), room) : NULL;
    json_t *ids = chosen ? json_array() : NULL;

    json_each (device, chosen)
        json_array_append(ids, json_object_get(device, "id"));
    return ids;
}

const char *host_name(const Host *host)
{
    return host->name;
}

gint64 host_allowance(const Host *host)
{
    return host->allowance;
}

void host_allow(Host *host, gint64 tasks)
{
    bool changed = (tasks > 0) != (host->allowance > 0);

    host->allowance = tasks;
    if (changed)
        g_hash_table_foreach(host->seats, seat_update, host);
}

void host_load(Host *host, const json_t *device_ids, int sign)
{
    /* Nothing is built behind a set: it could take a device while the set waits for the others. */
    int load = json_array_size(device_ids) > 1 ? FULL_LOAD : 1;

    json_each (item, device_ids) {
        const char *id = json_string_value(item);
        json_put_integer(host->loads, id, json_integer_or(host->loads, id, 0) + sign * load);
    }
    g_hash_table_foreach(host->seats, seat_update, host);
}

const void *host_owner(const Host *host)
{
    return host->owner;
}

void host_reserve(Host *host, const void *owner)
{
    host->owner = owner;
    g_hash_table_foreach(host->seats, seat_update, host);
}
