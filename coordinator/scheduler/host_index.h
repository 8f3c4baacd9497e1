/* The scheduler's index of hosts: for each need, which of them have room for it. Finding one takes
 * no longer as the fleet grows. */
#pragma once

#include "core/base/json.h"

typedef struct HostIndex HostIndex;
typedef struct Host Host;
typedef struct Pool Pool; /* the hosts that can serve one need */

typedef enum {
    ROOM_IDLE,
    ROOM_AHEAD, /* the task can be built while another is measured */
    ROOM_NONE,
    ROOMS,
} Room;

HostIndex *host_index_new(void);
void host_index_free(HostIndex *fleet);

/* A new host is idle, and allowed no tasks. It replaces any of that name. */
void host_index_join(HostIndex *fleet, const char *name, json_t *hello);
void host_index_leave(HostIndex *fleet, const char *name);
Host *host_index_host(const HostIndex *fleet, const char *name); /* or NULL */

/* A pool lasts until host_index_trim() finds that it has not been asked for in a long while. */
Pool *host_index_pool(HostIndex *fleet, const json_t *need, double now_s);
void host_index_trim(HostIndex *fleet, double now_s);

/* The host that has had that room longest and is not among the names `shunned`; or NULL. */
Host *pool_find(const Pool *pool, Room room, const json_t *shunned);

/* Whether the host is in the pool and allowed a task, with or without room. */
bool pool_has(const Pool *pool, const Host *host);

/* The ids of the devices that the task would get there, or NULL. A reservation is no bar. */
json_t *pool_choose(const Pool *pool, const Host *host, Room room);

const char *host_name(const Host *host);

/* How many more tasks it may be given. */
gint64 host_allowance(const Host *host);
void host_allow(Host *host, gint64 tasks);

/* Adds a task to these devices, or with a `sign` of -1 takes it off. */
void host_load(Host *host, const json_t *device_ids, int sign);

/* While a host has an owner, it shows no room. */
const void *host_owner(const Host *host);
void host_reserve(Host *host, const void *owner);
