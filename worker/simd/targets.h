/* Kernels are compiled once for each SIMD level and precision (build.am). These macros name the copies. */
#ifndef WORKER_SIMD_TARGETS_H
#define WORKER_SIMD_TARGETS_H

#include "common/simd_level.h"

#define SIMD_JOIN_(name, target, precision) name##_##target##precision
#define SIMD_JOIN(name, target, precision) SIMD_JOIN_(name, target, precision)

/* The symbol of this copy: search_avx2 in a file of simd_sources, and lj_avx2 or lj_avx2_double in one of
 * kernel_sources. */
#define SIMD(name) SIMD_JOIN(name, SIMD_TARGET, )
#ifdef DOUBLE
#define KERNEL(name) SIMD_JOIN(name, SIMD_TARGET, _double)
#else
#define KERNEL(name) SIMD(name)
#endif

/* clang-format off */
#ifdef __x86_64__
#define EACH_TARGET(f, name) f(name, scalar), f(name, avx2), f(name, avx512)
#else
#define EACH_TARGET(f, name) f(name, scalar)
#endif
#define ONE_NAME(name, target) name##_##target
#define BOTH_NAMES(name, target) name##_##target, name##_##target##_double
#define BOTH_ADDRESSES(name, target) {&name##_##target, &name##_##target##_double}

/* SIMD_DECLARE(const struct kind, search); declares every copy of an object, and SIMD_COPIES(search)
 * initialises an array of pointers to them, indexed [enum simd_level]. A kernel's array also has
 * [enum precision]. */
#define SIMD_DECLARE(type, name) extern type EACH_TARGET(ONE_NAME, name)
#define SIMD_COPIES(name) {EACH_TARGET(&ONE_NAME, name)}
#define KERNEL_DECLARE(type, name) extern type EACH_TARGET(BOTH_NAMES, name)
#define KERNEL_COPIES(name) {EACH_TARGET(BOTH_ADDRESSES, name)}
/* clang-format on */

#endif
