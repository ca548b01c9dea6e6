/* Between vectors and rows, which are single quads in memory. Loading whole rows and transposing them takes
 * about half the time of gather instructions. A row is named by its offset in bytes, which saves a shift. */
#ifndef WORKER_SIMD_ROWS_H
#define WORKER_SIMD_ROWS_H

#include "worker/simd/simd.h"

#define ROW_BYTES ((int32_t)sizeof(quad))
#define ROW_AT(rows, offset) (*(quad *)((char *)(rows) + (uint32_t)(offset)))

/* Within each quad. */
INLINE void transpose(uvec m[4])
{
    uvec a = SHUFFLE(m[0], m[1], 0, LANES, 1, LANES + 1), b = SHUFFLE(m[0], m[1], 2, LANES + 2, 3, LANES + 3);
    uvec c = SHUFFLE(m[2], m[3], 0, LANES, 1, LANES + 1), d = SHUFFLE(m[2], m[3], 2, LANES + 2, 3, LANES + 3);
    m[0] = SHUFFLE(a, c, 0, 1, LANES, LANES + 1);
    m[1] = SHUFFLE(a, c, 2, 3, LANES + 2, LANES + 3);
    m[2] = SHUFFLE(b, d, 0, 1, LANES, LANES + 1);
    m[3] = SHUFFLE(b, d, 2, 3, LANES + 2, LANES + 3);
}

/* Quad q of the result is the row at offset at[q * stride]. */
INLINE uvec load_quads(const void *rows, const int32_t *at, int stride)
{
#define ROW(q) ROW_AT(rows, at[(q) * stride])
#if LANES == 4
    return ROW(0);
#elif X86_BITS == 256
    return (uvec)_mm256_inserti128_si256(_mm256_castsi128_si256((__m128i)ROW(0)), (__m128i)ROW(1), 1);
#elif LANES == 8
    return (uvec)_mm512_inserti64x4(_mm512_castsi256_si512((__m256i)ROW(0)), (__m256i)ROW(1), 1);
#else
    __m512i v = _mm512_inserti32x4(_mm512_castsi128_si512((__m128i)ROW(0)), (__m128i)ROW(1), 1);
    return (uvec)_mm512_inserti32x4(_mm512_inserti32x4(v, (__m128i)ROW(2), 2), (__m128i)ROW(3), 3);
#endif
#undef ROW
}

/* Adds `sign` times quad q of v to the row at offset at[q * stride]. */
INLINE void add_quads(void *rows, const int32_t *at, int stride, uvec v, int sign)
{
#define ADD(q) \
    ROW_AT(rows, at[(q) * stride]) += (ufix)sign * __builtin_shufflevector(v, v, QUAD_AT(4 * (q), 0, 1, 2, 3))
    ADD(0);
#if LANES > 4
    ADD(1);
#endif
#if LANES > 8
    ADD(2);
    ADD(3);
#endif
#undef ADD
}

/* column[c][l] is element c of the row at offset at[l * stride]. */
INLINE void load_columns(uvec column[4], const void *rows, const int32_t *at, int stride)
{
    UNROLL for (int k = 0; k < 4; k++) column[k] = load_quads(rows, at + k * stride, 4 * stride);
    transpose(column);
}

/* The same for the row at each offset, and for the one after it. Both come in one load where that pays. */
INLINE void load_two_rows(uvec first[4], uvec second[4], const void *rows, const int32_t *at)
{
#if LANES == 16
#define TWO_ROWS(lane) _mm256_loadu_si256((const __m256i *)&ROW_AT(rows, at[lane]))
    UNROLL for (int k = 0; k < 4; k++)
    {
        const __m512i low = _mm512_inserti64x4(_mm512_castsi256_si512(TWO_ROWS(k)), TWO_ROWS(k + 4), 1);
        const __m512i high = _mm512_inserti64x4(_mm512_castsi256_si512(TWO_ROWS(k + 8)), TWO_ROWS(k + 12), 1);
        first[k] = (uvec)_mm512_shuffle_i32x4(low, high, 0x88);
        second[k] = (uvec)_mm512_shuffle_i32x4(low, high, 0xdd);
    }
#undef TWO_ROWS
    transpose(first);
    transpose(second);
#else
    load_columns(first, rows, at, 1);
    load_columns(second, (const quad *)rows + 1, at, 1);
#endif
}

#if X86_BITS == 256
/* For each mask of lanes, their numbers side by side, one in each byte. */
#define PACK_STEP(mask, lane) \
    ((uint64_t)((mask) >> (lane) & 1) * (lane) << 8 * __builtin_popcount((mask) & ((1 << (lane)) - 1)))
#define PACK_1(m)                                                                             \
    PACK_STEP(m, 1) | PACK_STEP(m, 2) | PACK_STEP(m, 3) | PACK_STEP(m, 4) | PACK_STEP(m, 5) | \
        PACK_STEP(m, 6) | PACK_STEP(m, 7)
#define MASKS_4(f, m) f(m), f((m) + 1), f((m) + 2), f((m) + 3)
#define MASKS_16(f, m) MASKS_4(f, m), MASKS_4(f, (m) + 4), MASKS_4(f, (m) + 8), MASKS_4(f, (m) + 12)
#define MASKS_64(f, m) MASKS_16(f, m), MASKS_16(f, (m) + 16), MASKS_16(f, (m) + 32), MASKS_16(f, (m) + 48)
#define EVERY_MASK(f) MASKS_64(f, 0), MASKS_64(f, 64), MASKS_64(f, 128), MASKS_64(f, 192)

INLINE __m256i pack_order(unsigned keep)
{
    static const uint64_t order[] = {EVERY_MASK(PACK_1)};
    return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)&order[keep]));
}
#endif

/* These store the lanes whose bits are set in `keep` side by side. All LANES places may be written.
 * On Zen, the zeroing forms of AVX-512's compress and expand wait for their register's last value. */
INLINE void pack_indices(int32_t *out, index_vec a, unsigned keep)
{
#if LANES == 16
    *(index_vec *)out = (index_vec)_mm512_mask_compress_epi32((__m512i)a, keep, (__m512i)a);
#elif X86_BITS == 512
    *(index_vec *)out = (index_vec)_mm256_mask_compress_epi32((__m256i)a, keep, (__m256i)a);
#elif LANES == 8
    *(index_vec *)out = (index_vec)_mm256_permutevar8x32_epi32((__m256i)a, pack_order(keep));
#elif X86_BITS == 256
    *(index_vec *)out = (index_vec)_mm_permutevar_ps((__m128)a, _mm256_castsi256_si128(pack_order(keep)));
#else
    UNROLL for (int l = 0; l < LANES; l++)
    {
        *out = a[l];
        out += keep >> l & 1;
    }
#endif
}

INLINE void pack_reals(real *out, vec a, unsigned keep)
{
#if X86_BITS == 512
    *(vec *)out = X86(mask_compress)(a, keep, a);
#elif X86_BITS == 256
    unsigned words = PICK(keep, _pdep_u32(keep, 0x55) * 3);
    *(vec *)out = (vec)_mm256_permutevar8x32_epi32((__m256i)a, pack_order(words));
#else
    UNROLL for (int l = 0; l < LANES; l++)
    {
        *out = a[l];
        out += keep >> l & 1;
    }
#endif
}

#if X86_BITS == 256
/* For each mask of lanes, a byte for each lane: how many are set before it, or -1 if it is not set itself. */
#define UNPACK_STEP(mask, lane) \
    ((uint64_t)((mask) >> (lane) & 1 ? __builtin_popcount((mask) & ((1 << (lane)) - 1)) : 0xff) << 8 * (lane))
#define UNPACK_1(m)                                                                                     \
    UNPACK_STEP(m, 0) | UNPACK_STEP(m, 1) | UNPACK_STEP(m, 2) | UNPACK_STEP(m, 3) | UNPACK_STEP(m, 4) | \
        UNPACK_STEP(m, 5) | UNPACK_STEP(m, 6) | UNPACK_STEP(m, 7)
#endif

/* The reverse of pack_reals. The other lanes get zero, and all LANES places may be read. */
INLINE vec unpack_reals(const real *in, unsigned keep)
{
#if X86_BITS == 512
    vec zero = {0};
    __asm__("" : "+v"(zero)); /* or the compiler picks the zeroing form */
    return X86(mask_expand)(zero, keep, *(const vec *)in);
#elif X86_BITS == 256
    static const uint64_t order[] = {EVERY_MASK(UNPACK_1)};
    const unsigned words = PICK(keep, _pdep_u32(keep, 0x55) * 3);
    const __m256i from = _mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)&order[words]));
    return (vec)_mm256_andnot_si256(_mm256_srai_epi32(from, 31),
                                    _mm256_permutevar8x32_epi32((__m256i) * (const vec *)in, from));
#else
    const unsigned second = keep & 1, third = second + (keep >> 1 & 1), fourth = third + (keep >> 2 & 1);
    const ivec kept = ((ivec){1, 2, 4, 8} & (fix)keep) != 0;
    return (vec)((ivec)(vec){in[0], in[second], in[third], in[fourth]} & kept);
#endif
}

#endif
