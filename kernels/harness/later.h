/* Whether launches still do their work after the case has been timed. */
#pragma once

#include "case.h"

typedef struct {
    bool repeats;        /* the outputs are those of the first check */
    bool rewrites;       /* the launch wrote over the poison; set only by a probe */
    const char *follows; /* for each output, '1' if it changed with the inputs; NULL if unknown */
} BfLater;

/* Checks a launch that cannot tell itself from a timed one. With `probe`, the inputs are then
 * changed for one more launch, and put back. `c->wrong` has the finding of the case's own check. */
bool bf_later_check(BfCase *c, bool inexact_too, bool probe, BfLater *later);
