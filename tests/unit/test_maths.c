/* The references are the C library's long double functions, and Random123's published answer. */
#include <math.h>

#include "common/maths.h"
#include "common/random.h"
#include "tests/unit/suites.h"
#include "worker/ensembles/noise.h"

enum { TRIALS = 50000 };

static void check_close(const char *name, double x, double got, long double want)
{
    double last_place = nextafter(fabs((double)want), INFINITY) - fabs((double)want);
    if (!(fabsl(got - want) < 2 * last_place))
        ck_abort_msg("%s(%a): got %a, want %La", name, x, got, want);
}

START_TEST(functions_are_within_two_units_in_the_last_place)
{
    struct random_stream stream = random_stream(1, RANDOM_SAMPLE, 0, 0);
    for (int i = 0; i < TRIALS; i++) {
        double x = ldexp(2 * random_uniform(&stream) - 1, i % 20 - 10), sine, cosine;
        double positive = i % 2 ? (double)expl(x) : fabs(x);
        double power = (2 * random_uniform(&stream) - 1) * 600 / (double)logl(positive);
        maths_sincos(x * 1000, &sine, &cosine);
        check_close("exp", x, maths_exp(x), expl(x));
        check_close("log", positive, maths_log(positive), logl(positive));
        check_close("pow", positive, maths_pow(positive, power), powl(positive, power));
        check_close("cbrt", x, maths_cbrt(x), cbrtl(x));
        check_close("sin", x * 1000, sine, sinl(x * 1000));
        check_close("cos", x * 1000, cosine, cosl(x * 1000));
    }
}
END_TEST

START_TEST(functions_have_their_limits)
{
    ck_assert(maths_exp(0) == 1 && maths_exp(-1e9) == 0 && isinf(maths_exp(710)) && isnan(maths_exp(NAN)));
    ck_assert(maths_log(1) == 0 && maths_log(0) == -INFINITY && isnan(maths_log(-1)));
    ck_assert(maths_pow(0, 2) == 0 && maths_pow(0, 0) == 1 && maths_pow(3, 2) == 9 &&
              isinf(maths_pow(0, -1)));
    ck_assert(maths_pow(2, 1e300) == INFINITY && maths_pow(2, -1e300) == 0);
    for (int i = -300; i <= 300; i++)
        ck_assert(maths_cbrt(i * i * i) == i);
}
END_TEST

START_TEST(bits_are_philox)
{
    struct random_stream stream = random_stream(0, RANDOM_VELOCITY, 0, 0);
    ck_assert_uint_eq(random_bits(&stream), 0xe169c58d6627e8d5);
}
END_TEST

START_TEST(normals_have_gaussian_moments)
{
    double mean = 0, square = 0, fourth = 0, product = 0;
    for (int atom = 1; atom <= TRIALS; atom++) {
        double value[3];
        struct random_stream stream = random_stream(7, RANDOM_VELOCITY, atom, 0);
        random_normals(&stream, value, 3);
        for (int i = 0; i < 3; i++) {
            mean += value[i];
            square += value[i] * value[i];
            fourth += pow(value[i], 4);
            product += value[i] * value[(i + 1) % 3];
        }
    }
    double count = 3 * TRIALS, four_errors = 4 / sqrt(count);
    ck_assert_double_eq_tol(mean / count, 0, four_errors);
    ck_assert_double_eq_tol(product / count, 0, four_errors);
    ck_assert_double_eq_tol(square / count, 1, four_errors * sqrt(2));
    ck_assert_double_eq_tol(fourth / count, 3, four_errors * sqrt(96));
}
END_TEST

START_TEST(chi_squared_has_its_mean_and_variance)
{
    static const double counts[] = {1, 2, 3, 20, 3e6};
    double count = counts[_i], mean = 0, variance = 0;
    struct random_stream stream = random_stream(3, RANDOM_THERMOSTAT, 0, _i);
    for (int i = 0; i < TRIALS; i++) {
        double deviation = random_chi_squared(&stream, count) - count;
        mean += deviation / TRIALS;
        variance += deviation * deviation / TRIALS;
    }
    ck_assert_double_eq_tol(mean, 0, 4 * sqrt(2 * count / TRIALS));
    ck_assert_double_eq_tol(variance / (2 * count), 1, 4 * sqrt((2 + 12 / count) / TRIALS));
}
END_TEST

START_TEST(noise_is_box_muller_of_philox_on_every_simd_level)
{
    for (int64_t step = 0; step < 200; step++) {
        struct random_stream stream = random_stream(0x123456789, RANDOM_LANGEVIN, 0, step << 30);
        struct noise_batch batch, scalar;
        for (int i = 0; i < NOISE_BATCH; i++)
            batch.id[i] = scalar.id[i] = 1 + i * 1000003;
        noise_for(SIMD_SCALAR)(stream, &scalar);
        for (enum simd_level level = SIMD_SCALAR; level <= simd_widest(); level++) {
            noise_for(level)(stream, &batch);
            ck_assert_mem_eq(&batch, &scalar, sizeof batch);
        }
        for (int i = 0; i < NOISE_BATCH; i++) {
            struct random_stream own = stream;
            own.atom = (uint32_t)batch.id[i];
            uint64_t bits = random_bits(&own);
            double radius = sqrt(-2 * log(((uint32_t)bits | 2) * 0x1p-32));
            double angle = (int32_t)(bits >> 32) * PI * 0x1p-32, side = bits >> 32 & 1 ? -1 : 1;
            if (!(hypot(batch.normal[0][i] - side * radius * cos(angle),
                        batch.normal[1][i] - radius * sin(angle)) < 2e-5))
                ck_abort_msg("atom %d at step %d", i, (int)step);
        }
    }
}
END_TEST

START_TEST(noise_has_independent_gaussian_parts)
{
    enum { BATCHES = 4000, COUNT = BATCHES * NOISE_BATCH };
    double square[3] = {0}, fourth[3] = {0}, product[3] = {0}, product_of_squares[3] = {0};
    struct noise_batch batch;
    for (int i = 0; i < NOISE_BATCH; i++)
        batch.id[i] = i + 1;
    for (int step = 0; step < BATCHES; step++) {
        noise_for(simd_widest())(random_stream(1, RANDOM_LANGEVIN, 0, step), &batch);
        for (int k = 0; k < 3 * NOISE_BATCH; k++) {
            double x = batch.normal[k % 3][k / 3], y = batch.normal[(k + 1) % 3][k / 3];
            square[k % 3] += x * x / COUNT;
            fourth[k % 3] += x * x * x * x / COUNT;
            product[k % 3] += x * y / COUNT;
            product_of_squares[k % 3] += x * x * y * y / COUNT;
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        ck_assert_double_eq_tol(square[axis], 1, 4 * sqrt(2.0 / COUNT));
        ck_assert_double_eq_tol(fourth[axis], 3, 4 * sqrt(96.0 / COUNT));
        ck_assert_double_eq_tol(product[axis], 0, 4 * sqrt(1.0 / COUNT));
        ck_assert_double_eq_tol(product_of_squares[axis], 1, 4 * sqrt(8.0 / COUNT));
    }
}
END_TEST

SUITE(maths)
{
    tcase_add_loop_test(tests, chi_squared_has_its_mean_and_variance, 0, 5);
    tcase_add_test(tests, noise_is_box_muller_of_philox_on_every_simd_level);
    tcase_add_test(tests, noise_has_independent_gaussian_parts);
    tcase_add_test(tests, functions_are_within_two_units_in_the_last_place);
    tcase_add_test(tests, functions_have_their_limits);
    tcase_add_test(tests, bits_are_philox);
    tcase_add_test(tests, normals_have_gaussian_moments);
}
