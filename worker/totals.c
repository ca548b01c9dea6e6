#include "worker/totals.h"

#include <string.h>

#include "common/error.h"

enum { MOST_VALUES = 8 };

bool totals_largest(struct team *team, double *values, size_t count)
{
    /* Doubles that are not negative are ordered as their bits are. */
    int64_t bits[MOST_VALUES];
    REQUIRE(count <= MOST_VALUES);
    memcpy(bits, values, count * sizeof *bits);
    if (!team_reduce(team, (struct reduction){.largest = bits, .largest_count = count}))
        return false;
    memcpy(values, bits, count * sizeof *bits);
    return true;
}

bool totals_add(struct team *team, __int128 *sums, size_t count)
{
    return team_reduce(team, (struct reduction){.sums = sums, .sum_count = count});
}

double total_scale(double bound)
{
    int exponent;
    frexp(fmin(fmax(bound, 0x1p-900), 0x1p900), &exponent);
    return ldexp(1, TERM_BITS - exponent);
}
