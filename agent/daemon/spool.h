/* A task's records, kept on disk until the coordinator has acknowledged them.
 *
 *   record: {"seq": N, and one of "round": ROUND, "log": {"name", "text"}, "piece": PIECE,
 *            "result": RESULT}
 *
 * One thread appends while another sends. */
#pragma once

#include "core/protocol/wire.h"

typedef struct Spool Spool;

/* Opens the lease's folder under `root`, with whatever an earlier process left in it. */
Spool *spool_open(const char *root, Lease lease);
void spool_free(Spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_free)

/* The leases that have a folder under `root`, as a GArray of Lease. */
GArray *spool_find(const char *root);

/* `kind` is "round", "log", "piece" or "result". A record too large for a message is refused. A
 * result is the last record; if the disk will not take it, it is kept in memory. */
bool spool_append(Spool *spool, const char *kind, json_t *body, GError **error);

bool spool_has_result(Spool *spool);

/* The first record from `seq` on that is not acknowledged, and its size. NULL with no error if
 * there is none. A result is held back until all before it is acknowledged. */
json_t *spool_read(Spool *spool, gint64 seq, size_t *bytes, GError **error);

/* The number of the oldest record that is not acknowledged. */
gint64 spool_oldest(const Spool *spool);

/* In any order. False if there is no such record, or no longer. */
bool spool_acknowledge(Spool *spool, gint64 seq);

/* Whether the result has been acknowledged. */
bool spool_is_delivered(Spool *spool);

/* Removes the folder. */
void spool_discard(Spool *spool);
