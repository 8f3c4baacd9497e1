#include "coordinator/dispatch/agent_protocol.h"

#include "coordinator/store/agents.h"
#include "coordinator/store/tasks.h"
#include "core/protocol/device.h"
#include "system/daemon.h"

enum { FORGET_S = 120, MOST_DEVICES = 256, MOST_HELLO_BYTES = 1024 * 1024 };

bool roster_send(const Roster *roster, GBytes *route, json_t *body)
{
    g_autoptr(json_t) owned = body;
    return link_send(roster->link, route, owned, NULL);
}

static bool sent(const Peer *peer, const Message *message)
{
    return peer && g_bytes_equal(peer->route, message->route) &&
           g_str_equal(peer->key, message->key);
}

static const char *objection(const Roster *roster, const Peer *peer, const Message *hello)
{
    gint64 version = json_integer_or(hello->body, "version", 0);
    const json_t *devices = json_object_get(hello->body, "devices");

    if (version < WIRE_OLDEST_VERSION)
        return "its protocol version is too old; upgrade the agent";
    if (version > WIRE_VERSION)
        return "its protocol version is too new; upgrade the coordinator first";
    if (!devices_are_valid(devices))
        return "its list of devices is malformed";
    if (json_array_size(devices) > MOST_DEVICES ||
        json_dumpb(hello->body, NULL, 0, JSON_COMPACT) > MOST_HELLO_BYTES)
        return "its hello has over 256 devices, or over 1 MiB";
    /* Two with one key would take each other's messages. The send fails if the first has left. */
    if (peer && g_str_equal(peer->key, hello->key) && !sent(peer, hello) &&
        clock_now_s() - peer->heard_at_s < PEER_SILENCE_S &&
        roster_send(roster, peer->route, wire_new(WIRE_UNKNOWN)))
        return "another agent is connected with the same key";
    return NULL;
}

static void refuse(const Roster *roster, const Message *hello, const char *reason)
{
    json_t *refused = wire_new(WIRE_REFUSED);

    json_put_text(refused, "reason", reason);
    roster_send(roster, hello->route, refused);
}

bool roster_greet(Roster *roster, const Message *hello, GError **error)
{
    const Peer *before = g_hash_table_lookup(roster->peers, hello->sender);
    const char *reason = objection(roster, before, hello);
    gint64 given = sent(before, hello) ? before->given : 0;

    if (reason) {
        refuse(roster, hello, reason);
        return true;
    }
    g_autoptr(json_t) greeting =
        store_greet(roster->db, hello->sender, hello->key, hello->body, error);
    if (json_is_null(greeting))
        refuse(roster, hello, "its key has been replaced or revoked");
    if (!json_is_object(greeting))
        return greeting != NULL;

    g_hash_table_remove(roster->peers, hello->sender);
    Peer *peer = peer_new(roster->scheduler, hello, greeting, clock_now_s());
    peer->given = MAX(peer->given, given);
    g_hash_table_insert(roster->peers, peer->name, peer);
    roster->has_news |= peer_update(peer, clock_now_s());

    json_t *welcome = wire_new(WIRE_WELCOME);
    json_put_text(welcome, "name", peer->name);
    roster_send(roster, peer->route, welcome);
    daemon_log("agent %s connected", peer->name);
    return true;
}

Peer *roster_identify(Roster *roster, const Message *message)
{
    Peer *peer = g_hash_table_lookup(roster->peers, message->sender);

    if (sent(peer, message))
        return peer;
    roster_send(roster, message->route, wire_new(WIRE_WHO));
    return NULL;
}

/* Its next hello brings what the database knows of it. */
static void forget(Roster *roster, const char *name)
{
    const Peer *peer = g_hash_table_lookup(roster->peers, name);

    if (peer)
        roster_send(roster, peer->route, wire_new(WIRE_WHO));
    g_hash_table_remove(roster->peers, name);
    roster->has_news = true;
}

void roster_beat(Roster *roster, Peer *peer, const json_t *heartbeat)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    double now_s = clock_now_s();

    peer_beat(peer, heartbeat, now_s, entries);
    for (guint i = 0; i < entries->len; i++)
        clerk_add(roster->clerk, entries->pdata[i]);
    roster->has_news |= peer_update(peer, now_s);
}

void roster_answer(Roster *roster, const Entry *entry)
{
    Peer *peer = g_hash_table_lookup(roster->peers, entry->agent);
    bool stale = entry->fate == FATE_STALE;

    if (!peer || entry->fate == FATE_UNKNOWN || (entry->key && !g_str_equal(entry->key, peer->key)))
        return;
    if (entry->kind == ENTRY_BEAT) {
        if (stale && g_str_equal(entry->session, peer->session))
            forget(roster, entry->agent);
        return;
    }
    roster->has_news |= peer_settle(peer, entry, clock_now_s());
    if (entry_is_record(entry) || (stale && entry->kind == ENTRY_RENEWAL)) {
        json_t *reply = wire_new_about(stale ? WIRE_DROP : WIRE_ACK, entry->lease);
        if (entry_is_record(entry))
            json_put_integer(reply, "seq", entry->seq);
        roster_send(roster, peer->route, reply);
    }
}

static Peer *peer_of(const Roster *roster, const json_t *booking)
{
    return g_hash_table_lookup(roster->peers, json_text(booking, "agent"));
}

/* False if the agent is not there for us. */
static bool deliver(Roster *roster, json_t *booking, const json_t *row)
{
    Peer *peer = peer_of(roster, booking);
    json_t *task = json_object_get(row, "message");
    Lease lease = wire_lease(task);

    if (!lease.task) {
        scheduler_release(roster->scheduler, booking, clock_now_s());
        roster->has_news = true;
        return json_flag(row, "ours");
    }
    wire_put_lease(booking, lease);
    peer_hold(peer, booking, clock_now_s());
    json_object_update_new(task, wire_new(WIRE_TASK));
    if (!link_send(roster->link, peer->route, task, NULL)) {
        clerk_add(roster->clerk, entry_new_loss(peer->name, lease, "could not be reached"));
        return false;
    }
    daemon_log("task %" G_GINT64_FORMAT " leased to %s", lease.task, peer->name);
    return true;
}

bool roster_hand_out(Roster *roster, json_t *bookings, GError **error)
{
    g_autoptr(json_t) absent = json_array();

    json_each (booking, bookings) {
        json_put_text(booking, "key", peer_of(roster, booking)->key);
        json_put_text(booking, "session", peer_of(roster, booking)->session);
    }
    /* After an error the leases may exist all the same, so those agents are forgotten too. */
    g_autoptr(json_t) rows = store_lease(roster->db, bookings, roster->lease_s, error);
    json_each (booking, bookings) {
        if (!deliver(roster, booking, json_array_get(rows, booking_index)))
            json_array_append(absent, json_object_get(booking, "agent"));
    }
    json_each (booking, bookings)
        peer_update(peer_of(roster, booking), clock_now_s());
    json_each (name, absent)
        forget(roster, json_string_value(name));
    return rows != NULL;
}

static gboolean is_gone(void *name G_GNUC_UNUSED, void *data, void *now)
{
    Peer *peer = data;
    double now_s = *(const double *)now;

    peer_update(peer, now_s);
    return now_s - peer->heard_at_s > FORGET_S;
}

void roster_sweep(Roster *roster)
{
    g_hash_table_foreach_remove(roster->peers, is_gone, &(double){clock_now_s()});
}
