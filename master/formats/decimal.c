#include "master/formats/decimal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

typedef unsigned __int128 uint128;

enum {
    WORD_DIGITS = 19, /* that always fit 64 bits */
    MOST_FIVES = 27,  /* whose product does */
    FRACTION_BITS = 52,
    EXPONENT_BIAS = 1023,
    ROUND_TRIP_DIGITS = 17,
    SAFE_DIGITS = 15,
};

#define FOUR_POWERS(first) (first), (first) * 5, (first) * 25, (first) * 125
static const uint64_t five_to[MOST_FIVES + 1] = {
    FOUR_POWERS(1ULL),
    FOUR_POWERS(625ULL),
    FOUR_POWERS(390625ULL),
    FOUR_POWERS(244140625ULL),
    FOUR_POWERS(152587890625ULL),
    FOUR_POWERS(95367431640625ULL),
    FOUR_POWERS(59604644775390625ULL),
};

static uint64_t ten_to(int power)
{
    return five_to[power] << power;
}

static double two_to(int power)
{
    uint64_t bits = (uint64_t)(power + EXPONENT_BIAS) << FRACTION_BITS;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Appends digits to `value`, which wraps past WORD_DIGITS of them. */
static const char *take_digits(const char *at, uint64_t *value)
{
    uint64_t sum = *value;
    for (; is_digit(*at); at++)
        sum = sum * 10 + (uint64_t)(*at - '0');
    *value = sum;
    return at;
}

static const char *skip_sign(const char *at)
{
    return at + (*at == '-' || *at == '+');
}

static ptrdiff_t significant_digits(const char *at, const char *end)
{
    at += strspn(at, "0.");
    return end - at - (at < end && memchr(at, '.', (size_t)(end - at)) != NULL);
}

size_t scan_integer(const char *text, int64_t *out)
{
    const char *first = skip_sign(text);
    uint64_t value = 0;
    const char *end = take_digits(first, &value);
    if (end == first || value > INT64_MAX ||
        (end - first > WORD_DIGITS && significant_digits(first, end) > WORD_DIGITS))
        return 0;
    *out = *text == '-' ? -(int64_t)value : (int64_t)value;
    return (size_t)(end - text);
}

/* digits / 10^places. Half the quotient has 62 or 63 bits, and its last says whether anything was left over,
 * so the one conversion rounds it as it would the true value. */
static double divide_by_ten_to(uint64_t digits, int places)
{
    uint64_t divisor = five_to[places];
    if ((digits | divisor) >> (FRACTION_BITS + 1) == 0) /* both are doubles, so one division is enough */
        return (double)(int64_t)digits / (double)(int64_t)divisor * two_to(-places);
    int shift = 63 + __builtin_clzll(digits) - __builtin_clzll(divisor);
    uint128 dividend = (uint128)digits << shift;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    uint64_t half = quotient >> 1 | (quotient & 1) | (quotient * divisor != (uint64_t)dividend);
    return (double)(int64_t)half * two_to(1 - shift - places);
}

static double convert_with_libc(const char *text, const char *end)
{
    char *copy = text_new("%.*s", (int)(end - text), text);
    char *fortran = strpbrk(copy, "dD");
    if (fortran != NULL)
        *fortran = 'e';
    double value = strtod(copy, NULL);
    free(copy);
    return value;
}

size_t scan_double(const char *text, double *out)
{
    const char *first = skip_sign(text);
    uint64_t digits = 0;
    const char *point = take_digits(first, &digits);
    const char *end = *point == '.' ? take_digits(point + 1, &digits) : point;
    int64_t places = end > point ? end - point - 1 : 0;
    int64_t count = point - first + places;
    if (count == 0)
        return 0;
    bool fits = count <= WORD_DIGITS || significant_digits(first, end) <= WORD_DIGITS;

    int64_t exponent = 0;
    if (*end == 'e' || *end == 'E' || *end == 'd' || *end == 'D') {
        size_t length = scan_integer(end + 1, &exponent);
        end += length > 0 ? length + 1 : 0;
    }
    double value = 0;
    if (!fits || exponent > places || exponent < places - MOST_FIVES)
        value = convert_with_libc(first, end);
    else if (digits != 0)
        value = divide_by_ten_to(digits, (int)(places - exponent));
    if (!isfinite(value))
        return 0;
    *out = *text == '-' ? -value : value;
    return (size_t)(end - text);
}

bool parse_double(const char *word, double *out)
{
    size_t length = scan_double(word, out);
    return length > 0 && word[length] == '\0';
}

bool parse_integer(const char *word, int64_t *out)
{
    size_t length = scan_integer(word, out);
    return length > 0 && word[length] == '\0';
}

/* The digits of each value below 10^4, one to a byte, the first lowest. */
static uint32_t four_digits[10000];

__attribute__((constructor)) static void tabulate_digits(void)
{
    for (uint32_t value = 1; value < COUNT_OF(four_digits); value++)
        four_digits[value] = four_digits[value / 10] >> 8 | value % 10 << 24;
}

/* The same for a value below 10^8. */
static inline uint64_t spread_digits(uint32_t value)
{
    return four_digits[value / 10000] | (uint64_t)four_digits[value % 10000] << 32;
}

static const uint64_t ASCII_ZEROS = 0x3030303030303030;
static const uint32_t EIGHT_DIGITS = 100000000;

char *print_integer(char *out, int64_t value)
{
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    if (size >= EIGHT_DIGITS)
        return out + snprintf(out, DECIMAL_ROOM, "%lld", (long long)value);
    *out = '-';
    out += value < 0;
    uint64_t digits = spread_digits((uint32_t)size);
    int leading_zeros = __builtin_ctzll(digits | 1ULL << 56) / 8;
    digits = (digits | ASCII_ZEROS) >> 8 * leading_zeros;
    memcpy(out, &digits, sizeof digits);
    return out + 8 - leading_zeros;
}

/* A magnitude times the power of ten that puts 17 digits before its point: mantissa x fives / 2^shift.
 */
struct scaled {
    uint64_t mantissa;
    int shift;
    uint128 fives;
    int exponent;    /* of the first digit */
    uint64_t halves; /* twice the magnitude, rounded down */
    bool is_whole;   /* nothing was rounded away */
};

/* mantissa x fives / 2^shift, rounded down. */
static uint64_t multiply(uint64_t mantissa, uint128 fives, int shift)
{
    if (shift < 64)
        return (uint64_t)(mantissa * fives >> shift);
    uint128 low = (uint128)mantissa * (uint64_t)fives;
    return (uint64_t)(((uint128)mantissa * (uint64_t)(fives >> 64) + (low >> 64)) >> (shift - 64));
}

static inline uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* That of the first digit, or rarely one more. A double's bits, read as a fixed-point number, are less than
 * 0.087 below its binary logarithm. */
static inline int guess_exponent(double value)
{
    const int64_t one = 1 << 20, margin = 91226, log10_of_2 = 1292913986; /* the last is over 2^32 */
    int64_t logarithm = (int64_t)(bits_of(value) << 1 >> 33) - EXPONENT_BIAS * one + margin;
    return (int)(logarithm * log10_of_2 >> 52);
}

/* False outside about 1e-37 to 1e14. */
static inline bool scale(double value, struct scaled *out)
{
    uint64_t bits = bits_of(value);
    int binary = (int)(bits >> FRACTION_BITS & 0x7FF) - EXPONENT_BIAS;
    if (binary < -120 || binary > 46)
        return false;
    uint64_t hidden_bit = 1ULL << FRACTION_BITS;
    out->mantissa = (bits & (hidden_bit - 1)) | hidden_bit;
    for (out->exponent = guess_exponent(value);; out->exponent--) {
        int tens = ROUND_TRIP_DIGITS - 1 - out->exponent;
        out->fives =
            tens <= MOST_FIVES ? five_to[tens] : (uint128)five_to[MOST_FIVES] * five_to[tens - MOST_FIVES];
        out->shift = FRACTION_BITS - binary - tens;
        out->halves = multiply(out->mantissa, out->fives, out->shift - 1);
        if (out->halves >= 2 * ten_to(ROUND_TRIP_DIGITS - 1))
            break;
    }
    out->is_whole = __builtin_ctzll(out->mantissa) >= out->shift - 1;
    return true;
}

/* To the nearest multiple of `unit`, or the even one of two. */
static inline uint64_t round_to(const struct scaled *number, uint64_t unit)
{
    uint64_t raised = number->halves + unit;
    uint64_t count = raised / (2 * unit);
    if (number->is_whole && count * 2 * unit == raised)
        count &= ~1ULL;
    return count * unit;
}

/* Of the sixteen in two words. With no branch, since it could not be predicted. */
static inline int digits_to_last_nonzero(uint64_t first, uint64_t second)
{
    uint64_t in_second = -(uint64_t)(second != 0), word = second | (first & ~in_second);
    return (int)(in_second & 8) + (70 - __builtin_clzll(word << 1 | 1)) / 8;
}

/* Writes 17 digits, or 10^17, as %g does at the given precision. */
static inline char *lay_out(char *out, bool negative, uint64_t digits, int exponent, int precision)
{
    if (digits == ten_to(ROUND_TRIP_DIGITS)) {
        digits /= 10;
        exponent++;
    }
    uint32_t first_nine = (uint32_t)(digits / EIGHT_DIGITS);
    uint64_t middle = spread_digits(first_nine % EIGHT_DIGITS);
    uint64_t last = spread_digits((uint32_t)(digits % EIGHT_DIGITS));
    int count = 1 + digits_to_last_nonzero(middle, last);
    char first = (char)('0' + first_nine / EIGHT_DIGITS);
    uint128 others = (uint128)(last | ASCII_ZEROS) << 64 | middle | ASCII_ZEROS;

    *out = '-';
    out += negative;
    bool scientific = exponent < -4 || exponent >= precision;
    if (exponent < 0 && !scientific) {
        memcpy(out, "0.000", sizeof "0.000");
        out += 1 - exponent;
        *out = first;
        memcpy(out + 1, &others, sizeof others);
        return out + count;
    }
    int whole = scientific ? 1 : exponent + 1;
    *out = first;
    memcpy(out + 1, &others, sizeof others);
    out[whole] = '.';
    others >>= 8 * (whole - 1);
    memcpy(out + whole + 1, &others, sizeof others);
    out += count > whole ? count + 1 : whole;
    if (scientific) {
        *out++ = 'e';
        *out++ = exponent < 0 ? '-' : '+';
        *out++ = (char)('0' + abs(exponent) / 10);
        *out++ = (char)('0' + abs(exponent) % 10);
    }
    return out;
}

static char *print_zero(char *out, double value)
{
    *out = '-';
    out += signbit(value) != 0;
    *out = '0';
    return out + 1;
}

/* By one product of doubles. Its rounding may bring it onto a half or a power of ten, but not past one. So
 * this is exact, or else false. */
static inline bool round_quickly(double value, int exponent, int digits, uint64_t *out)
{
    enum { MOST_EXACT_TENS = 22 };
    int tens = digits - 1 - exponent;
    if (digits > SAFE_DIGITS || tens < 0 || tens > MOST_EXACT_TENS)
        return false;
    double product = fabs(value) * ((double)(int64_t)five_to[tens] * two_to(tens));
    double nearest = product + 0x1p52 - 0x1p52;
    *out = (uint64_t)(int64_t)nearest * ten_to(ROUND_TRIP_DIGITS - digits);
    return product > (double)(int64_t)ten_to(digits - 1) && fabs(product - nearest) != 0.5;
}

char *print_rounded(char *out, double value, int digits)
{
    uint64_t rounded = 0;
    int exponent = guess_exponent(value);
    if (round_quickly(value, exponent, digits, &rounded))
        return lay_out(out, value < 0, rounded, exponent, digits);
    struct scaled number;
    if (!scale(value, &number))
        return value == 0 ? print_zero(out, value) : out + snprintf(out, DECIMAL_ROOM, "%.*g", digits, value);
    return lay_out(out, value < 0, round_to(&number, ten_to(ROUND_TRIP_DIGITS - digits)), number.exponent,
                   digits);
}

static char *print_exact_with_libc(char *out, double value)
{
    for (int digits = SAFE_DIGITS;; digits++) {
        int length = snprintf(out, DECIMAL_ROOM, "%.*g", digits, value);
        if (digits == ROUND_TRIP_DIGITS || strtod(out, NULL) == value)
            return out + length;
    }
}

char *print_exact(char *out, double value)
{
    struct scaled number;
    if (!scale(value, &number))
        return value == 0 ? print_zero(out, value) : print_exact_with_libc(out, value);
    /* What lies between the midpoints to the next doubles reads back. In this range no midpoint is a whole
     * number, and below a power of two the spacing halves. */
    uint64_t gap_below = number.mantissa == 1ULL << FRACTION_BITS ? 1 : 2;
    uint64_t below = multiply(4 * number.mantissa - gap_below, number.fives, number.shift + 2);
    uint64_t above = multiply(4 * number.mantissa + 2, number.fives, number.shift + 2);
    uint64_t digits = round_to(&number, 1);
    uint64_t sixteen = round_to(&number, 10);
    uint64_t fifteen = round_to(&number, 100);
    digits = sixteen - below - 1 < above - below ? sixteen : digits;
    digits = fifteen - below - 1 < above - below ? fifteen : digits;
    return lay_out(out, value < 0, digits, number.exponent, ROUND_TRIP_DIGITS);
}
