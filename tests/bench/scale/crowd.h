/* Simulated agents with one GPU each, on real CURVE sockets. They send heartbeats and records as
 * agents do, and measure nothing. Any fault ends the program. */
#pragma once

#include "coordinator/store/sql/db.h"
#include "link/key.h"

enum { CROWD_AGENTS = 1000, CROWD_SLOTS = 2 * CROWD_AGENTS };

typedef struct Agent Agent;

typedef struct {
    int welcomed, tasks, rounds, results; /* how many there have been, or been acknowledged */
    Agent *agents;
    void *context;
    int poll_fd;
    gint64 beats;
    double started_s;
    const GPtrArray *texts; /* of rounds */
} Crowd;

Crowd *crowd_new(Db *db, const char *endpoint, const Key *server, const GPtrArray *rounds);
void crowd_free(Crowd *crowd);

/* Serves the sockets, and waits up to `timeout_ms` for them. */
void crowd_turn(Crowd *crowd, int timeout_ms);

/* The same, until one of its counters has reached `count`. */
void crowd_await(Crowd *crowd, const int *counter, int count, const char *what);

/* Each task that is held now sends `count` rounds, one at a time; or its result. */
void crowd_send_rounds(Crowd *crowd, int count);
void crowd_send_results(Crowd *crowd);

G_GNUC_NORETURN void bench_die(const char *what, const char *why);
