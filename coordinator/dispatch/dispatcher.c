#include "coordinator/dispatch/dispatcher.h"

#include <sys/epoll.h>

#include "coordinator/dispatch/agent_protocol.h"
#include "coordinator/dispatch/packs.h"
#include "coordinator/store/access.h"
#include "coordinator/store/agents.h"
#include "coordinator/store/files.h"
#include "coordinator/store/tasks.h"
#include "system/daemon.h"
#include "system/files.h"

#define SWEEP_S 1
/* How long messages are read before all else gets a turn. */
#define READ_S 0.002
/* The least pause between plans. News that comes in the meantime shares the next one. */
#define PAUSE_S 0.002

enum { LEAST_DEPTH = 2, MOST_DEPTH = SCHEDULER_MOST_BOOKINGS };

struct Dispatcher {
    Roster roster;
    Packs *packs;
    const Stop *stop;
    int wake_fd; /* an epoll of the database and the clerk */
    json_t *others;
    size_t depth; /* of the next look into each lane */
    double plan_from_s, sweep_at_s;
    char *last_error, *last_stranger;
};

static char *admit(void *context, const char *key, const char *address, bool *unsure)
{
    Dispatcher *dispatcher = context;
    g_autoptr(json_t) agent = store_find_agent(dispatcher->roster.db, key, NULL);

    *unsure = !agent;
    if (json_is_null(agent)) {
        g_autofree char *text = g_strdup_printf("refused the unknown key %s from %s", key, address);
        daemon_log_change(&dispatcher->last_stranger, text);
    }
    return g_strdup(json_text(agent, "name"));
}

/* A descriptor leaves the set when it is closed, and adding one twice does nothing. */
static void watch(const Dispatcher *dispatcher, int fd)
{
    epoll_ctl(dispatcher->wake_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN});
}

Dispatcher *dispatcher_new(const Farm *farm, const char *endpoint, GError **error)
{
    g_autoptr(Dispatcher) dispatcher = g_new(Dispatcher, 1);
    Roster *roster = &dispatcher->roster;
    KeyPair keys;

    *dispatcher =
        (Dispatcher){.roster = {.db = db_new_brisk(farm->conninfo),
                                .scheduler = scheduler_new(),
                                .lease_s = farm->config->lease_s,
                                .peers = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
                                                               (GDestroyNotify)peer_free)},
                     .packs = packs_new(farm),
                     .stop = farm->stop,
                     .wake_fd = epoll_create1(EPOLL_CLOEXEC),
                     .depth = LEAST_DEPTH};
    db_listen_to(roster->db, STORE_QUEUED_CHANNEL);
    if (dispatcher->wake_fd < 0) {
        files_fail(error, "make", "an epoll");
        return NULL;
    }
    roster->clerk = clerk_new(farm, error);
    if (!roster->clerk || !key_pair_load(farm->state_dir, &keys, error))
        return NULL;
    watch(dispatcher, clerk_fd(roster->clerk));
    roster->link = link_listen(endpoint, &keys, admit, dispatcher, error);
    return roster->link ? g_steal_pointer(&dispatcher) : NULL;
}

void dispatcher_free(Dispatcher *dispatcher)
{
    if (!dispatcher)
        return;
    link_free(dispatcher->roster.link);
    clerk_free(dispatcher->roster.clerk);
    g_hash_table_unref(dispatcher->roster.peers);
    scheduler_free(dispatcher->roster.scheduler);
    db_release(dispatcher->roster.db);
    packs_free(dispatcher->packs);
    fd_close(dispatcher->wake_fd);
    json_decref(dispatcher->others);
    g_free(dispatcher->last_error);
    g_free(dispatcher->last_stranger);
    g_free(dispatcher);
}

char *dispatcher_endpoint(const Dispatcher *dispatcher)
{
    return link_endpoint(dispatcher->roster.link);
}

static bool on_want(Dispatcher *dispatcher, const Message *message, GError **error)
{
    const Roster *roster = &dispatcher->roster;
    Lease lease = wire_lease(message->body);
    g_autoptr(json_t) run =
        store_leased_run(roster->db, message->sender, message->key, lease, error);

    if (json_is_object(run)) {
        g_autoptr(json_t) chunk = wire_new_about(WIRE_CHUNK, lease);
        g_autoptr(GBytes) bytes = NULL;
        if (!json_text(message->body, "file"))
            bytes =
                packs_answer(dispatcher->packs, json_object_get(run, "spec"), message->body, chunk);
        else if (!store_built_chunk(roster->db, lease, message->body, chunk, &bytes, error))
            return false;
        link_send(roster->link, message->route, chunk, bytes);
    } else if (run) {
        roster_send(roster, message->route, wire_new_about(WIRE_DROP, lease));
    }
    return run != NULL;
}

/* On an error nothing is answered, and the agent sends the message again. */
static bool on_message(Dispatcher *dispatcher, const Message *message, GError **error)
{
    Roster *roster = &dispatcher->roster;
    WireType type = wire_type(message->body);

    if (type == WIRE_HELLO)
        return roster_greet(roster, message, error);
    Peer *peer = roster_identify(roster, message);
    if (peer && type == WIRE_HEARTBEAT)
        roster_beat(roster, peer, message->body);
    if (peer && type == WIRE_RECORD)
        clerk_add(roster->clerk,
                  peer_sign(peer, entry_of_record(peer->name, message->body, message->data)));
    return !peer || type != WIRE_WANT || on_want(dispatcher, message, error);
}

static bool read_messages(Dispatcher *dispatcher, GError **error)
{
    const Roster *roster = &dispatcher->roster;
    double pause_ms = 1000 * (dispatcher->plan_from_s - clock_now_s());
    int timeout_ms = roster->has_news ? (int)CLAMP(pause_ms + 1, 0, CLERK_TICK_MS) : CLERK_TICK_MS;

    watch(dispatcher, db_socket(roster->db));
    for (double until_s = 0; until_s == 0 || clock_now_s() < until_s; timeout_ms = 0) {
        g_autoptr(Message) message = link_receive(roster->link, dispatcher->wake_fd, timeout_ms);
        if (!message)
            break;
        until_s = until_s > 0 ? until_s : clock_now_s() + READ_S;
        if (!on_message(dispatcher, message, error))
            return false;
    }
    return true;
}

static bool plan(Dispatcher *dispatcher, GError **error)
{
    Roster *roster = &dispatcher->roster;
    double started_s = clock_now_s();
    size_t depth = dispatcher->depth;
    g_autoptr(json_t) lanes = store_lanes(roster->db, depth, error);
    Queue queue = {lanes, depth, json_is_object(dispatcher->others) ? dispatcher->others : NULL,
                   started_s};
    bool more = false;
    g_autoptr(json_t) bookings = lanes ? scheduler_plan(roster->scheduler, &queue, &more) : NULL;
    size_t count = json_array_size(bookings);

    roster->has_news = more && (count > 0 || depth < MOST_DEPTH);
    dispatcher->depth = CLAMP(more ? 4 * depth : 2 * count, LEAST_DEPTH, MOST_DEPTH);
    dispatcher->plan_from_s = clock_now_s() + (more ? 0 : PAUSE_S);
    return lanes && (count == 0 || roster_hand_out(roster, bookings, error));
}

/* The plan that follows makes up for news that was missed, and for waits that have run out. */
static bool sweep(Dispatcher *dispatcher, GError **error)
{
    roster_sweep(&dispatcher->roster);
    json_decref(dispatcher->others);
    dispatcher->others = store_others(dispatcher->roster.db, error);
    dispatcher->roster.has_news = dispatcher->others != NULL;
    dispatcher->sweep_at_s = clock_now_s() + SWEEP_S;
    return dispatcher->others != NULL;
}

static bool step(Dispatcher *dispatcher, GError **error)
{
    Roster *roster = &dispatcher->roster;
    g_autoptr(GPtrArray) stored = clerk_turn(roster->clerk);

    for (guint i = 0; stored && i < stored->len; i++)
        roster_answer(roster, stored->pdata[i]);
    if (clock_now_s() >= dispatcher->sweep_at_s && !sweep(dispatcher, error))
        return false;
    roster->has_news |= db_notified(roster->db);
    if (roster->has_news && clock_now_s() >= dispatcher->plan_from_s) {
        if (!plan(dispatcher, error))
            return false;
        roster->has_news |= db_notified(roster->db); /* what came with an answer wakes no poll */
    }
    return read_messages(dispatcher, error);
}

void dispatcher_run(Dispatcher *dispatcher)
{
    while (!stop_requested(dispatcher->stop)) {
        g_autoptr(GError) error = NULL;

        if (!step(dispatcher, &error))
            daemon_log_change(&dispatcher->last_error, error->message);
    }
}
