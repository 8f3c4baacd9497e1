/* One output of a worker, as it is compared with the other side's under a tolerance. */
#pragma once

#include "core/job/job.h"

enum { OUTPUT_MAX_RANK = 64 };

typedef struct ElementType ElementType;

typedef struct {
    char name[128];
    const ElementType *type;
    size_t element_bytes;
    int rank;
    guint64 shape[OUTPUT_MAX_RANK];
    guint64 count;
} OutputHeading;

/* What a comparison has found so far. It starts as zeros. */
typedef struct {
    guint64 seen, differing;
    guint64 first; /* the position of the first element that differs */
    guchar elements[SIDES][8];
    double tolerance_used; /* the largest share of it that an element within it needed */
} Differences;

/* Reads an `output` line (docs/worker-protocol.md). An error follows the worker as its subject. */
bool output_parse_heading(const char *text, OutputHeading *heading, GError **error);

/* Why the sides' outputs cannot be compared element by element, or NULL if they can. A side whose
 * outputs have run out is NULL. The caller frees the text. */
char *output_mismatch(const OutputHeading *legacy, const OutputHeading *candidate);

/* Compares the next `count` elements. Those with the same bits agree. Otherwise, integers differ,
 * and so does anything that is not finite. */
void output_compare(const OutputHeading *heading, const Tolerance *tolerance, const guchar *legacy,
                    const guchar *candidate, size_t count, Differences *differences);

/* A sentence on the differences, or NULL if there are none. The caller frees it. */
char *output_describe_differences(const OutputHeading *heading, const Tolerance *tolerance,
                                  const Differences *differences);
