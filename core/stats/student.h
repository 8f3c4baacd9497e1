/* Student's t distribution, for a whole number of degrees of freedom. */
#pragma once

/* The probability of a value above `t`, for t >= 0. */
double student_tail(double t, int freedom);

/* The t whose upper tail is `tail`, for 0 < tail < 0.5. */
double student_quantile(double tail, int freedom);
