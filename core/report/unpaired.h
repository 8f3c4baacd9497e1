/* The rule for two figures that were measured apart, on plain numbers. */
#pragma once

#include "core/read/results.h"
#include "core/stats/rule.h"

/* Noise between separate runs is in neither file's spread, so these are above a job's threshold. */
#define UNPAIRED_THRESHOLD 0.02
#define UNPAIRED_COARSE_THRESHOLD 0.1

typedef struct {
    double threshold;
    double coarse_threshold; /* for figures with no spread */
    double family;           /* the number of cases */
} UnpairedRule;

/* The figures have one unit and direction. The interval is NAN unless both have a spread. */
Decision unpaired_judge(const UnpairedRule *rule, const Figure *legacy, const Figure *candidate);

/* Its best sample, if it names one. */
double unpaired_best(const Figure *figure);

/* Whether its value is so far from that that something else probably ran. */
bool unpaired_is_disturbed(const Figure *figure);
