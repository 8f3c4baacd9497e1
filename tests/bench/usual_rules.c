#include "tests/bench/usual_rules.h"

#include <math.h>

#include "core/stats/student.h"
#include "tests/bench/recording.h"

/* One run of each side: a recorded round, in either start order. */
static void run_pair(int kernel, guint32 draw, double slowdown, double *legacy, double *candidate)
{
    double sums[2] = {0};

    for (int i = 0; i < SLICES; i++) {
        int second = recording()->rounds[draw / 2 % RECORDED_ROUNDS][kernel][i].started_second;
        sums[second ^ (int)(draw % 2)] +=
            recording()->rounds[draw / 2 % RECORDED_ROUNDS][kernel][i].us;
    }
    *legacy = sums[0];
    *candidate = sums[1] * (1 + slowdown);
}

static int five_percent(int kernel, const guint32 *draws, double slowdown)
{
    double legacy, candidate;

    run_pair(kernel, draws[0], slowdown, &legacy, &candidate);
    return (candidate > 1.05 * legacy) - (candidate < 0.95 * legacy);
}

/* For two samples of ten, U of 23 or less is significant at 0.05, two-sided. */
static int mann_whitney(int kernel, const guint32 *draws, double slowdown)
{
    double legacy[USUAL_DRAWS], candidate[USUAL_DRAWS], faster = 0;

    for (int i = 0; i < USUAL_DRAWS; i++)
        run_pair(kernel, draws[i], slowdown, &legacy[i], &candidate[i]);
    for (int i = 0; i < USUAL_DRAWS; i++) {
        for (int j = 0; j < USUAL_DRAWS; j++)
            faster += (candidate[i] < legacy[j]) + 0.5 * (candidate[i] == legacy[j]);
    }
    return (faster <= 23) - (faster >= USUAL_DRAWS * USUAL_DRAWS - 23);
}

static int t_test_in_one_pair(int kernel, const guint32 *draws, double slowdown)
{
    double sum = 0, squares = 0;

    for (int i = 0; i < PAIRS; i++) {
        const double *pair = recording()->launches[draws[0] / 2 % LAUNCHES][kernel][i];
        double change = log(pair[draws[0] % 2] * (1 + slowdown) / pair[1 - draws[0] % 2]);
        sum += change;
        squares += change * change;
    }
    double mean = sum / PAIRS, error = sqrt((squares - sum * mean) / (PAIRS - 1) / PAIRS);
    if (fabs(mean) <= error * student_quantile(0.025, PAIRS - 1))
        return 0;
    return mean > 0 ? 1 : -1;
}

const UsualRule usual_rules[] = {
    {"5% threshold, one run a side", five_percent},
    {"Mann-Whitney at 0.05, ten runs a side", mann_whitney},
    {"paired t-test at 0.05, in one pair of processes", t_test_in_one_pair},
    {0},
};
