/* What a user says about how to read results: a job's "results", or the same as flags. */
#pragma once

#include "core/base/shape.h"

#define READER_WALL_TIME "wall-time"

typedef enum { BETTER_UNKNOWN, BETTER_LOWER, BETTER_HIGHER } Better;

/* What rows that share a name are. */
typedef enum { SAME_NAME_UNKNOWN, SAME_NAME_REPEATS, SAME_NAME_CASES } SameName;

/* One of "metrics": NAME, NAME=UNIT, NAME=lower or NAME=higher. */
typedef struct {
    char *name;
    const char *unit;
    Better better;
} Wish;

/* Strings point into `doc`; those of absent keys are NULL. */
typedef struct {
    json_t *doc;
    bool from_job;
    const char *file, *reader, *unit;
    Better better;
    SameName same_name;
    GRegex *pattern;
    GArray *metrics; /* of Wish */
    GStrv axis_columns, exclude;

    /* The caller may set these. `point` is what the benchmark was started with. `varied` is the
     * axis of it that a search or a sweep varies, and so must stay out of the cases' names. */
    json_t *point;
    const char *varied;
} ReadOptions;

extern const Shape read_option_keys[];

/* `doc` may be NULL. `from_job` decides whether messages name keys or flags. */
ReadOptions *read_options_new(json_t *doc, bool from_job, GError **error);
void read_options_free(ReadOptions *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadOptions, read_options_free)

/* How the user spells `key`: --unit, or "results.unit". The string is never freed. */
const char *read_option_name(const ReadOptions *options, const char *key);

/* NULL if `metric` was not asked for. */
const Wish *read_options_wish(const ReadOptions *options, const char *metric);
bool read_options_exclude(const ReadOptions *options, const char *case_name);

/* `word` may be NULL, and so is the name of BETTER_UNKNOWN. */
Better better_parse(const char *word);
const char *better_name(Better better);
