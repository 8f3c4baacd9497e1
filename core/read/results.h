/* The cases of one result file, whatever its format. Readers fill it in row by row; rows with the
 * same name are repeats of one case, unless core/read/repeats.h finds otherwise. */
#pragma once

#include "core/read/options.h"

enum { RESULTS_MAX_CASES = 2000000, RESULTS_MAX_METRICS = 256 };

/* Mildest first. */
typedef enum { PROBLEM_NONE, PROBLEM_SKIPPED, PROBLEM_ERROR, PROBLEM_WRONG_OUTPUT } Problem;

/* One number of one row, with what the row says about it. All but `value` may be left zero. */
typedef struct {
    const char *metric;  /* NULL names it after its unit */
    const char *unit;    /* NULL if the file does not say */
    Better better;       /* if the file says so itself */
    bool on_request;     /* is left out unless the user names the metric */
    const char *heading; /* may hold its unit, if neither the file nor the user gives one */
    bool repeat;         /* the format says that it repeats the last row of this name */
    json_t *others;      /* what else the row holds, which may tell it from others of its name */
    double value;
    double step;             /* of the last digit that was printed */
    double deviation, count; /* of the samples behind `value`, if the row has their spread */
    double least, most, tick;
} Figure;

/* One metric of one case. Times are in seconds, and `figure.value` is the median of `repeats`. */
typedef struct Measure {
    Figure figure;
    GArray *repeats;    /* of double; NULL for a single row */
    const char *others; /* the first row's, as JSON; or NULL */
    bool in_doubt;      /* only their name says that the rows are repeats */
    guint namesakes;    /* later rows that became numbered cases */
    struct Measure *next;
} Measure;

typedef struct {
    const char *key;    /* equal for the same case in another file */
    const char *name;   /* as the file spells it */
    const char *family; /* the name without its parameters */
    json_t *parameters; /* those in the name, as strings; or NULL */
    json_t *axes;       /* more of its identity, outside the name; or NULL */
    const char *digest;
    json_t *details;   /* the work and configuration that it declares, or NULL */
    Measure *measures; /* NULL if no row of it had a value */
    Problem problem;   /* the worst of its rows' */
    const char *reason;
} Result;

/* A row that gave no value. */
typedef struct {
    const Result *result;
    Problem problem;
    const char *reason;
} Omission;

/* What a value's unit or direction rests on, if the row does not state it. Weakest first. */
typedef enum { BASIS_NONE, BASIS_AMBIGUOUS, BASIS_INFERRED } Basis;

/* How the user's "unit" or "better" has fared. */
typedef struct {
    Basis replaces;    /* it is used in place of anything up to this */
    bool used, agreed; /* some value took it; some value had it already */
    bool passed_over[BASIS_INFERRED + 1];
    char *inferred; /* the unit that it was first passed over for */
    bool several;   /* it was passed over for others too */
} Setting;

typedef struct {
    const ReadOptions *options;
    const char *format; /* such as "csv", or "json-lines + csv" */
    GPtrArray *cases;   /* of Result, in the file's order */
    GArray *omissions;  /* of Omission */
    json_t *metrics;    /* every metric that the file has -> whether it was read */
    json_t *warnings;   /* its keys */
    bool mixed;         /* it has several formats */
    bool cut_off;
    GError *error; /* once set, nothing more is added */

    GHashTable *by_key;
    GStringChunk *strings;
    Setting unit, better;
} Results;

/* `options` must outlive it. */
Results *results_new(const ReadOptions *options);
void results_free(Results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Results, results_free)

/* These find or add a case. They return NULL for one that the user excluded, and the functions
 * below accept that. The first takes the parameters from the name; `axes` may be NULL. The second
 * takes `parameters`, and makes the name of them if it is NULL. */
Result *results_case_named(Results *results, const char *name, json_t *axes);
Result *results_case(Results *results, const char *name, const char *family, json_t *parameters);

/* The case that is the `number`th, from 1, to have the name of `first`. */
Result *results_namesake(Results *results, Result *first, guint number);

/* A value that cannot be a measurement is recorded as an error of the case. Returns the case that
 * got it, which is a namesake of `result` if the user keeps such rows apart. */
Result *results_put(Results *results, Result *result, Figure figure);
void results_omit(Results *results, Result *result, Problem problem, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

void results_warn(Results *results, const char *format, ...) G_GNUC_PRINTF(2, 3);
void results_fail(Results *results, const char *format, ...) G_GNUC_PRINTF(2, 3);

void results_add_format(Results *results, const char *name);

/* For a last line with no line feed that may or may not be whole. */
void results_warn_of_open_end(Results *results);

/* Call once, after the last row. */
void results_finish(Results *results);

Result *results_find(const Results *results, const char *key);

/* `result` may be NULL. */
Measure *result_measure(const Result *result, const char *metric);

/* A comparison needs a whole file, and to know which way is better. */
bool results_check_comparable(const Results *results, GError **error);

/* Converts it to another unit. */
void figure_scale(Figure *figure, double factor);

bool figure_has_spread(const Figure *figure);
