/* A task that the coordinator has leased to this agent. It runs in a thread of its own, which never
 * touches the link; the functions here are all for the thread that does. */
#pragma once

#include "agent/daemon/context.h"
#include "agent/daemon/uplink.h"
#include "core/protocol/wire.h"

typedef struct Assignment Assignment;

/* Starts on a `task` message. */
Assignment *assignment_start(const Workplace *place, json_t *message);

/* Returns an owning array of the assignments whose records an earlier process left behind. */
GPtrArray *assignments_recover(const Workplace *place);

/* Stops the task and waits for its thread. Undelivered records stay on disk. */
void assignment_free(Assignment *assignment);

Lease assignment_lease(const Assignment *assignment);

/* {"task", "attempt", "progress"}, for a heartbeat. */
json_t *assignment_status(Assignment *assignment);

/* Takes a `chunk`, an `ack` or a `drop`. */
void assignment_receive(Assignment *assignment, Message *message);

/* Sends whatever is due. */
void assignment_send(Assignment *assignment, Uplink *uplink);

/* Takes all that is in flight for lost, as after a change of coordinator. */
void assignment_resend(Assignment *assignment);

/* Ends the task early, as the farm's failure. */
void assignment_interrupt(Assignment *assignment);

/* True once nothing is left to run or to deliver. */
bool assignment_is_over(Assignment *assignment);
