/* A task that the coordinator has leased to this agent. It runs in a thread of its own, which never
 * touches the link; the functions here are all for the thread that does. */
#pragma once

#include "agent/daemon/context.h"
#include "agent/daemon/uplink.h"
#include "core/protocol/wire.h"

typedef struct TaskThread TaskThread;

/* Starts on a `task` message. */
TaskThread *task_thread_start(const AgentContext *place, json_t *message);

/* Returns an owning array of the tasks whose records an earlier process left behind. */
GPtrArray *task_threads_recover(const AgentContext *place);

/* Stops the task and waits for its thread. Undelivered records stay on disk. */
void task_thread_free(TaskThread *task_thread);

Lease task_thread_lease(const TaskThread *task_thread);

/* {"task", "attempt", "progress"}, for a heartbeat. */
json_t *task_thread_status(TaskThread *task_thread);

/* Takes a `chunk`, an `ack` or a `drop`. */
void task_thread_receive(TaskThread *task_thread, Message *message);

/* Sends whatever is due. */
void task_thread_send(TaskThread *task_thread, Uplink *uplink);

/* Takes all that is in flight for lost, as after a change of coordinator. */
void task_thread_resend(TaskThread *task_thread);

/* Ends the task early, as the farm's failure. */
void task_thread_interrupt(TaskThread *task_thread);

/* True once nothing is left to run or to deliver. */
bool task_thread_is_over(TaskThread *task_thread);
