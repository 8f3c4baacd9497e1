/* The two workers of a match's round: new programs, or forks of those of an earlier round.
 *
 * Forks share their parent's memory layout, which shifts the speed of code on the host by an amount
 * that further forks do not average out. The ledger says when that could explain a change, and
 * rounds then start new programs. */
#pragma once

#include "agent/measure/measurement.h"

/* Fills in `match->workers`. New ones start together, `first` a moment earlier. An error's subject
 * is the side `*culprit`. */
bool crew_start(Match *match, Side first, Side *culprit, GError **error);

typedef enum {
    CREW_KILL,    /* the task is over */
    CREW_DISMISS, /* the next round needs new programs */
    CREW_REFORK,  /* forks will do for it */
} CrewEnding;

/* Ends the round's processes, and keeps their logs. False if one exits with a failure. */
bool crew_stop(Match *match, CrewEnding ending, Side *culprit, GError **error);
