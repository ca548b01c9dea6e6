/* Elementary functions of vectors: Taylor series, cut where the precision ends. */
#ifndef WORKER_SIMD_ELEMENTARY_H
#define WORKER_SIMD_ELEMENTARY_H

#include "worker/simd/simd.h"

#define MANTISSA PICK(23, 52)
/* Adding this leaves a number's nearest integer in its low bits. */
#define ROUNDER ((real)PICK(0x1.8p23, DOUBLE_ROUNDER))
#define LN2 0.693147180559945309417

INLINE vec inverse_factorial(int n)
{
    static const double factorial[] = {1,
                                       1,
                                       2,
                                       6,
                                       24,
                                       120,
                                       720,
                                       5040,
                                       40320,
                                       362880,
                                       3628800,
                                       39916800,
                                       479001600,
                                       6227020800,
                                       87178291200,
                                       1307674368000,
                                       20922789888000,
                                       355687428096000.,
                                       6402373705728000.,
                                       121645100408832000.,
                                       2432902008176640000.};
    return splat((real)(1 / factorial[n]));
}

/* For |x| < 87. */
INLINE vec vexp(vec x)
{
    const double ln2_high = 0.693359375, ln2_low = -2.12194440054690582768e-4;
    vec shifted = vfma(x, splat(1 / LN2), splat(ROUNDER)), k = shifted - ROUNDER;
    vec r = vfma(k, splat(-ln2_low), vfma(k, splat(-ln2_high), x));
    vec p = inverse_factorial(PICK(6, 12));
    UNROLL for (int n = PICK(5, 11); n >= 0; n--) p = vfma(p, r, inverse_factorial(n));
    return (vec)((uvec)p + ((uvec)shifted << MANTISSA));
}

/* For positive, normal x. */
INLINE vec vlog(vec x)
{
    uvec k = (uvec)((ivec)((uvec)x - (uvec)splat(0.70710678118654752)) >> MANTISSA);
    vec m = (vec)((uvec)x - (k << MANTISSA)), s = (m - 1) / (m + 1), s2 = s * s;
    vec p = splat(2. / PICK(9, 21));
    UNROLL for (int n = PICK(7, 19); n > 0; n -= 2) p = vfma(p, s2, splat(2. / n));
    return vfma((vec)(k + (uvec)splat(ROUNDER)) - ROUNDER, splat(LN2), p * s);
}

/* For |x| <= pi/2. */
INLINE void vsincos(vec x, vec *sine, vec *cosine)
{
    vec y = -x * x, s = inverse_factorial(PICK(11, 19)), c = inverse_factorial(PICK(12, 20));
    UNROLL for (int n = PICK(10, 18); n > 0; n -= 2)
    {
        c = vfma(c, y, inverse_factorial(n));
        s = vfma(s, y, inverse_factorial(n - 1));
    }
    *sine = s * x;
    *cosine = vfma(c, y, splat(1));
}

INLINE vec vdot(const vec a[3], const vec b[3])
{
    return vfma(a[2], b[2], vfma(a[1], b[1], a[0] * b[0]));
}

#endif
