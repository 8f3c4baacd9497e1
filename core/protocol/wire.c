#include "core/protocol/wire.h"

static const char *const names[WIRE_TYPES] = {
    [WIRE_UNKNOWN] = "",        [WIRE_HELLO] = "hello",   [WIRE_HEARTBEAT] = "heartbeat",
    [WIRE_WANT] = "want",       [WIRE_RECORD] = "record", [WIRE_WELCOME] = "welcome",
    [WIRE_REFUSED] = "refused", [WIRE_WHO] = "who",       [WIRE_TASK] = "task",
    [WIRE_CHUNK] = "chunk",     [WIRE_ACK] = "ack",       [WIRE_DROP] = "drop",
};

json_t *wire_new(WireType type)
{
    json_t *message = json_pack("{ss}", "type", names[type]);

    if (type == WIRE_HELLO || type == WIRE_WELCOME)
        json_object_update_new(message,
                               json_pack("{si s[]}", "version", WIRE_VERSION, "capabilities"));
    if (type == WIRE_WELCOME)
        json_array_append_new(json_object_get(message, "capabilities"),
                              json_string(WIRE_ROUND_FRAMES));
    return message;
}

json_t *wire_new_about(WireType type, Lease lease)
{
    json_t *message = wire_new(type);

    wire_put_lease(message, lease);
    return message;
}

WireType wire_type(const json_t *message)
{
    for (WireType type = 0; type < WIRE_TYPES; type++) {
        if (json_text_is(message, "type", names[type]))
            return type;
    }
    return WIRE_UNKNOWN;
}

Lease wire_lease(const json_t *message)
{
    Lease lease = {json_integer_or(message, "task", 0), json_integer_or(message, "attempt", 0)};
    return lease.task > 0 && lease.attempt > 0 && lease.attempt <= G_MAXINT32 ? lease : (Lease){0};
}

void wire_put_lease(json_t *object, Lease lease)
{
    json_put_integer(object, "task", lease.task);
    json_put_integer(object, "attempt", lease.attempt);
}

bool lease_equal(Lease a, Lease b)
{
    return a.task == b.task && a.attempt == b.attempt;
}
