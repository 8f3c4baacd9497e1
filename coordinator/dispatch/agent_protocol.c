#include "coordinator/dispatch/agent_protocol.h"

#include "coordinator/store/agents.h"
#include "coordinator/store/tasks.h"
#include "core/protocol/device.h"
#include "system/daemon.h"

enum { FORGET_S = 120, MOST_DEVICES = 256, MOST_HELLO_BYTES = 1024 * 1024 };

bool agent_protocol_send(const AgentProtocol *protocol, GBytes *route, json_t *body)
{
    g_autoptr(json_t) owned = body;
    return link_send(protocol->link, route, owned, NULL);
}

static bool sent(const AgentConnection *peer, const Message *message)
{
    return peer && g_bytes_equal(peer->route, message->route) &&
           g_str_equal(peer->key, message->key);
}

static const char *objection(const AgentProtocol *protocol, const AgentConnection *peer,
                             const Message *hello)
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
        clock_now_s() - peer->heard_at_s < AGENT_SILENCE_S &&
        agent_protocol_send(protocol, peer->route, wire_new(WIRE_UNKNOWN)))
        return "another agent is connected with the same key";
    return NULL;
}

static void refuse(const AgentProtocol *protocol, const Message *hello, const char *reason)
{
    json_t *refused = wire_new(WIRE_REFUSED);

    json_put_text(refused, "reason", reason);
    agent_protocol_send(protocol, hello->route, refused);
}

bool agent_protocol_greet(AgentProtocol *protocol, const Message *hello, GError **error)
{
    const AgentConnection *before = g_hash_table_lookup(protocol->peers, hello->sender);
    const char *reason = objection(protocol, before, hello);
    gint64 given = sent(before, hello) ? before->given : 0;

    if (reason) {
        refuse(protocol, hello, reason);
        return true;
    }
    g_autoptr(json_t) greeting =
        store_greet(protocol->db, hello->sender, hello->key, hello->body, error);
    if (json_is_null(greeting))
        refuse(protocol, hello, "its key has been replaced or revoked");
    if (!json_is_object(greeting))
        return greeting != NULL;

    g_hash_table_remove(protocol->peers, hello->sender);
    AgentConnection *peer =
        agent_connection_new(protocol->scheduler, hello, greeting, clock_now_s());
    peer->given = MAX(peer->given, given);
    g_hash_table_insert(protocol->peers, peer->name, peer);
    protocol->has_news |= agent_connection_update(peer, clock_now_s());

    json_t *welcome = wire_new(WIRE_WELCOME);
    json_put_text(welcome, "name", peer->name);
    agent_protocol_send(protocol, peer->route, welcome);
    daemon_log("agent %s connected", peer->name);
    return true;
}

AgentConnection *agent_protocol_identify(AgentProtocol *protocol, const Message *message)
{
    AgentConnection *peer = g_hash_table_lookup(protocol->peers, message->sender);

    if (sent(peer, message))
        return peer;
    agent_protocol_send(protocol, message->route, wire_new(WIRE_WHO));
    return NULL;
}

/* Its next hello brings what the database knows of it. */
static void forget(AgentProtocol *protocol, const char *name)
{
    const AgentConnection *peer = g_hash_table_lookup(protocol->peers, name);

    if (peer)
        agent_protocol_send(protocol, peer->route, wire_new(WIRE_WHO));
    g_hash_table_remove(protocol->peers, name);
    protocol->has_news = true;
}

void agent_protocol_beat(AgentProtocol *protocol, AgentConnection *peer, const json_t *heartbeat)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    double now_s = clock_now_s();

    agent_connection_beat(peer, heartbeat, now_s, entries);
    for (guint i = 0; i < entries->len; i++)
        batch_writer_add(protocol->writer, entries->pdata[i]);
    protocol->has_news |= agent_connection_update(peer, now_s);
}

void agent_protocol_answer(AgentProtocol *protocol, const AgentEvent *entry)
{
    AgentConnection *peer = g_hash_table_lookup(protocol->peers, entry->agent);
    bool stale = entry->stored_as == STORE_STALE;

    if (!peer || entry->stored_as == STORE_UNKNOWN ||
        (entry->key && !g_str_equal(entry->key, peer->key)))
        return;
    if (entry->kind == AGENT_EVENT_BEAT) {
        if (stale && g_str_equal(entry->session, peer->session))
            forget(protocol, entry->agent);
        return;
    }
    protocol->has_news |= agent_connection_settle(peer, entry, clock_now_s());
    if (agent_event_is_record(entry) || (stale && entry->kind == AGENT_EVENT_RENEWAL)) {
        json_t *reply = wire_new_about(stale ? WIRE_DROP : WIRE_ACK, entry->lease);
        if (agent_event_is_record(entry))
            json_put_integer(reply, "seq", entry->seq);
        agent_protocol_send(protocol, peer->route, reply);
    }
}

static AgentConnection *peer_of(const AgentProtocol *protocol, const json_t *booking)
{
    return g_hash_table_lookup(protocol->peers, json_text(booking, "agent"));
}

/* False if the agent is not there for us. */
static bool deliver(AgentProtocol *protocol, json_t *booking, const json_t *row)
{
    AgentConnection *peer = peer_of(protocol, booking);
    json_t *task = json_object_get(row, "message");
    Lease lease = wire_lease(task);

    if (!lease.task) {
        scheduler_release(protocol->scheduler, booking, clock_now_s());
        protocol->has_news = true;
        return json_flag(row, "ours");
    }
    wire_put_lease(booking, lease);
    agent_connection_hold(peer, booking, clock_now_s());
    json_object_update_new(task, wire_new(WIRE_TASK));
    if (!link_send(protocol->link, peer->route, task, NULL)) {
        batch_writer_add(protocol->writer,
                         agent_event_new_loss(peer->name, lease, "could not be reached"));
        return false;
    }
    daemon_log("task %" G_GINT64_FORMAT " leased to %s", lease.task, peer->name);
    return true;
}

bool agent_protocol_hand_out(AgentProtocol *protocol, json_t *bookings, GError **error)
{
    g_autoptr(json_t) absent = json_array();

    json_each (booking, bookings) {
        json_put_text(booking, "key", peer_of(protocol, booking)->key);
        json_put_text(booking, "session", peer_of(protocol, booking)->session);
    }
    /* After an error the leases may exist all the same, so those agents are forgotten too. */
    g_autoptr(json_t) rows = store_lease(protocol->db, bookings, protocol->lease_s, error);
    json_each (booking, bookings) {
        if (!deliver(protocol, booking, json_array_get(rows, booking_index)))
            json_array_append(absent, json_object_get(booking, "agent"));
    }
    json_each (booking, bookings)
        agent_connection_update(peer_of(protocol, booking), clock_now_s());
    json_each (name, absent)
        forget(protocol, json_string_value(name));
    return rows != NULL;
}

static gboolean is_gone(void *name G_GNUC_UNUSED, void *data, void *now)
{
    AgentConnection *peer = data;
    double now_s = *(const double *)now;

    agent_connection_update(peer, now_s);
    return now_s - peer->heard_at_s > FORGET_S;
}

void agent_protocol_sweep(AgentProtocol *protocol)
{
    g_hash_table_foreach_remove(protocol->peers, is_gone, &(double){clock_now_s()});
}
