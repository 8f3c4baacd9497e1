/* The conversation with agents about their leases: greetings, heartbeats, records and new tasks.
 * State is committed first, and messages are sent after. */
#pragma once

#include "coordinator/dispatch/agent_connection.h"
#include "coordinator/dispatch/batch_writer.h"

typedef struct {
    Db *db;
    Link *link;
    Clerk *clerk;
    Scheduler *scheduler;
    int lease_s;
    GHashTable *peers; /* by name; its values are freed with peer_free() */
    bool has_news;     /* there may be room where there was none. The owner clears it */
} Roster;

bool roster_greet(Roster *roster, const Message *hello, GError **error);

/* The sender; or NULL, once it has been asked to say hello. */
Peer *roster_identify(Roster *roster, const Message *message);

void roster_beat(Roster *roster, Peer *peer, const json_t *heartbeat);

/* Answers an entry that is back from the clerk. */
void roster_answer(Roster *roster, const Entry *entry);

/* Turns the scheduler's bookings into leases and sends them, or else releases them. */
bool roster_hand_out(Roster *roster, json_t *bookings, GError **error);

/* Closes agents that have gone silent, and forgets them in the end. */
void roster_sweep(Roster *roster);

/* Takes `body`. */
bool roster_send(const Roster *roster, GBytes *route, json_t *body);
