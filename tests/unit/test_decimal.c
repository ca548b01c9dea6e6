/* Decimal conversion against the C library's, which is exact. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "master/formats/decimal.h"
#include "tests/unit/suites.h"

/* Check records every assertion that passes, which is too slow for these loops. */
static void expect_text(char *start, char *end, const char *wanted, double value)
{
    *end = '\0';
    if (strcmp(start, wanted) != 0)
        ck_abort_msg("%a: printed %s, want %s", value, start, wanted);
}

static void expect_scan(const char *text)
{
    double ours = NAN;
    double theirs = strtod(text, NULL);
    if (parse_double(text, &ours) != (isfinite(theirs) != 0) ||
        (isfinite(theirs) && (ours != theirs || signbit(ours) != signbit(theirs))))
        ck_abort_msg("%s: read %a, want %a", text, ours, theirs);
}

static void expect_as_libc(double value, int digits)
{
    char ours[DECIMAL_ROOM];
    char theirs[DECIMAL_ROOM];
    (void)snprintf(theirs, sizeof theirs, "%.*g", digits, value);
    expect_text(ours, print_rounded(ours, value, digits), theirs, value);
    expect_scan(theirs);

    int precision = 15;
    do
        (void)snprintf(theirs, sizeof theirs, "%.*g", precision++, value);
    while (precision <= 17 && strtod(theirs, NULL) != value);
    expect_text(ours, print_exact(ours, value), theirs, value);
    expect_scan(theirs);
}

static uint64_t draw(unsigned short seed[3])
{
    return (uint64_t)(uint32_t)jrand48(seed) << 32 | (uint32_t)jrand48(seed);
}

START_TEST(random_doubles_convert_as_in_libc)
{
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < 60000; i++) {
        /* Short mantissas give the ties. */
        double mantissa = (double)(draw(seed) >> (11 + (i % 2 == 0 ? 0 : draw(seed) % 53)));
        int exponent = i % 16 == 0 ? (int)(draw(seed) % 2040) - 1074 : (int)(draw(seed) % 200) - 180;
        expect_as_libc(ldexp(i % 3 == 0 ? -mantissa : mantissa, exponent), (int)(draw(seed) % 17) + 1);
    }
}
END_TEST

START_TEST(powers_and_their_neighbours_convert_as_in_libc)
{
    for (int power = -130; power <= 70; power++) {
        double ten = pow(10, floor(power / 3.0));
        const double values[] = {ldexp(1, power), ten, 9.5 * ten, 0.0, -0.0};
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            for (int digits = 1; digits <= 17; digits += 4) {
                expect_as_libc(values[i], digits);
                expect_as_libc(nextafter(values[i], 0), digits);
                expect_as_libc(nextafter(values[i], INFINITY), digits);
            }
        }
    }
}
END_TEST

/* A product of doubles takes these for ties, though most lie a little to one side. */
START_TEST(decimal_halves_round_as_in_libc)
{
    unsigned short seed[3] = {7, 8, 9};
    for (int i = 0; i < 20000; i++) {
        char text[40];
        uint64_t kept = 1 + draw(seed) % (uint64_t)pow(10, 1 + i % 14);
        int digits = snprintf(text, sizeof text, "%" PRIu64, kept);
        (void)snprintf(text + digits, sizeof text - (size_t)digits, "5e-%d", (int)(draw(seed) % 25));
        expect_as_libc(strtod(text, NULL), digits);
    }
}
END_TEST

START_TEST(random_digits_read_as_in_libc)
{
    unsigned short seed[3] = {4, 5, 6};
    for (int i = 0; i < 60000; i++) {
        char text[80];
        /* Every other one lies on or beside the midpoint of two doubles. */
        uint64_t midpoint = (draw(seed) >> 10 | 1ULL << 53 | 1) << draw(seed) % 11;
        if (i % 2 == 0)
            (void)snprintf(text, sizeof text, "%" PRIu64, midpoint + draw(seed) % 3 - 1);
        else
            (void)snprintf(text, sizeof text, "%" PRIu64 ".%0*" PRIu64 "e%d", draw(seed) % 1000, i % 24,
                           draw(seed) >> draw(seed) % 64, (int)(draw(seed) % 40) - 25);
        expect_scan(text);
    }
}
END_TEST

START_TEST(integers_print_and_read_back)
{
    for (int64_t size = 1; size < INT64_MAX / 10; size *= 10) {
        const int64_t values[] = {size - 1, size, -size, 7 * size + 3, INT64_MAX, -INT64_MAX};
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            char ours[DECIMAL_ROOM];
            char theirs[DECIMAL_ROOM];
            (void)snprintf(theirs, sizeof theirs, "%" PRId64, values[i]);
            expect_text(ours, print_integer(ours, values[i]), theirs, (double)values[i]);
            int64_t back = 0;
            ck_assert(parse_integer(ours, &back) && back == values[i]);
        }
    }
}
END_TEST

static const struct {
    const char *text;
    double value; /* NaN if it is no number */
} spellings[] = {
    {"+1.5", 1.5},
    {".5", 0.5},
    {"5.", 5},
    {"1.0D-3", 1e-3},
    {"2d2", 200},
    {"1E+02", 100},
    {"1e-999", 0},
    {"00000009966217342048043255", 9966217342048043255.0},
    {"000000000000000000000012.5", 12.5},
    {"", NAN},
    {".", NAN},
    {"-", NAN},
    {"1e", NAN},
    {"1e+", NAN},
    {"1,5", NAN},
    {"1.5.2", NAN},
    {"nan", NAN},
    {"inf", NAN},
    {"1e999", NAN},
    {"0x10", NAN},
    {"--1", NAN},
    {" 1", NAN},
    {"1.0-2.0", NAN},
};

START_TEST(only_decimal_numbers_are_read)
{
    double value = NAN;
    bool is_number = parse_double(spellings[_i].text, &value);
    ck_assert_msg(isnan(spellings[_i].value) ? !is_number : is_number && value == spellings[_i].value, "'%s'",
                  spellings[_i].text);
}
END_TEST

START_TEST(integers_do_not_wrap)
{
    int64_t value = 0;
    ck_assert(!parse_integer("9223372036854775808", &value));
    ck_assert(!parse_integer("18446744073709551617", &value));
    ck_assert(!parse_integer("1.0", &value));
    ck_assert(parse_integer("0000000000000000000000042", &value) && value == 42);
}
END_TEST

SUITE(decimal)
{
    tcase_add_test(tests, random_doubles_convert_as_in_libc);
    tcase_add_test(tests, powers_and_their_neighbours_convert_as_in_libc);
    tcase_add_test(tests, decimal_halves_round_as_in_libc);
    tcase_add_test(tests, random_digits_read_as_in_libc);
    tcase_add_test(tests, integers_print_and_read_back);
    tcase_add_loop_test(tests, only_decimal_numbers_are_read, 0, COUNT_OF(spellings));
    tcase_add_test(tests, integers_do_not_wrap);
}
