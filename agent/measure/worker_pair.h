/* Talking to the two workers of a round about one case. */
#pragma once

#include "agent/measure/worker_processes.h"

/* What is kept of a case from one round to the next. */
typedef struct {
    int batch;              /* launches in a sample; 0 until it is chosen */
    char timers[SIDES][41]; /* the one that each side named first */
    int rounds;             /* that it has been measured in */
    bool steady;            /* in the last of them, its slices agreed closely */
    bool stray_work;        /* a side's marks miss some of its work, so both use the wall clock */
    bool compared[2];       /* element by element: the first launch's outputs, and a later one's */
    bool uneven_calls;      /* the sides' call times differed in the last round */
    bool lacks_memory;      /* a side cannot measure it, or one has it on the host */
} CaseState;

typedef struct {
    Measurement *measurement;
    Side first;
    bool forkable; /* every slice so far said that its parent may be kept */
    int cases;     /* measured in this round */

    json_t *visit, *point;
    const char *name;
    CaseState *state;
    bool open[SIDES];
    bool take_turns;
    bool much_faster; /* the candidate is, which justifies a probe that may upset a launch */
    Line *opened[SIDES];
    json_t *checked[SIDES]; /* the fields of the latest check's reply */

    Side culprit; /* of the last error */
} Pair;

/* Turns to the case `name` of the current point. */
void pair_begin_case(Pair *pair, const char *name);

/* Frees the replies that it keeps. */
void pair_clear(Pair *pair);

/* Returns the reply, unless it is an error. If `out_of_memory` is given, that one sets it instead.
 */
Line *pair_ask(Pair *pair, Side side, const char *request, json_t *names, bool *out_of_memory,
               GError **error);

/* Opens the case if need be, and makes a request whose reply gives a time in the field `key`. */
Line *pair_time(Pair *pair, Side side, const char *request, const char *key, double *seconds,
                GError **error);

/* Notes in a reading how far memory layout can shift it, if this round's layout is not new. */
void pair_put_layout_bias(const Pair *pair, json_t *reading, double bias_s);

/* Starts a request that names the point. */
GString *pair_request(const Pair *pair, Side side, const char *verb);

/* Each does nothing if it is done already. Where memory is short, opening closes the other side's.
 */
bool pair_open(Pair *pair, Side side, GError **error);
bool pair_close(Pair *pair, Side side, GError **error);
