#include "core/rule.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core/student.h"

/* The nominal chance that a run on identical code flags anything. */
#define FALSE_ALARM_LEVEL 0.005
/* And the further chance, if the job allows flags before RULE_SAFE_ROUNDS. */
#define EARLY_ALARM_LEVEL 0.025
#define UNCHANGED_TAIL 0.01
/* Stopping early costs coverage, so the nominal 99% interval is what we call 95%. */
#define INTERVAL_TAIL 0.005
/* Few cases have anything like the largest bias, so this level is not divided among them all. */
#define BIAS_TAIL 0.002
#define RESOLUTION_MISSES 0.1

typedef struct {
    double mean, deviation, error;
    int freedom;
} Estimate;

/* Looks come at 4, 6, 8, 12, 16, 24, ... rounds, and at the job's own limits. */
static bool is_look(const Rule *rule, int rounds)
{
    int odd = rounds;

    while (odd % 2 == 0)
        odd /= 2;
    return (rounds >= RULE_FIRST_LOOK && odd <= 3) || rounds == rule->min_rounds ||
           rounds == rule->max_rounds;
}

int rule_next_look(const Rule *rule, int count)
{
    int rounds = count + 1;

    while (!is_look(rule, rounds))
        rounds++;
    return rounds;
}

/* The two-sided level for a flag after `count` rounds. Early looks and safe ones each share their
 * own allowance equally. */
static double flag_level(const Rule *rule, int count)
{
    bool early = count < RULE_SAFE_ROUNDS;
    int looks = 0;

    for (int rounds = rule->min_rounds; rounds <= rule->max_rounds; rounds++)
        looks += is_look(rule, rounds) && early == (rounds < RULE_SAFE_ROUNDS);
    return (early ? EARLY_ALARM_LEVEL : FALSE_ALARM_LEVEL) / (rule->family * MAX(looks, 1));
}

/* Start order shifts a ratio by a constant. Weighting both orders equally cancels it, and pooling
 * the variance within each keeps it out of the error. Three rounds cannot spare a degree of freedom
 * for that; there, the shift widens the interval instead. */
static Estimate estimate(const Observation *rounds, int count)
{
    double sum[SIDES] = {0}, squares = 0, mean = 0, weight = 0;
    bool by_order = count >= RULE_FIRST_LOOK;
    int size[SIDES] = {0};

    for (int i = 0; i < count; i++) {
        Side group = by_order ? rounds[i].first : LEGACY;
        sum[group] += rounds[i].log_ratio;
        size[group]++;
    }
    for (int i = 0; i < count; i++) {
        Side group = by_order ? rounds[i].first : LEGACY;
        squares += pow(rounds[i].log_ratio - sum[group] / size[group], 2);
    }

    int groups = size[LEGACY] && size[CANDIDATE] ? 2 : 1;
    for (Side group = LEGACY; group <= CANDIDATE; group++) {
        if (size[group]) {
            mean += sum[group] / size[group] / groups;
            weight += 1.0 / size[group] / (groups * groups);
        }
    }
    int freedom = count - groups;
    double deviation = freedom > 0 ? sqrt(squares / freedom) : NAN;
    return (Estimate){mean, deviation, deviation * sqrt(weight), freedom};
}

/* The chance of an error as large as `distance`, in one direction. */
static double tail(Estimate change, double distance)
{
    if (distance <= 0)
        return 1;
    return change.error > 0 ? student_tail(distance / change.error, change.freedom) : 0;
}

static bool exceeds_bias(const Rule *rule, Estimate change)
{
    return rule->bias == 0 || tail(change, fabs(change.mean) - log1p(rule->bias)) < BIAS_TAIL;
}

static Verdict look(const Rule *rule, Estimate change, int rounds)
{
    double size = fabs(change.mean), threshold = log1p(rule->threshold);

    if (rounds >= rule->min_rounds && size > threshold && size > log1p(rule->tick) &&
        2 * tail(change, size) < flag_level(rule, rounds) && exceeds_bias(rule, change))
        return change.mean > 0 ? VERDICT_REGRESSION : VERDICT_IMPROVEMENT;
    /* A timer that is coarser than the threshold can hide a change that matters. */
    if (rule->tick <= rule->threshold && tail(change, threshold - size) < UNCHANGED_TAIL)
        return VERDICT_UNCHANGED;
    return VERDICT_INCONCLUSIVE;
}

/* Every case asks for this after every round, and a quantile is dear. */
static double interval_quantile(int freedom)
{
    static _Atomic double known[128];

    if (freedom >= (int)G_N_ELEMENTS(known))
        return student_quantile(INTERVAL_TAIL, freedom);
    if (known[freedom] == 0)
        known[freedom] = student_quantile(INTERVAL_TAIL, freedom);
    return known[freedom];
}

Decision rule_decision(Verdict verdict, bool settled)
{
    return (Decision){verdict, settled, NAN, NAN, NAN, NAN};
}

Decision rule_judge(const Rule *rule, const Observation *rounds, int count)
{
    Decision decision = rule_decision(VERDICT_INCONCLUSIVE, count >= rule->max_rounds);

    if (count == 0)
        return decision;
    Estimate change = estimate(rounds, count);
    decision.ratio = exp(change.mean);
    if (change.freedom < 2)
        return decision;

    double margin = change.error * interval_quantile(change.freedom);
    decision.low = exp(change.mean - margin);
    decision.high = exp(change.mean + margin);
    decision.noise = change.deviation;
    if (count > rule->blind_rounds && is_look(rule, count)) {
        decision.verdict = look(rule, change, count);
        decision.settled |= decision.verdict != VERDICT_INCONCLUSIVE;
    }
    return decision;
}

Verdict rule_lead(const Rule *rule, Decision decision)
{
    if (decision.low > 1 + rule->threshold)
        return VERDICT_REGRESSION;
    return decision.high * (1 + rule->threshold) < 1 ? VERDICT_IMPROVEMENT : VERDICT_INCONCLUSIVE;
}

bool rule_needs_confirming(const Rule *rule, Decision decision, int count)
{
    bool moved = decision.verdict == VERDICT_REGRESSION ||
                 decision.verdict == VERDICT_IMPROVEMENT ||
                 rule_lead(rule, decision) != VERDICT_INCONCLUSIVE;

    /* New processes are dear, and until a case can be flagged its interval is still narrowing. */
    return rule->layout > 0 && moved && count >= rule->min_rounds && count > rule->blind_rounds &&
           is_look(rule, count) &&
           rule_lead(&(Rule){.threshold = rule->layout}, decision) == VERDICT_INCONCLUSIVE;
}

double rule_resolution(const Rule *rule, double noise)
{
    int rounds = rule->max_rounds, freedom = MAX(rounds - SIDES, 2);
    double errors = student_quantile(flag_level(rule, rounds) / 2, freedom) +
                    student_quantile(RESOLUTION_MISSES, freedom);
    double change = expm1(errors * noise / sqrt(rounds));

    return change < rule->tick ? rule->tick : change;
}

static int compare_doubles(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double rule_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[(count - 1) / 2] / 2 + values[count / 2] / 2;
}
