/* Elementary functions made of IEEE operations alone. C libraries differ in the last bit, so nothing that
 * feeds a result may call theirs. sqrt, fma, rint, floor, fabs, ldexp and frexp are exact, and so allowed. */
#ifndef COMMON_MATHS_H
#define COMMON_MATHS_H

#define PI 3.14159265358979323846

double maths_exp(double x);
double maths_log(double x);
/* For x >= 0. */
double maths_pow(double x, double y);
double maths_cbrt(double x);
/* For |x| < 1e12; NaN beyond. */
void maths_sincos(double x, double *sine, double *cosine);

static inline double dot3(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

#endif
