/* Kernels are compiled once for each SIMD level and precision (build.am). These macros name the copies. */
#ifndef WORKER_SIMD_TARGETS_H
#define WORKER_SIMD_TARGETS_H

#include "common/simd_level.h"

#define SIMD_JOIN_(name, target, precision) name##_##target##precision
#define SIMD_JOIN(name, target, precision) SIMD_JOIN_(name, target, precision)

/* The symbol of this copy, in a file of kernel_sources: lj_avx2 or lj_avx2_double. A file of simd_sources
 * has only the first kind. */
#ifdef DOUBLE
#define KERNEL(name) SIMD_JOIN(name, SIMD_TARGET, _double)
#else
#define KERNEL(name) SIMD_JOIN(name, SIMD_TARGET, )
#endif

/* KERNEL_DECLARE(const struct kind, lj); declares every copy of an object, and KERNEL_COPIES(lj) initialises
 * an array of pointers to them, indexed [enum simd_level][enum precision]. */
/* clang-format off */
#ifdef __x86_64__
#define KERNEL_DECLARE(type, name) \
    extern type name##_scalar, name##_scalar_double, name##_avx2, name##_avx2_double, name##_avx512, \
        name##_avx512_double
#define KERNEL_COPIES(name) \
    {{&name##_scalar, &name##_scalar_double}, {&name##_avx2, &name##_avx2_double}, \
     {&name##_avx512, &name##_avx512_double}}
#else
#define KERNEL_DECLARE(type, name) extern type name##_scalar, name##_scalar_double
#define KERNEL_COPIES(name) {{&name##_scalar, &name##_scalar_double}}
#endif
/* clang-format on */

#endif
