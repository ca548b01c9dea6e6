/* Sums of doubles that come out the same in any order and on any layout. The tasks first agree on a bound for
 * the terms. Each term is then cut to an integer of 62 bits, and the integers are added. */
#ifndef WORKER_TOTALS_H
#define WORKER_TOTALS_H

#include <math.h>

#include "worker/team.h"

enum { TERM_BITS = 62 };

/* Replaces each value, which is not negative, by the largest that any task has in its place. */
bool totals_largest(struct team *team, double *values, size_t count);
bool totals_add(struct team *team, __int128 *sums, size_t count);
/* For terms no larger than `bound` in size, but for rounding. */
double total_scale(double bound);

static inline double larger_size(double largest, double value)
{
    return fabs(value) > largest ? fabs(value) : largest;
}

static inline int64_t total_term(double term, double scale)
{
    return (int64_t)(term * scale);
}

static inline double total_value(__int128 sum, double scale)
{
    return (double)sum / scale;
}

#endif
