/* Exact conversion between numbers and decimal text. It gives what strtod and printf give, several times
 * faster: usual magnitudes need only 128-bit integers, and the rest is left to the C library. */
#ifndef MASTER_FORMATS_DECIMAL_H
#define MASTER_FORMATS_DECIMAL_H

#include <stddef.h>
#include <stdint.h>

/* The length of the number that the text starts with; 0 if there is none, or it is too large. An exponent
 * may be Fortran's, as in 1.0D-3. NaN, infinity and hexadecimal are not numbers. */
size_t scan_double(const char *text, double *out);
size_t scan_integer(const char *text, int64_t *out);
/* Whether the whole word is such a number. */
bool parse_double(const char *word, double *out);
bool parse_integer(const char *word, int64_t *out);

/* These need DECIMAL_ROOM bytes at `out`, and return the end of the text, where they put no NUL. */
enum { DECIMAL_ROOM = 48 };
char *print_integer(char *out, int64_t value);
/* As "%.*g", for 1 to 17 digits. */
char *print_rounded(char *out, double value, int digits);
/* The first of "%.15g", "%.16g" and "%.17g" that reads back as the same double. */
char *print_exact(char *out, double value);

#endif
