/* One thing that an agent said, or that was noticed of it, on its way into the database. */
#pragma once

#include "core/protocol/wire.h"

/* In the order in which a batch stores them. */
typedef enum {
    ENTRY_ROUND,
    ENTRY_LOG,
    ENTRY_PIECE,
    ENTRY_RESULT,
    ENTRY_NOVEL, /* a kind of record from a later release, which is only acknowledged */
    ENTRY_RENEWAL,
    ENTRY_LOSS, /* the lease has come to nothing */
    ENTRY_BEAT, /* the agent is alive; it has no lease */
    ENTRY_KINDS,
} EntryKind;

typedef enum {
    FATE_UNKNOWN = '?', /* nothing is answered, and the agent says it again */
    FATE_STORED = 'y',
    FATE_STALE = 'n', /* the lease or the session is not the agent's */
} Fate;

typedef struct {
    EntryKind kind;
    char *agent, *key, *session;
    Lease lease;
    gint64 seq;
    char *body; /* one line of JSON */
    size_t bytes;
    Fate fate;
} Entry;

/* These leave `key` and `session` to the caller. `body` may be NULL. */
Entry *entry_new(EntryKind kind, const char *agent, Lease lease, const json_t *body);
Entry *entry_new_loss(const char *agent, Lease lease, const char *what_it_did);

/* For a `record` message and its second frame, if any. One that is malformed becomes a result: the
 * farm's failure. */
Entry *entry_of_record(const char *agent, json_t *message, GBytes *frame);

/* Turns it into such a result. */
void entry_fail(Entry *entry, const char *message);

bool entry_is_record(const Entry *entry);

void entry_free(Entry *entry);
GPtrArray *entries_new(void);
