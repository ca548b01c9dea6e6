#include "common/simd_level.h"

#include <strings.h>

static const char *const NAMES[SIMD_COUNT] = {"scalar", "avx2", "avx512"};

/* Asks for all that worker/simd/build.am lets the compiler use. */
enum simd_level simd_widest(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
        return SIMD_SCALAR;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl") || !__builtin_cpu_supports("avx512bw"))
        return SIMD_AVX2;
    return SIMD_AVX512;
#else
    return SIMD_SCALAR;
#endif
}

const char *simd_name(enum simd_level level)
{
    return NAMES[level];
}

bool simd_from_name(const char *name, enum simd_level *out)
{
    for (enum simd_level level = 0; level < SIMD_COUNT; level++)
        if (strcasecmp(name, NAMES[level]) == 0) {
            *out = level;
            return true;
        }
    return false;
}
