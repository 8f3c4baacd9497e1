/* Splitting a list by a key. */
#pragma once

#include <glib.h>

/* Returns a new string. */
typedef char *(*GroupKey)(const void *item, const void *context);

/* Returns an owning array of arrays of the items with equal keys, in the order of each key's first
 * item. */
GPtrArray *group_by(const GPtrArray *items, GroupKey key_of, const void *context);
