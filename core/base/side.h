/* The two things that a comparison compares. */
#pragma once

typedef enum { LEGACY, CANDIDATE } Side;

enum { SIDES = 2 };

static inline const char *side_name(Side side)
{
    return side == LEGACY ? "legacy" : "candidate";
}

static inline Side side_other(Side side)
{
    return side == LEGACY ? CANDIDATE : LEGACY;
}
