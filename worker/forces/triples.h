/* One cluster's numbers in vectors. Its four rows are three vectors of doubles, so kicks and drifts work on
 * the columns as they are. `tiles` tells the arrangement (domain.h), and is a constant wherever it is used.
 */
#ifndef WORKER_FORCES_TRIPLES_H
#define WORKER_FORCES_TRIPLES_H

#include "worker/forces/patch.h"
#include "worker/simd/simd.h"

#define MIX __builtin_shufflevector

typedef uint64_t word_quad VECTOR(uint64_t, 4);

/* Either twelve numbers in the order of the rows, or x, y and z. */
struct triple {
    double_quad part[3];
};

/* The low half of one and the high half of the other. Left to itself, gcc takes a slow shuffle for this. */
INLINE double_quad splice(double_quad low, double_quad high)
{
#if X86_BITS >= 256
    return _mm256_blend_pd(low, high, 0xc);
#else
    return MIX(low, high, 0, 1, 6, 7);
#endif
}

INLINE struct triple to_axes(struct triple rows)
{
    const double_quad xy = splice(rows.part[0], rows.part[1]);
    const double_quad zx = MIX(rows.part[0], rows.part[2], 2, 3, 4, 5);
    const double_quad yz = splice(rows.part[1], rows.part[2]);
    return (struct triple){{MIX(xy, zx, 0, 5, 2, 7), MIX(xy, yz, 1, 4, 3, 6), MIX(zx, yz, 0, 5, 2, 7)}};
}

INLINE struct triple to_rows(struct triple axes)
{
    const double_quad xy = MIX(axes.part[0], axes.part[1], 0, 4, 2, 6);
    const double_quad zx = MIX(axes.part[2], axes.part[0], 0, 5, 2, 7);
    const double_quad yz = MIX(axes.part[1], axes.part[2], 1, 5, 3, 7);
    return (struct triple){{MIX(xy, zx, 0, 1, 4, 5), splice(yz, xy), MIX(zx, yz, 2, 3, 6, 7)}};
}

/* Empty slots repeat the last row. */
INLINE struct triple load_rows(vector3 *row, int count)
{
    const double_quad *whole = (const double_quad *)row;
    if (!UNLIKELY(count < CLUSTER))
        return (struct triple){{whole[0], whole[1], whole[2]}};
    const double *a = row[0], *b = row[count > 1], *c = row[count - 1];
    return (struct triple){{{a[0], a[1], a[2], b[0]}, {b[1], b[2], c[0], c[1]}, {c[2], c[0], c[1], c[2]}}};
}

INLINE void store_rows(vector3 *row, int count, struct triple rows)
{
    if (!UNLIKELY(count < CLUSTER)) {
        UNROLL for (int k = 0; k < 3; k++)((double_quad *)row)[k] = rows.part[k];
        return;
    }
    UNROLL for (int n = 0; n < 9; n++) if (n < 3 * count) row[n / 3][n % 3] = rows.part[n / 4][n % 4];
}

/* Bit l is set where lane l is negative, as a comparison that holds is. */
INLINE unsigned lanes_of(long_quad holds)
{
#if X86_BITS >= 256
    return (unsigned)_mm256_movemask_pd((__m256d)holds);
#else
    return (unsigned)((holds[0] < 0) | (holds[1] < 0) << 1 | (holds[2] < 0) << 2 | (holds[3] < 0) << 3);
#endif
}

INLINE double_quad to_doubles(quad q)
{
#if defined DOUBLE
    return (double_quad)(q + (quad)(DOUBLE_ROUNDER - (double_quad){0})) - DOUBLE_ROUNDER;
#elif X86_BITS >= 256
    return _mm256_cvtepi32_pd((__m128i)q);
#else
    return __builtin_convertvector((signed_quad)q, double_quad);
#endif
}

/* The low bits of the nearest integer, for a position in quanta. */
INLINE quad quantise(double_quad x)
{
#if X86_BITS == 512 && !defined DOUBLE
    return (quad)_mm256_cvtepi64_epi32(_mm256_cvtpd_epi64(x));
#else
    const double_quad rounder = DOUBLE_ROUNDER - (double_quad){0}, turns = x + 0x1p32 * DOUBLE_ROUNDER;
    const word_quad low = (word_quad)(x - (turns - 0x1p32 * DOUBLE_ROUNDER) + rounder);
#if X86_BITS == 256 && !defined DOUBLE
    return (quad)_mm_shuffle_ps(_mm256_castps256_ps128((__m256)low), _mm256_extractf128_ps((__m256)low, 1),
                                0x88);
#else
    return __builtin_convertvector(PICK(low, low - (word_quad)rounder + ((word_quad)turns << 32)), quad);
#endif
#endif
}

INLINE void transpose_quads(quad m[4])
{
    const quad a = MIX(m[0], m[1], 0, 4, 1, 5), b = MIX(m[0], m[1], 2, 6, 3, 7);
    const quad c = MIX(m[2], m[3], 0, 4, 1, 5), d = MIX(m[2], m[3], 2, 6, 3, 7);
    m[0] = MIX(a, c, 0, 1, 4, 5);
    m[1] = MIX(a, c, 2, 3, 6, 7);
    m[2] = MIX(b, d, 0, 1, 4, 5);
    m[3] = MIX(b, d, 2, 3, 6, 7);
}

/* ---- The two arrangements ---- */

/* Gives x, y and z. */
INLINE void load_sums(quad sum[4], const void *force, size_t cluster, bool tiles)
{
    UNROLL for (size_t k = 0; k < 4; k++) sum[k] = ((const quad *)force)[4 * cluster + k];
    if (tiles)
        sum[2] += sum[3];
    else
        transpose_quads(sum);
}

INLINE void clear_sums(void *force, size_t cluster)
{
    uvec *sums = (uvec *)((quad *)force + 4 * cluster);
    UNROLL for (int k = 0; k < 4 / QUADS; k++) sums[k] = (uvec){0};
}

INLINE void read_force(const struct patch *patch, size_t cluster, __int128 force[3][CLUSTER], bool tiles)
{
    const struct wide_force *wide = wide_find(&patch->wide, cluster);
    quad sum[4];
    load_sums(sum, patch->domain.force, cluster, tiles);
    UNROLL for (int c = 0; c < 3; c++) UNROLL for (int l = 0; l < CLUSTER; l++) force[c][l] = (fix)sum[c][l];
    for (int n = 0; UNLIKELY(wide != NULL) && n < 3 * CLUSTER; n++)
        force[n / CLUSTER][n % CLUSTER] += wide->axis[n / CLUSTER][n % CLUSTER];
}

#endif
