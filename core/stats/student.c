#include "core/stats/student.h"

#include <math.h>

/* The regularised incomplete beta function I_x(a, b), from its hypergeometric series
 *   x^a (1-x)^b / (a B(a,b)) * sum over n of (a+b)_n / (a+1)_n * x^n.
 * Every term is positive, so far tails keep their relative accuracy. `y` is 1 - x. */
static double incomplete_beta(double x, double y, double a, double b)
{
    int sign;
    double log_beta = lgamma_r(a, &sign) + lgamma_r(b, &sign) - lgamma_r(a + b, &sign);
    double sum = 1, term = 1;

    for (int n = 0; term > sum * 1e-16; n++) {
        term *= (a + b + n) / (a + 1 + n) * x;
        sum += term;
    }
    return exp(a * log(x) + b * log(y) - log_beta) * sum / a;
}

double student_tail(double t, int freedom)
{
    double x = freedom / (freedom + t * t), y = t * t / (freedom + t * t);

    if (t <= 0)
        return 0.5;
    if (x <= 0)
        return 0;
    /* The series slows down as x nears 1, where the mirrored one is fast and loses nothing. */
    if (t < 3 && y < x)
        return (1 - incomplete_beta(y, x, 0.5, freedom / 2.0)) / 2;
    return incomplete_beta(x, y, freedom / 2.0, 0.5) / 2;
}

double student_quantile(double tail, int freedom)
{
    double low = 0, high = 1;

    while (student_tail(high, freedom) > tail) {
        low = high;
        high *= 2;
    }
    while (high - low > high * 1e-10) {
        double middle = (low + high) / 2;
        if (student_tail(middle, freedom) > tail)
            low = middle;
        else
            high = middle;
    }
    return high;
}
