/* Decides which tasks go where, as docs/scale.md describes. It knows only what it is told: no
 * clock, socket or database.
 *
 *   lane:    a need (see requirement.h) with "lane": ID, "yields": BOOL, and its first "tasks" in
 * order:
 *            [{"id", "rank_s": from now, "waited_s", "shunned": [AGENT]}]
 *   booking: {"task", "lane", "agent", "devices": [ID]} */
#pragma once

#include "core/base/json.h"

enum {
    SCHEDULER_MOST_BOOKINGS = 64, /* in one plan */
    SCHEDULER_RESERVE_S = 30,     /* how long a set of devices is left to come free by itself */
    SCHEDULER_PATIENCE_S = 600,   /* how long a retry waits for another agent that is busy */
};

typedef struct Scheduler Scheduler;

typedef struct {
    const json_t *lanes;
    size_t depth; /* a lane that shows this many tasks may have more */
    const json_t
        *others; /* if there are other coordinators, {LANE: the devices that it has there} */
    double now_s;
} Queue;

Scheduler *scheduler_new(void);
void scheduler_free(Scheduler *scheduler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scheduler, scheduler_free)

/* An agent joins idle, and may be given only as many more tasks as it was last allowed. Its
 * bookings must be released before it leaves or joins again. */
void scheduler_join(Scheduler *scheduler, const char *agent, json_t *hello);
void scheduler_allow(Scheduler *scheduler, const char *agent, gint64 tasks);
void scheduler_leave(Scheduler *scheduler, const char *agent);

/* Makes bookings, and returns them. Sets `*more` if a deeper or a further look could make more. */
json_t *scheduler_plan(Scheduler *scheduler, const Queue *queue, bool *more);

/* Notes a booking that an agent brought with it; and ends one of either origin. */
void scheduler_book(Scheduler *scheduler, const json_t *booking, double now_s);
void scheduler_release(Scheduler *scheduler, const json_t *booking, double now_s);
