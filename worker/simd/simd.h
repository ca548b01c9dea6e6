/* Vectors for the kernels, and all that differs between instruction sets. Every operation here is exact or
 * rounded as IEEE 754 says, so each lane has the same bits on every target.
 *
 * A vector is QUADS quads of four lanes. `real` is float and `fix` is 32 bits wide; with DOUBLE, both are 64.
 */
#ifndef WORKER_SIMD_SIMD_H
#define WORKER_SIMD_SIMD_H

#include <stdint.h>

#include "worker/simd/targets.h"

#define INLINE static inline __attribute__((always_inline, unused))
#define ALIGNED __attribute__((aligned(64)))
#define UNROLL _Pragma("GCC unroll 16")
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#ifdef DOUBLE
typedef double real;
typedef int64_t fix;
typedef uint64_t ufix;
#define PICK(mixed, full) (full)
#else
typedef float real;
typedef int32_t fix;
typedef uint32_t ufix;
#define PICK(mixed, full) (mixed)
#endif

/* X86_BITS is the width of the register that holds a whole vector, or 0. */
#if defined __AVX512F__
#define LANES PICK(16, 8)
#define X86_BITS 512
#define X86_INTEGERS __m512i
#define X86_NAME(op, type) _mm512_##op##_##type
#elif defined __AVX2__
#define LANES PICK(8, 4)
#define X86_BITS 256
#define X86_INTEGERS __m256i
#define X86_NAME(op, type) _mm256_##op##_##type
#elif defined __x86_64__ && !defined DOUBLE
#define LANES 4
#define X86_BITS 128
#define X86_NAME(op, type) _mm_##op##_##type
#else
#define LANES 4
#define X86_BITS 0
#endif
#define QUADS (LANES / 4)
#define ALL_LANES ((1U << LANES) - 1)

#if defined __AVX2__
#include <immintrin.h>
#elif defined __x86_64__
#include <emmintrin.h>
#elif defined __aarch64__ && !defined DOUBLE
#include <arm_neon.h>
#define NEON
#endif

#ifdef DOUBLE
#define X86(op) X86_NAME(op, pd)
#else
#define X86(op) X86_NAME(op, ps)
#endif

/* All of these may be read from and written to any array of their elements. */
#define VECTOR(type, lanes) __attribute__((vector_size((lanes) * sizeof(type)), aligned(4), may_alias))
typedef real vec VECTOR(real, LANES);
typedef fix ivec VECTOR(fix, LANES);
typedef ufix uvec VECTOR(fix, LANES); /* unsigned wherever a value may wrap */
typedef int32_t index_vec VECTOR(int32_t, LANES);
typedef ufix quad VECTOR(fix, 4);
typedef fix signed_quad VECTOR(fix, 4);
typedef real real_quad VECTOR(real, 4);
typedef int32_t index_quad VECTOR(int32_t, 4);
typedef float float_quad VECTOR(float, 4);
typedef double double_quad VECTOR(double, 4);
typedef int64_t long_quad VECTOR(int64_t, 4);

/* ---- Lanes ---- */

#define QUAD_AT(base, a, b, c, d) (base) + (a), (base) + (b), (base) + (c), (base) + (d)
#if LANES == 4
#define EACH_QUAD(...) QUAD_AT(0, __VA_ARGS__)
#elif LANES == 8
#define EACH_QUAD(...) QUAD_AT(0, __VA_ARGS__), QUAD_AT(4, __VA_ARGS__)
#else
#define EACH_QUAD(...) \
    QUAD_AT(0, __VA_ARGS__), QUAD_AT(4, __VA_ARGS__), QUAD_AT(8, __VA_ARGS__), QUAD_AT(12, __VA_ARGS__)
#endif
/* The same shuffle in every quad: 0 to 3 name lanes of x, and LANES to LANES + 3 lanes of y. */
#define SHUFFLE(x, y, ...) __builtin_shufflevector(x, y, EACH_QUAD(__VA_ARGS__))
#define LANE_NUMBERS ((ivec){EACH_QUAD(0, 1, 2, 3)})

INLINE vec splat(real x)
{
    return x - (vec){0};
}

INLINE uvec in_every_quad(quad q)
{
#if LANES == 4
    return q;
#elif X86_BITS == 256
    return (uvec)_mm256_broadcastsi128_si256((__m128i)q);
#elif LANES == 8
    return (uvec)_mm512_broadcast_i64x4((__m256i)q);
#else
    return (uvec)_mm512_broadcast_i32x4((__m128i)q);
#endif
}

/* Lane by lane, modulo the width of `fix`. */
INLINE quad sum_of_quads(uvec v)
{
#if LANES == 4
    return v;
#elif LANES == 8
    return __builtin_shufflevector(v, v, 0, 1, 2, 3) + __builtin_shufflevector(v, v, 4, 5, 6, 7);
#else
    __m256i half =
        _mm256_add_epi32(_mm512_castsi512_si256((__m512i)v), _mm512_extracti64x4_epi64((__m512i)v, 1));
    return (quad)_mm256_castsi256_si128(half) + (quad)_mm256_extracti128_si256(half, 1);
#endif
}

/* Quad q is lane first + q of `four`, repeated. */
INLINE uvec one_to_a_quad(const ufix four[4], int first)
{
#if LANES == 4
    return four[first] + (uvec){0};
#elif X86_BITS == 256
    return (uvec)_mm256_permutevar_ps(
        (vec)_mm256_broadcastq_epi64(_mm_loadl_epi64((const __m128i *)&four[first])),
        (__m256i)(LANE_NUMBERS / 4));
#elif !defined DOUBLE
    const ivec lane = LANE_NUMBERS / 4 + first;
    return (uvec)X86(permutevar)((vec)in_every_quad(*(const quad *)four), (X86_INTEGERS)lane);
#else
    return (uvec)_mm512_mask_set1_epi64(_mm512_set1_epi64((fix)four[first]), 0xf0, (fix)four[first + 1]);
#endif
}

/* Each lane gets that lane of its own quad which the low two bits of `which` name. */
INLINE vec pick_in_quads(vec from, ivec which)
{
#if X86_BITS >= 256 && !defined DOUBLE
    return X86(permutevar)(from, (X86_INTEGERS)which);
#elif X86_BITS == 512
    return _mm512_permutexvar_pd((__m512i)((which & 3) | (LANE_NUMBERS & 4)), from);
#else
    return (vec){from[which[0] & 3], from[which[1] & 3], from[which[2] & 3], from[which[3] & 3]};
#endif
}

/* `mask` is the result of a comparison. */
INLINE vec choose(ivec mask, vec a, vec b)
{
    return (vec)((mask & (ivec)a) | (~mask & (ivec)b));
}

/* Bit l is set where a[l] < b[l]. */
INLINE unsigned below(vec a, vec b)
{
#if X86_BITS == 512 && defined DOUBLE
    return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
#elif X86_BITS == 512
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
#elif X86_BITS
    return (unsigned)X86(movemask)((vec)(a < b));
#else
    unsigned bits = 0;
    UNROLL for (int l = 0; l < LANES; l++) bits |= (unsigned)(a[l] < b[l]) << l;
    return bits;
#endif
}

/* Bit l is set where a[l] is negative, which costs less than a comparison. For zero it may go either way. */
INLINE unsigned negative(vec a)
{
#if X86_BITS && X86_BITS < 512
    return (unsigned)X86(movemask)(a);
#else
    return below(a, splat(0));
#endif
}

/* `value` where a < b, and zero elsewhere. */
INLINE vec where_below(vec a, vec b, vec value)
{
#if X86_BITS == 512
    return X86(maskz_mov)(below(a, b), value);
#else
    return (vec)((a < b) & (ivec)value);
#endif
}

/* Makes the compiler compute a value here. It would move the work to where it is used, and so undo a
 * pipeline. */
#if X86_BITS
#define COMPUTE_HERE(value) __asm__ volatile("" : : "v"(value))
#elif defined NEON
#define COMPUTE_HERE(value) __asm__ volatile("" : : "w"(value))
#else
#define COMPUTE_HERE(value) ((void)(value))
#endif

/* Where there are only 16 registers, makes the compiler keep an object in memory. An operand from there
 * costs no instruction, but one that the compiler spills by itself does. */
#if X86_BITS == 512 || defined __aarch64__
#define PARK(object) ((void)0)
#else
#define PARK(object) __asm__ volatile("" : "+m"(object))
#endif

/* ---- Arithmetic ---- */

INLINE vec vabs(vec a)
{
    return (vec)((uvec)a & (ufix)-1 >> 1);
}

/* These two give `b` when either is NaN. NEON's own treat NaN and zeros differently. */
INLINE vec vmin(vec a, vec b)
{
#if X86_BITS
    return X86(min)(a, b);
#else
    return choose(a < b, a, b);
#endif
}

INLINE vec vmax(vec a, vec b)
{
#if X86_BITS
    return X86(max)(a, b);
#else
    return choose(a > b, a, b);
#endif
}

INLINE vec vsqrt(vec a)
{
#if X86_BITS
    return X86(sqrt)(a);
#elif defined NEON
    return vsqrtq_f32(a);
#else
    UNROLL for (int l = 0; l < LANES; l++) a[l] = PICK(__builtin_sqrtf, __builtin_sqrt)(a[l]);
    return a;
#endif
}

#if X86_BITS == 128
static __attribute__((cold, noinline, unused)) vec fma_by_library(vec a, vec b, vec c)
{
    for (int l = 0; l < LANES; l++)
        c[l] = __builtin_fmaf(a[l], b[l], c[l]);
    return c;
}

/* The product of two floats is exact in double. Rounding the sum twice can go wrong only if the first
 * rounding lands halfway between two floats, or below the normal ones. */
INLINE vec fma_by_doubles(vec a, vec b, vec c)
{
    __m128d low = _mm_cvtps_pd(a) * _mm_cvtps_pd(b) + _mm_cvtps_pd(c);
    __m128d high = _mm_cvtps_pd(_mm_movehl_ps(a, a)) * _mm_cvtps_pd(_mm_movehl_ps(b, b)) +
                   _mm_cvtps_pd(_mm_movehl_ps(c, c));
    uvec tails = SHUFFLE((uvec)low, (uvec)high, 0, 2, 4, 6);
    ivec heads = SHUFFLE((ivec)low, (ivec)high, 1, 3, 5, 7) & INT32_MAX;
    ivec doubtful = (tails << 3 == 1U << 31) | ((heads > 0) & (heads < (1023 - 126) << 20));
    if (UNLIKELY(_mm_movemask_ps((vec)doubtful)))
        return fma_by_library(a, b, c);
    return _mm_movelh_ps(_mm_cvtpd_ps(low), _mm_cvtpd_ps(high));
}
#endif

/* a * b + c, rounded once. */
INLINE vec vfma(vec a, vec b, vec c)
{
#if X86_BITS == 128
    return fma_by_doubles(a, b, c);
#elif X86_BITS
    return X86(fmadd)(a, b, c);
#elif defined NEON
    return vfmaq_f32(c, a, b);
#else
    UNROLL for (int l = 0; l < LANES; l++) c[l] = PICK(__builtin_fmaf, __builtin_fma)(a[l], b[l], c[l]);
    return c;
#endif
}

/* ---- Conversions. With DOUBLE, targets agree only below 2^51. ---- */

/* Adding this leaves a double's nearest integer in its low bits. */
#define DOUBLE_ROUNDER 0x1.8p52

/* Takes `a` as signed. */
INLINE vec to_real(uvec a)
{
#if defined DOUBLE && X86_BITS == 256
    return (vec)(a + (uvec)splat(DOUBLE_ROUNDER)) - DOUBLE_ROUNDER;
#else
    return __builtin_convertvector((ivec)a, vec);
#endif
}

/* The nearest integer, ties to even, so that -a gives the opposite. Out of range, targets differ. */
INLINE uvec to_fix(vec a)
{
#if defined DOUBLE && X86_BITS == 512
    return (uvec)_mm512_cvtpd_epi64(a);
#elif defined DOUBLE
    return (uvec)(a + DOUBLE_ROUNDER) - (uvec)splat(DOUBLE_ROUNDER);
#elif X86_BITS
    return (uvec)X86_NAME(cvtps, epi32)(a);
#elif defined NEON
    return (uvec)vcvtnq_s32_f32(a);
#else
    ivec nearest;
    UNROLL for (int l = 0; l < LANES; l++) nearest[l] = (fix)__builtin_lrintf(a[l]);
    return (uvec)nearest;
#endif
}

#endif
