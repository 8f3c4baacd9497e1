/* Joins the rows that a run's shards have given its report. */
#pragma once

#include "core/base/json.h"

/* Leaves one of each case in a report, the worst, and says if two were measurements. */
void shard_merge_rows(json_t *report);
