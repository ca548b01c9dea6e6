/* The vectors of the sphere engine. Their widths are fixed, since they follow the data: a point is four lanes
 * and a piece of a neighbour list is eight. */
#ifndef WORKER_SPHERES_LANES_H
#define WORKER_SPHERES_LANES_H

#include <math.h>
#include <stdint.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

/* Vectors wider than a register pass only between inlined functions, so their calling convention is moot. */
#pragma GCC diagnostic ignored "-Wpsabi"

#define INLINE static inline __attribute__((always_inline, unused))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define UNROLL _Pragma("GCC unroll 24")
#define PERMUTE __builtin_shufflevector
#define CONVERT __builtin_convertvector
/* Both give the second value if either is NaN. */
#define LESSER(a, b)                               \
    __extension__({                                \
        auto lesser_a = (a);                       \
        auto lesser_b = (b);                       \
        lesser_a < lesser_b ? lesser_a : lesser_b; \
    })
#define GREATER(a, b)                                  \
    __extension__({                                    \
        auto greater_a = (a);                          \
        auto greater_b = (b);                          \
        greater_a > greater_b ? greater_a : greater_b; \
    })

#define LANES_OF(type, count) __attribute__((vector_size((count) * sizeof(type)), aligned(4), may_alias))
typedef double f64x4 LANES_OF(double, 4);
typedef int64_t i64x4 LANES_OF(int64_t, 4);
typedef uint64_t u64x4 LANES_OF(uint64_t, 4);
typedef float f32x4 LANES_OF(float, 4);
typedef int32_t i32x4 LANES_OF(int32_t, 4);
typedef uint32_t u32x4 LANES_OF(uint32_t, 4);
typedef float f32x8 LANES_OF(float, 8);
typedef int32_t i32x8 LANES_OF(int32_t, 8);
typedef uint32_t u32x8 LANES_OF(uint32_t, 8);

#define EIGHT_PLACES ((i32x8){0, 1, 2, 3, 4, 5, 6, 7})
/* Adding it rounds a double below 2^51 to an integer, which is then the low bits of the sum. */
#define ROUNDER 0x1.8p52

/* For each set of lanes, their numbers in order. */
extern uint8_t lanes_in_set[256][8];

INLINE f32x8 all8(float a)
{
    return (f32x8){a, a, a, a, a, a, a, a};
}

INLINE bool any4(i64x4 mask)
{
#ifdef __AVX2__
    return _mm256_movemask_pd((__m256d)mask) != 0;
#else
    return (mask[0] | mask[1] | mask[2] | mask[3]) != 0;
#endif
}

INLINE unsigned lane_set(i32x8 mask)
{
#ifdef __AVX2__
    return (unsigned)_mm256_movemask_ps((__m256)mask);
#else
    unsigned set = 0;
    UNROLL
    for (int k = 0; k < 8; k++)
        set |= (unsigned)mask[k] & 1U << k;
    return set;
#endif
}

INLINE f32x8 sqrt8(f32x8 a)
{
#ifdef __AVX2__
    return _mm256_sqrt_ps(a);
#else
    UNROLL
    for (int k = 0; k < 8; k++)
        a[k] = sqrtf(a[k]);
    return a;
#endif
}

/* a b + c, rounded once or twice: for bounds, never for results. */
INLINE f32x8 mad8(f32x8 a, f32x8 b, f32x8 c)
{
#ifdef __AVX2__
    return _mm256_fmadd_ps(a, b, c);
#else
    return a * b + c;
#endif
}

INLINE i32x8 min8(i32x8 a, i32x8 b)
{
#ifdef __AVX2__
    return (i32x8)_mm256_min_epi32((__m256i)a, (__m256i)b);
#else
    return b ^ ((a ^ b) & (a < b));
#endif
}

INLINE i32x8 max8(i32x8 a, i32x8 b)
{
#ifdef __AVX2__
    return (i32x8)_mm256_max_epi32((__m256i)a, (__m256i)b);
#else
    return b ^ ((a ^ b) & (a > b));
#endif
}

/* The least lane, in every lane. */
INLINE i32x8 least8(i32x8 a)
{
    a = min8(a, PERMUTE(a, a, 4, 5, 6, 7, 0, 1, 2, 3));
    a = min8(a, PERMUTE(a, a, 2, 3, 0, 1, 6, 7, 4, 5));
    return min8(a, PERMUTE(a, a, 1, 0, 3, 2, 5, 4, 7, 6));
}

INLINE f32x8 join8(f32x4 low, f32x4 high)
{
#ifdef __AVX2__
    return _mm256_set_m128(high, low);
#else
    return PERMUTE(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
#endif
}

/* Writes the lanes that `keep` selects, then junk up to eight values. Returns how many were selected. */
INLINE int pack8(int32_t *out, i32x8 a, i32x8 keep)
{
#ifdef __AVX2__
    unsigned set = lane_set(keep);
    __m256i order = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)lanes_in_set[set]));
    *(i32x8 *)out = (i32x8)_mm256_permutevar8x32_epi32((__m256i)a, order);
    return __builtin_popcount(set);
#else
    int count = 0;
    UNROLL
    for (int k = 0; k < 8; k++) {
        out[count] = a[k];
        count -= keep[k];
    }
    return count;
#endif
}

INLINE f64x4 load4(const double *four)
{
    return *(const f64x4 *)four;
}

/* Three doubles that are followed by eight other bytes. */
INLINE f64x4 load3(const double *three)
{
    return (f64x4)(*(const i64x4 *)three & (i64x4){-1, -1, -1, 0});
}

INLINE double dot(f64x4 a, f64x4 b)
{
    f64x4 product = a * b;
    return product[0] + product[1] + product[2];
}

INLINE float rough_dot(f32x4 a, f32x4 b)
{
    f32x4 product = a * b;
    return product[0] + product[1] + product[2];
}

INLINE f64x4 nearest_integers(f64x4 a)
{
    return a + ROUNDER - ROUNDER;
}

#endif
