/* The force engine against itself, on other layouts and SIMD levels. */
#ifndef TESTS_SUPPORT_SAME_BITS_H
#define TESTS_SUPPORT_SAME_BITS_H

#include "common/simd_level.h"
#include "master/input/input.h"

/* Each level, on its number of `tasks`, has to give the bits of one task at the widest. */
void assert_same_bits(const char *name, const struct input *input, int64_t steps,
                      const int tasks[SIMD_COUNT]);

#endif
