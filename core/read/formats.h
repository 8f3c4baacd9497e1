/* The readers of each format. */
#pragma once

#include "core/read/results.h"

/* A reader of decoded text. If the text is not in its format, it adds nothing and returns false.
 * It blanks out what it has read, so that the next reader sees only the rest. */
typedef bool (*TextReader)(Results *results, char *text);

bool json_lines_read(Results *results, char *text);
bool gbench_console_read(Results *results, char *text);
bool gbench_csv_read(Results *results, char *text);
bool nvbench_csv_read(Results *results, char *text);
bool cutlass_read(Results *results, char *text);
bool triton_table_read(Results *results, char *text);
bool plain_csv_read(Results *results, char *text);
bool pattern_read(Results *results, char *text);

/* Refuses what is left of a text if it has a JSON result that could not be read. */
void json_lines_refuse_rest(Results *results, const char *text);

/* Reads whichever of the formats below the text has, and adds it to `results->format`. */
bool json_documents_read(Results *results, char *text);

/* Where in a JSON document a record is. */
typedef enum {
    PLACE_LISTED = 1 << 0, /* an item of its "benchmarks" or "results" */
    PLACE_ITEM = 1 << 1,   /* an item of the document, which is an array */
    PLACE_MEMBER = 1 << 2, /* any other of its members; `key` is that member's name */
    PLACE_WHOLE = 1 << 3,
} Place;

/* A JSON format is a series of records. */
typedef struct {
    const char *name;
    unsigned places;
    const char *preamble; /* a member that tells the format even if there is no record */
    bool (*matches)(json_t *record);
    void (*read)(Results *results, const char *key, json_t *record, json_t *state);
    void (*finish)(Results *results, json_t *state); /* or NULL; `state` starts as {} */
} JsonFormat;

extern const JsonFormat gbench_format, nvbench_format, pytest_format, hyperfine_format,
    pytorch_format, bencher_format, action_format;

/* Ends with NULL. */
extern const JsonFormat *const json_formats[];
