/* The conversation with agents about their leases: greetings, heartbeats, records and new tasks.
 * State is committed first, and messages are sent after. */
#pragma once

#include "coordinator/dispatch/agent_connection.h"
#include "coordinator/dispatch/batch_writer.h"

typedef struct {
    Db *db;
    Link *link;
    BatchWriter *writer;
    Scheduler *scheduler;
    int lease_s;
    GHashTable *peers; /* by name; its values are freed with agent_connection_free() */
    bool has_news;     /* there may be room where there was none. The owner clears it */
} AgentProtocol;

bool agent_protocol_greet(AgentProtocol *protocol, const Message *hello, GError **error);

/* The sender; or NULL, once it has been asked to say hello. */
AgentConnection *agent_protocol_identify(AgentProtocol *protocol, const Message *message);

void agent_protocol_beat(AgentProtocol *protocol, AgentConnection *peer, const json_t *heartbeat);

/* Answers an event that is back from the batch writer. */
void agent_protocol_answer(AgentProtocol *protocol, const AgentEvent *entry);

/* Turns the scheduler's bookings into leases and sends them, or else releases them. */
bool agent_protocol_hand_out(AgentProtocol *protocol, json_t *bookings, GError **error);

/* Closes agents that have gone silent, and forgets them in the end. */
void agent_protocol_sweep(AgentProtocol *protocol);

/* Takes `body`. */
bool agent_protocol_send(const AgentProtocol *protocol, GBytes *route, json_t *body);
