#include "coordinator/scheduler/scheduler.h"

#include "coordinator/scheduler/host_index.h"

/* How long a task is left to other coordinators, when all that we have for it is second best. */
#define OFFER_S 0.5

struct Scheduler {
    HostIndex *fleet;
    GHashTable *lanes; /* by id: those that have tasks queued or booked */
    gint64 turns;
};

typedef struct {
    gint64 id, held; /* devices */
    gint64 turn;     /* rises when it comes, is served, or has a task end */
    double served_at_s;
    char *reserved; /* the host that is being emptied for it */
    bool queued;
} Lane;

/* A lane, during one plan. */
typedef struct {
    Lane *lane;
    const json_t *row, *tasks;
    Pool *pool;
    gint64 held_elsewhere;
    double yields_after_s; /* tasks that rank later than this let others go ahead */
    size_t next;
    bool placed, closed, starving;
} Bid;

static void lane_free(void *data)
{
    Lane *lane = data;

    g_free(lane->reserved);
    g_free(lane);
}

Scheduler *scheduler_new(void)
{
    Scheduler *scheduler = g_new0(Scheduler, 1);

    scheduler->fleet = host_index_new();
    scheduler->lanes = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, lane_free);
    return scheduler;
}

void scheduler_free(Scheduler *scheduler)
{
    if (!scheduler)
        return;
    host_index_free(scheduler->fleet);
    g_hash_table_unref(scheduler->lanes);
    g_free(scheduler);
}

void scheduler_join(Scheduler *scheduler, const char *agent, json_t *hello)
{
    host_index_join(scheduler->fleet, agent, hello);
}

void scheduler_allow(Scheduler *scheduler, const char *agent, gint64 tasks)
{
    host_allow(host_index_host(scheduler->fleet, agent), tasks);
}

void scheduler_leave(Scheduler *scheduler, const char *agent)
{
    host_index_leave(scheduler->fleet, agent);
}

static Lane *lane_of(Scheduler *scheduler, const json_t *object, double now_s)
{
    gint64 id = json_integer_or(object, "lane", 0);
    Lane *lane = g_hash_table_lookup(scheduler->lanes, &id);

    if (!lane) {
        lane = g_new(Lane, 1);
        *lane = (Lane){.id = id, .turn = scheduler->turns + 1, .served_at_s = now_s};
        g_hash_table_insert(scheduler->lanes, &lane->id, lane);
    }
    return lane;
}

static void account(Scheduler *scheduler, const json_t *booking, int sign, double now_s)
{
    const json_t *devices = json_object_get(booking, "devices");
    Lane *lane = lane_of(scheduler, booking, now_s);

    host_load(host_index_host(scheduler->fleet, json_text(booking, "agent")), devices, sign);
    lane->held += sign * (gint64)json_array_size(devices);
    lane->turn = scheduler->turns += 2; /* behind lanes that came since the last turn */
    lane->served_at_s = now_s;
}

void scheduler_book(Scheduler *scheduler, const json_t *booking, double now_s)
{
    account(scheduler, booking, 1, now_s);
}

void scheduler_release(Scheduler *scheduler, const json_t *booking, double now_s)
{
    account(scheduler, booking, -1, now_s);
}

static Host *reserved_host(const Scheduler *scheduler, const Lane *lane)
{
    Host *host = host_index_host(scheduler->fleet, lane->reserved);
    return host && host_owner(host) == lane ? host : NULL;
}

static void unreserve(const Scheduler *scheduler, Lane *lane)
{
    Host *host = reserved_host(scheduler, lane);

    if (host)
        host_reserve(host, NULL);
    g_clear_pointer(&lane->reserved, g_free);
}

static gboolean is_spent(void *id G_GNUC_UNUSED, void *data, void *scheduler)
{
    Lane *lane = data;
    bool queued = lane->queued;

    lane->queued = false;
    if (!queued)
        unreserve(scheduler, lane);
    return !queued && lane->held == 0;
}

static double rank_of(const Bid *bid)
{
    return json_number_or(json_array_get(bid->tasks, bid->next), "rank_s", 0);
}

static Bid *open_bids(Scheduler *scheduler, const Queue *queue)
{
    size_t count = json_array_size(queue->lanes);
    Bid *bids = g_new0(Bid, count + 1);

    json_each (row, queue->lanes) {
        Bid *bid = &bids[row_index];
        *bid = (Bid){lane_of(scheduler, row, queue->now_s), row, json_object_get(row, "tasks"),
                     host_index_pool(scheduler->fleet, row, queue->now_s),
                     .yields_after_s = json_flag(row, "yields") ? 0 : G_MAXDOUBLE};
        g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, bid->lane->id);
        bid->held_elsewhere = json_integer_or(queue->others, id, 0);
        bid->lane->queued = true;
        const Host *host = reserved_host(scheduler, bid->lane);
        if (!host || !pool_has(bid->pool, host))
            unreserve(scheduler, bid->lane);
    }
    for (Bid *bid = bids; bid->lane; bid++) {
        for (const Bid *rival = bids; bid->yields_after_s <= 0 && rival->lane; rival++) {
            if (rival->pool == bid->pool && rival->yields_after_s > 0)
                bid->yields_after_s = MIN(bid->yields_after_s, rank_of(rival));
        }
    }
    g_hash_table_foreach_remove(scheduler->lanes, is_spent, scheduler);
    host_index_trim(scheduler->fleet, queue->now_s);
    return bids;
}

static bool goes_before(const Bid *a, const Bid *b)
{
    bool a_yields = rank_of(a) > a->yields_after_s, b_yields = rank_of(b) > b->yields_after_s;
    gint64 a_held = a->lane->held + a->held_elsewhere, b_held = b->lane->held + b->held_elsewhere;

    if (a_yields != b_yields)
        return b_yields;
    if (a_held != b_held)
        return a_held < b_held;
    return a->lane->turn != b->lane->turn ? a->lane->turn < b->lane->turn : rank_of(a) < rank_of(b);
}

static Bid *best_of(Bid *bids)
{
    Bid *best = NULL;

    for (Bid *bid = bids; bid->lane; bid++) {
        if (!bid->closed && (!best || goes_before(bid, best)))
            best = bid;
    }
    return best;
}

static Host *find_room(const Pool *pool, const json_t *shunned, Room worst, Room *room)
{
    for (*room = ROOM_IDLE; *room <= worst; ++*room) {
        Host *host = pool_find(pool, *room, shunned);
        if (host)
            return host;
    }
    return NULL;
}

static Host *find_host(const Scheduler *scheduler, const Bid *bid, const Queue *queue, Room *room)
{
    const json_t *task = json_array_get(bid->tasks, bid->next);
    const json_t *shunned = json_object_get(task, "shunned");
    double waited_s = json_number_or(task, "waited_s", 0);
    bool offered = queue->others && waited_s < OFFER_S;
    Host *host = reserved_host(scheduler, bid->lane);
    g_autoptr(json_t) emptied = host ? pool_choose(bid->pool, host, ROOM_IDLE) : NULL;

    *room = ROOM_IDLE;
    if (emptied)
        return host;
    host = find_room(bid->pool, shunned, offered ? ROOM_IDLE : ROOM_AHEAD, room);
    /* A broken agent fails fast, and so is often the only one with room. */
    if (host || offered ||
        (waited_s < SCHEDULER_PATIENCE_S && pool_find(bid->pool, ROOM_NONE, shunned)))
        return host;
    return find_room(bid->pool, NULL, ROOM_AHEAD, room);
}

/* Gives the host to a lane that went before, and has waited too long for a set of devices. */
static bool cede(Bid *bids, Host *host)
{
    for (Bid *bid = bids; bid->lane && !host_owner(host); bid++) {
        const json_t *shunned = json_object_get(json_array_get(bid->tasks, 0), "shunned");
        if (bid->starving && !bid->lane->reserved && pool_has(bid->pool, host) &&
            (!json_has_text(shunned, host_name(host)) ||
             !pool_find(bid->pool, ROOM_NONE, shunned))) {
            bid->lane->reserved = g_strdup(host_name(host));
            host_reserve(host, bid->lane);
            return true;
        }
    }
    return false;
}

static json_t *place(Scheduler *scheduler, Bid *bid, Host *host, Room room, double now_s)
{
    json_t *booking = json_pack("{sO sI ss so}", "task",
                                json_object_get(json_array_get(bid->tasks, bid->next), "id"),
                                "lane", (json_int_t)bid->lane->id, "agent", host_name(host),
                                "devices", pool_choose(bid->pool, host, room));

    scheduler_book(scheduler, booking, now_s);
    host_allow(host, host_allowance(host) - 1);
    unreserve(scheduler, bid->lane);
    bid->placed = true;
    return booking;
}

json_t *scheduler_plan(Scheduler *scheduler, const Queue *queue, bool *more)
{
    g_autofree Bid *bids = open_bids(scheduler, queue);
    json_t *bookings = json_array();

    *more = false;
    for (Bid *bid; (bid = best_of(bids));) {
        Room room;
        bool shown = bid->next < json_array_size(bid->tasks);
        Host *host = shown ? find_host(scheduler, bid, queue, &room) : NULL;

        if (json_array_size(bookings) == SCHEDULER_MOST_BOOKINGS) {
            *more = true;
            break;
        }
        if (host && cede(bids, host))
            continue;
        if (host) {
            json_array_append_new(bookings, place(scheduler, bid, host, room, queue->now_s));
        } else if (!find_room(bid->pool, NULL, ROOM_AHEAD, &room)) {
            bid->closed = true;
            bid->starving = shown && json_integer_or(bid->row, "device_count", 1) > 1 &&
                            queue->now_s - bid->lane->served_at_s >= SCHEDULER_RESERVE_S;
        } else if (!shown) {
            /* The turn is that of a task that we cannot see, and no other lane may take it. */
            *more = true;
            bid->closed = true;
            if (bid->placed)
                break;
        }
        bid->next++;
        if (bid->next == json_array_size(bid->tasks) && bid->next < queue->depth)
            bid->closed = true;
    }
    return bookings;
}
