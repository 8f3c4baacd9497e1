/* The messages between an agent and the coordinator. docs/architecture.md lists their fields.
 *
 * A message is a JSON object with a "type", and for some a second frame of bytes. Both ends
 * pass over fields and types that they do not know. */
#pragma once

#include "core/base/json.h"

enum {
    WIRE_VERSION = 1,
    WIRE_OLDEST_VERSION = 1,
    WIRE_MAX_BYTES = 32 * 1024 * 1024,
    WIRE_CHUNK_BYTES = 512 * 1024,
    WIRE_HEARTBEAT_MS = 1000,
    WIRE_MAX_FILE_BYTES = 1024 * 1024 * 1024,
    WIRE_FILE_ID_DIGITS = 32,
};

/* A capability in a welcome: a record may say "round": true, and have that as its second frame. */
#define WIRE_ROUND_FRAMES "round_frames"

typedef enum {
    WIRE_UNKNOWN,
    /* From the agent. */
    WIRE_HELLO,
    WIRE_HEARTBEAT,
    WIRE_WANT,
    WIRE_RECORD,
    /* From the coordinator. */
    WIRE_WELCOME,
    WIRE_REFUSED,
    WIRE_WHO,
    WIRE_TASK,
    WIRE_CHUNK,
    WIRE_ACK,
    WIRE_DROP,
    WIRE_TYPES,
} WireType;

/* One attempt at one task. Every message about a task names it, so stale ones can be told. */
typedef struct {
    gint64 task;
    gint64 attempt;
} Lease;

json_t *wire_new(WireType type);
json_t *wire_new_about(WireType type, Lease lease);
WireType wire_type(const json_t *message);

/* Members that are missing or out of range read as 0, which no lease has. */
Lease wire_lease(const json_t *message);
void wire_put_lease(json_t *object, Lease lease);
bool lease_equal(Lease a, Lease b);
