/* An agent that is connected to this coordinator, and the leases that it has. The scheduler is told
 * of each change. What is known here may outlast a lease, but never lacks one. */
#pragma once

#include "coordinator/scheduler/scheduler.h"
#include "coordinator/store/messages/agent_event.h"
#include "link/link.h"

/* An agent that has been silent this long gets no new task. */
#define AGENT_SILENCE_S 5

typedef struct {
    Scheduler *scheduler;
    char *name, *key, *session;
    GBytes *route;
    json_t *bookings; /* with "attempt", "heard", "since_s", and how many heartbeats "missed" it */
    gint64 max_tasks, given;
    double heard_at_s;
    bool stopping, open;
} AgentConnection;

/* `greeting` is from store_greet(). */
AgentConnection *agent_connection_new(Scheduler *scheduler, const Message *hello,
                                      const json_t *greeting, double now_s);
void agent_connection_free(AgentConnection *peer);

/* Tells the scheduler how many tasks it may have. True if it has just become open to them. */
bool agent_connection_update(AgentConnection *peer, double now_s);

/* Keeps a booking of the scheduler's that has become a lease. */
void agent_connection_hold(AgentConnection *peer, json_t *booking, double now_s);

/* Marks the entry as this agent's word, and returns it. */
AgentEvent *agent_connection_sign(AgentConnection *peer, AgentEvent *entry);

/* Adds what a heartbeat calls for to `entries`: renewals, the loss of leases that the agent keeps
 * leaving out, and last the beat itself. */
void agent_connection_beat(AgentConnection *peer, const json_t *heartbeat, double now_s,
                           GPtrArray *entries);

/* Takes note of an entry's fate. True if that ended a lease. */
bool agent_connection_settle(AgentConnection *peer, const AgentEvent *entry, double now_s);
