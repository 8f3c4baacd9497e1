/* A round as it is spooled, sent and stored: what one fresh pair of processes measured.
 *
 *   round:   {"comparison": NAME, "index": N, "first": SIDE, "visits": [visit],
 *             "seconds": N, and optionally "telemetry", "bias_s", "discarded": true,
 *             "out_of_time": true}
 *   visit:   {"point": AXES, "legacy": [reading], "candidate": [reading], "partial": BOOL,
 *             "seconds": N}
 *   reading: {"name": TEXT, "metric": TEXT, "unit": TEXT, "better": "lower" | "higher",
 *             "slices": [NUMBER], and optionally "axes", "digest", "tick", "order", "details",
 *             "warning", "secondary", "floor", "layout_bias", "whole_command", and the
 *             "family" and "parameters" that make up its name}
 *        or  {"name": TEXT, "failure": FAILURE}
 *        or  {"failure": FAILURE}, which stands for every case of the point.
 *
 * "bias_s" is how far the sides' times may differ only because they are separate builds.
 * A "secondary" reading is a further metric of the case whose "time" has the same name. A
 * difference below its "floor" counts as none. "layout_bias" is how far the sides may differ only
 * because their processes have the memory layouts of an earlier round's. Both are in its unit.
 * Visits and readings are in the order measured. A visit is partial when a worker died before all
 * of the point's cases had had their turn; "listed" then says how many there were, as it does
 * where other shards have some of them. */
#pragma once

#include "core/base/json.h"
#include "core/base/side.h"

enum {
    ROUND_MAX_CASES = 10000,
    ROUND_MAX_NAME_BYTES = 500,
    ROUND_MAX_BYTES = 30 * 1024 * 1024,
};

/* The members of a reading's "details" that say how much work was done, and NULL last. */
extern const char *const roofline_amounts[];

json_t *round_new(const char *comparison, int index, Side first);
Side round_first(const json_t *round);

/* Both return borrowed references. */
json_t *round_add_visit(json_t *round, json_t *point);
json_t *round_readings(const json_t *visit, Side side);

/* Removes all but the first `count` visits. */
void round_keep_visits(json_t *round, size_t count);

/* Adds a reading that is a failure, and takes `failure`. `name` is NULL for the whole point. */
void round_add_failure(json_t *visit, Side side, const char *name, json_t *failure);

/* A string that is equal for readings of one case at one point. */
char *round_reading_key(const json_t *reading);

/* Checks a round that came from elsewhere. The rest of core relies on this. */
bool round_check(const json_t *round, GError **error);
