/* Each function reduces its argument to a short range and sums a Taylor series there. The results are within
 * two units in the last place, and feed trajectories: a change here is a change of the numerics version. */
#include "common/maths.h"

#include <math.h>
#include <stddef.h>

#define SERIES(terms, x) series(terms, sizeof(terms) / sizeof *(terms), x)

/* The high part ends in zeros, so that its product with any exponent is exact. */
static const double LN2_HIGH = 0x1.62e42feep-1, LN2_LOW = 0x1.a39ef35793c76p-33;

/* A number held as a sum, to about twice the precision of a double. */
struct wide {
    double high, low;
};

static struct wide exact_sum(double a, double b)
{
    double sum = a + b, from_b = sum - a;
    return (struct wide){sum, (a - (sum - from_b)) + (b - from_b)};
}

static struct wide wide_product(struct wide a, struct wide b)
{
    double high = a.high * b.high;
    return (struct wide){high, fma(a.high, b.high, -high) + (a.high * b.low + a.low * b.high)};
}

static inline double series(const double *terms, size_t count, double x)
{
    double sum = terms[count - 1];
#pragma GCC unroll 16
    for (size_t i = count - 1; i > 0; i--)
        sum = sum * x + terms[i - 1];
    return sum;
}

static double exp_of_wide(struct wide x)
{
    static const double terms[] = {1.0 / 2,       1.0 / 6,        1.0 / 24,        1.0 / 120,
                                   1.0 / 720,     1.0 / 5040,     1.0 / 40320,     1.0 / 362880,
                                   1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800};
    if (!(fabs(x.high) < 750))
        return x.high < 0 ? 0 : x.high * INFINITY;
    double doublings = rint(x.high * 0x1.71547652b82fep+0);
    double high = x.high - doublings * LN2_HIGH, low = x.low - doublings * LN2_LOW;
    double rest = high + low;
    return ldexp(1 + (high + (low + rest * rest * SERIES(terms, rest))), (int)doublings);
}

double maths_exp(double x)
{
    return exp_of_wide((struct wide){x, 0});
}

/* Returns f, where x = (1 + f) 2^exponent and 1 + f is within a factor of sqrt(2) of one. */
static double split_near_one(double x, int *exponent)
{
    double mantissa = frexp(x, exponent);
    int small = mantissa < 0x1.6a09e667f3bcdp-1;
    *exponent -= small;
    return mantissa * (1 + small) - 1;
}

/* log(1 + f) = 2 atanh(s) with s = f / (2 + f). This is that series from its third term on, over s^5. */
static double atanh_tail(double s_squared)
{
    static const double terms[] = {2.0 / 5,  2.0 / 7,  2.0 / 9,  2.0 / 11, 2.0 / 13, 2.0 / 15,
                                   2.0 / 17, 2.0 / 19, 2.0 / 21, 2.0 / 23, 2.0 / 25};
    return SERIES(terms, s_squared);
}

double maths_log(double x)
{
    if (!(x > 0 && x < INFINITY))
        return x == 0 ? -INFINITY : x > 0 ? x : NAN;
    int exponent;
    double f = split_near_one(x, &exponent);
    double s = f / (2 + f), z = s * s, half_square = 0.5 * f * f;
    double small = s * (half_square + z * (2.0 / 3 + z * atanh_tail(z))) + exponent * LN2_LOW;
    return exponent * LN2_HIGH + (f - (half_square - small));
}

/* A power multiplies the error of its logarithm by up to 700, so it needs ten more bits. */
static struct wide wide_log(double x)
{
    static const struct wide two_thirds = {0x1.5555555555555p-1, 0x1.5555555555555p-55};
    int exponent;
    double f = split_near_one(x, &exponent);
    struct wide below = exact_sum(2, f), s = {f / below.high, 0};
    s.low = (fma(-s.high, below.high, f) - s.high * below.low) / below.high;

    struct wide square = wide_product(s, s), cube = wide_product(square, s);
    struct wide second = wide_product(cube, two_thirds);
    struct wide head = exact_sum(2 * s.high, second.high);
    struct wide total = exact_sum(exponent * LN2_HIGH, head.high);
    double tail = (cube.high + cube.low) * (square.high + square.low) * atanh_tail(square.high);
    return exact_sum(total.high, tail + (total.low + head.low + 2 * s.low + second.low + exponent * LN2_LOW));
}

double maths_pow(double x, double y)
{
    if (y == 0 || x == 1)
        return 1;
    if (!(x > 0 && x < INFINITY))
        return maths_exp(y * maths_log(x));
    return exp_of_wide(wide_product(wide_log(x), (struct wide){y, 0}));
}

double maths_cbrt(double x)
{
    if (x == 0 || !isfinite(x))
        return x;
    int exponent;
    double mantissa = frexp(fabs(x), &exponent);
    int spare = (exponent % 3 + 3) % 3;
    double cube = mantissa * (1 << spare), root = 0.75 + 0.22 * cube;
    for (int i = 0; i < 5; i++) /* Newton's method, from within a tenth */
        root -= (root - cube / (root * root)) / 3;
    return copysign(ldexp(root, (exponent - spare) / 3), x);
}

void maths_sincos(double x, double *sine, double *cosine)
{
    static const double odd[] = {
        -1.0 / 6,        1.0 / 120,        -1.0 / 5040,          1.0 / 362880,
        -1.0 / 39916800, 1.0 / 6227020800, -1.0 / 1307674368000, 1.0 / 355687428096000};
    static const double even[] = {1.0 / 24,        -1.0 / 720,         1.0 / 40320,         -1.0 / 3628800,
                                  1.0 / 479001600, -1.0 / 87178291200, 1.0 / 20922789888000};
    if (!(fabs(x) < 1e12)) {
        *sine = *cosine = NAN;
        return;
    }
    double quarters = rint(x * 0x1.45f306dc9c883p-1);
    double rest = fma(-quarters, 0x1.921fb54442d18p+0, x);
    rest = fma(-quarters, 0x1.1a62633145c07p-54, rest);
    rest = fma(-quarters, -0x1.f1976b7ed8fbcp-110, rest);

    double z = rest * rest;
    double s = rest + rest * z * SERIES(odd, z), c = 1 - (0.5 * z - z * z * SERIES(even, z));
    const double turned[] = {s, c, -s, -c, s};
    size_t quadrant = (size_t)(long long)quarters % 4;
    *sine = turned[quadrant];
    *cosine = turned[quadrant + 1];
}
