#include "tests/bench/steps.h"

#include <math.h>
#include <stdlib.h>

#include "core/stats/changes.h"
#include "tests/bench/recording.h"

enum { POINTS = 200, MARGIN = 10, TOLERANCE = 2 };

/* A point is what one process measured, as a night's run would give. */
static double recorded(int kernel, int round, int process)
{
    double sum = 0;

    for (int i = 0; i < SLICES; i++) {
        if (recording()->rounds[round][kernel][i].started_second == process)
            sum += recording()->rounds[round][kernel][i].us;
    }
    return sum / 2;
}

static double deviation_of(int kernel, int process)
{
    double sum = 0, squares = 0;

    for (int round = 0; round < RECORDED_ROUNDS; round++)
        sum += recorded(kernel, round, process);
    for (int round = 0; round < RECORDED_ROUNDS; round++)
        squares += pow(recorded(kernel, round, process) - sum / RECORDED_ROUNDS, 2);
    return sqrt(squares / (RECORDED_ROUNDS - 1));
}

static GArray *search_one(GRand *random, StepScenario scenario, int kernel, int step_at)
{
    int process = g_rand_boolean(random), round = 0;
    double step =
        scenario.deviations * deviation_of(kernel, process) * (g_rand_boolean(random) ? 1 : -1);
    double values[POINTS];

    for (int i = 0; i < POINTS; i++) {
        round = i % scenario.block ? (round + 1) % RECORDED_ROUNDS
                                   : g_rand_int_range(random, 0, RECORDED_ROUNDS);
        values[i] = recorded(kernel, round, process) + (i >= step_at ? step : 0);
    }
    if (scenario.outlier)
        values[g_rand_int_range(random, 0, POINTS)] *= 1.3;
    return changes_find(values, POINTS, 0);
}

StepScore steps_replay(StepScenario scenario)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    StepScore score = {.worst_found = 1};

    for (int kernel = 0; kernel < KERNELS; kernel++) {
        int found = 0;

        for (int run = 0; run < scenario.runs; run++) {
            int step_at = g_rand_int_range(random, MARGIN, POINTS - MARGIN + 1);
            g_autoptr(GArray) changes = search_one(random, scenario, kernel, step_at);
            bool near = false;

            for (guint i = 0; i < changes->len; i++)
                near |= abs((int)g_array_index(changes, Change, i).index - step_at) <= TOLERANCE;
            found += near;
            score.flagged += (changes->len > 0) / (double)(scenario.runs * KERNELS);
        }
        score.found += found / (double)(scenario.runs * KERNELS);
        score.worst_found = fmin(score.worst_found, found / (double)scenario.runs);
    }
    return score;
}
