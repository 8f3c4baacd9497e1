/* Whether the two workers' outputs are right, and agree. */
#pragma once

#include "agent/measure/worker_pair.h"

/* Opens the case and checks its output. The reading has no slices yet, or is a failure. */
json_t *output_checks_begin_reading(Pair *pair, Side side, GError **error);

/* Whether both sides have the case, and neither has been found wrong. */
bool output_checks_both_stand(json_t *const readings[SIDES]);

/* Each compares the sides, and replaces the reading of one that proves wrong. */
bool output_checks_before_timing(Pair *pair, json_t *readings[SIDES], GError **error);
bool output_checks_after_timing(Pair *pair, json_t *readings[SIDES], GError **error);

/* Gives the readings what their workers warned of when they started. */
void output_checks_pass_on_warnings(const Pair *pair, json_t *const readings[SIDES]);
