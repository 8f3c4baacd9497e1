/* Holds a side's folder to a size, with no help from the file system. Adding up its files is slow,
 * so that is done only when the disk has lost enough room for the limit to have been passed. */
#pragma once

#include "core/base/error.h"

typedef struct {
    const char *dir;
    gint64 limit_bytes;
    gint64 most_bytes; /* what it held when it was added up, and all that the disk has lost since */
    gint64 free_bytes, free_files; /* of the disk, at the last look */
    bool reopens;                  /* whether counting lets the owner read all that it finds */
} Quota;

/* Errors are BF_ERROR_BENCHMARK and follow a subject, or BF_ERROR_SYSTEM for a full disk. */
bool quota_count(Quota *quota, GError **error);
bool quota_check(Quota *quota, GError **error);
