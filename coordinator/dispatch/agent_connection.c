#include "coordinator/dispatch/agent_connection.h"

/* A heartbeat may have crossed the task on its way, so a lease must be missing from several. */
enum { MOST_MISSED = 3, MISSED_S = 3 };

/* A task's progress has a line for each of its notes: see core/report/notes.h. */
enum { MOST_LEASES = 1024, NOTE_CHARACTERS = 200, PROGRESS_CHARACTERS = 14000 };

AgentConnection *agent_connection_new(Scheduler *scheduler, const Message *hello,
                                      const json_t *greeting, double now_s)
{
    AgentConnection *peer = g_new(AgentConnection, 1);
    gint64 max_tasks = json_integer_or(hello->body, "max_tasks", G_MAXINT64);

    *peer = (AgentConnection){.scheduler = scheduler,
                              .name = g_strdup(hello->sender),
                              .key = g_strdup(hello->key),
                              .session = g_strdup(json_text(greeting, "session")),
                              .route = g_bytes_ref(hello->route),
                              .bookings = json_array(),
                              .max_tasks = MAX(max_tasks, 0),
                              .heard_at_s = now_s,
                              .stopping = json_flag(hello->body, "stopping")};
    scheduler_join(scheduler, peer->name, hello->body);
    json_each (booking, json_object_get(greeting, "bookings")) {
        scheduler_book(scheduler, booking, now_s);
        agent_connection_hold(peer, booking, now_s);
    }
    return peer;
}

void agent_connection_free(AgentConnection *peer)
{
    if (!peer)
        return;
    json_each (booking, peer->bookings)
        scheduler_release(peer->scheduler, booking, peer->heard_at_s);
    scheduler_leave(peer->scheduler, peer->name);
    json_decref(peer->bookings);
    g_bytes_unref(peer->route);
    g_free(peer->name);
    g_free(peer->key);
    g_free(peer->session);
    g_free(peer);
}

bool agent_connection_update(AgentConnection *peer, double now_s)
{
    bool was_open = peer->open;

    peer->open = !peer->stopping && now_s - peer->heard_at_s < AGENT_SILENCE_S &&
                 peer->given < peer->max_tasks;
    scheduler_allow(peer->scheduler, peer->name, peer->open ? peer->max_tasks - peer->given : 0);
    return peer->open && !was_open;
}

void agent_connection_hold(AgentConnection *peer, json_t *booking, double now_s)
{
    json_put_number(booking, "since_s", now_s);
    json_array_append(peer->bookings, booking);
    peer->given++;
}

static json_t *booking_of(const AgentConnection *peer, Lease lease, size_t *index)
{
    json_each (booking, peer->bookings) {
        *index = booking_index;
        if (lease_equal(wire_lease(booking), lease))
            return booking;
    }
    return NULL;
}

AgentEvent *agent_connection_sign(AgentConnection *peer, AgentEvent *entry)
{
    size_t index;
    json_t *booking = booking_of(peer, entry->lease, &index);

    if (booking) {
        json_object_set_new(booking, "heard", json_true());
        json_object_del(booking, "missed");
    }
    entry->key = g_strdup(peer->key);
    entry->session = g_strdup(peer->session);
    return entry;
}

/* An entry whose body is the start of `text`, or null. */
static AgentEvent *note(AgentConnection *peer, AgentEventKind kind, Lease lease, const char *text)
{
    long most = kind == AGENT_EVENT_RENEWAL ? PROGRESS_CHARACTERS : NOTE_CHARACTERS;
    g_autofree char *start =
        text ? g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), most)) : NULL;
    g_autoptr(json_t) body = json_string(start);

    return agent_connection_sign(peer, agent_event_new(kind, peer->name, lease, body));
}

void agent_connection_beat(AgentConnection *peer, const json_t *heartbeat, double now_s,
                           GPtrArray *entries)
{
    peer->heard_at_s = now_s;
    peer->stopping = json_flag(heartbeat, "stopping");
    json_each (booking, peer->bookings)
        json_put_integer(booking, "missed", json_integer_or(booking, "missed", 0) + 1);
    json_each (status, json_object_get(heartbeat, "tasks")) {
        if (status_index < MOST_LEASES)
            g_ptr_array_add(entries, note(peer, AGENT_EVENT_RENEWAL, wire_lease(status),
                                          json_text(status, "progress")));
    }
    json_each (booking, peer->bookings) {
        if (json_integer_or(booking, "missed", 0) >= MOST_MISSED &&
            now_s - json_number_or(booking, "since_s", 0) >= MISSED_S)
            g_ptr_array_add(entries,
                            agent_event_new_loss(peer->name, wire_lease(booking), "lost the task"));
    }
    const char *reason = peer->stopping ? json_text_or(heartbeat, "reason", "stopping") : NULL;
    g_ptr_array_add(entries, note(peer, AGENT_EVENT_BEAT, (Lease){0}, reason));
}

bool agent_connection_settle(AgentConnection *peer, const AgentEvent *entry, double now_s)
{
    bool ends = entry->kind == AGENT_EVENT_RESULT || entry->kind == AGENT_EVENT_LOSS;
    bool over = entry->stored_as == STORE_STALE || (entry->stored_as == STORE_DONE && ends);
    size_t index;
    const json_t *booking = over ? booking_of(peer, entry->lease, &index) : NULL;

    if (!booking)
        return false;
    peer->given -= !json_flag(booking, "heard");
    scheduler_release(peer->scheduler, booking, now_s);
    json_array_remove(peer->bookings, index);
    agent_connection_update(peer, now_s);
    return true;
}
