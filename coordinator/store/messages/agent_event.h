/* One thing that an agent said, or that was noticed of it, on its way into the database. */
#pragma once

#include "core/protocol/wire.h"

/* In the order in which a batch stores them. */
typedef enum {
    AGENT_EVENT_ROUND,
    AGENT_EVENT_LOG,
    AGENT_EVENT_PIECE,
    AGENT_EVENT_RESULT,
    AGENT_EVENT_NOVEL, /* a kind of record from a later release, which is only acknowledged */
    AGENT_EVENT_RENEWAL,
    AGENT_EVENT_LOSS, /* the lease has come to nothing */
    AGENT_EVENT_BEAT, /* the agent is alive; it has no lease */
    AGENT_EVENT_KINDS,
} AgentEventKind;

typedef enum {
    STORE_UNKNOWN = '?', /* nothing is answered, and the agent says it again */
    STORE_DONE = 'y',
    STORE_STALE = 'n', /* the lease or the session is not the agent's */
} StoreResult;

typedef struct {
    AgentEventKind kind;
    char *agent, *key, *session;
    Lease lease;
    gint64 seq;
    char *body; /* one line of JSON */
    size_t bytes;
    StoreResult stored_as;
} AgentEvent;

/* These leave `key` and `session` to the caller. `body` may be NULL. */
AgentEvent *agent_event_new(AgentEventKind kind, const char *agent, Lease lease,
                            const json_t *body);
AgentEvent *agent_event_new_loss(const char *agent, Lease lease, const char *what_it_did);

/* For a `record` message and its second frame, if any. One that is malformed becomes a result: the
 * farm's failure. */
AgentEvent *agent_event_of_record(const char *agent, json_t *message, GBytes *frame);

/* Turns it into such a result. */
void agent_event_fail(AgentEvent *entry, const char *message);

bool agent_event_is_record(const AgentEvent *entry);

void agent_event_free(AgentEvent *entry);
GPtrArray *agent_events_new(void);
