/* A tile is one vector of pairs: QUADS atoms of one cluster, each against the four of another. Both clusters
 * load whole, so the loops over tiles need no gather, scatter or shuffle. */
#ifndef WORKER_POTENTIALS_PAIRS_TILE_H
#define WORKER_POTENTIALS_PAIRS_TILE_H

#include "worker/forces/domain.h"
#include "worker/simd/elementary.h"

/* A cluster's atoms make this many strips of QUADS. */
#define STRIPS (CLUSTER / QUADS)

/* The elements of domain.place and domain.force under ARRANGE_TILES. */
struct places {
    ufix axis[3][CLUSTER];
    fix species[CLUSTER];
};

union forces {
    quad axis[4];
    uvec part[CLUSTER / QUADS];
};

/* The coordinates of a strip's atoms, one to a quad. */
struct strip {
    uvec axis[3];
};

/* Which atom of its cluster each lane has on the strip's side. Strip number STRIPS lies past them all. */
INLINE ivec strip_atoms(int strip)
{
    /* A load takes less time than a move from a scalar register. */
    static const fix atom[] = {0, 1, 2, 3, CLUSTER};
    return LANE_NUMBERS / 4 + atom[strip * QUADS];
}

/* Empty slots all lie half a turn away in y. These are moved in x too, so that two never meet. */
INLINE struct strip load_strip(const struct places *own, int strip)
{
    const uvec half_turn = ~(uvec){0} << PICK(31, 63);
    struct strip atoms;
    UNROLL for (int c = 0; c < 3; c++) atoms.axis[c] = one_to_a_quad(own->axis[c], strip * QUADS);
    atoms.axis[0] ^= one_to_a_quad((const ufix *)own->species, strip * QUADS) & half_turn;
    return atoms;
}

/* From the strip's atoms to the other cluster's, in quanta. */
INLINE void separate(const struct strip *atoms, const struct places *other, vec apart[3])
{
    UNROLL for (int c = 0; c < 3; c++) apart[c] =
        to_real(in_every_quad(*(const quad *)other->axis[c]) - atoms->axis[c]);
}

/* Beyond any cutoff. */
#define FAR_APART ((real)0x1p60)

/* In a strip's tile with its own cluster: the lanes of an atom with itself or an earlier one. */
INLINE ivec counted_already(int strip)
{
    return LANE_NUMBERS % 4 <= strip_atoms(strip);
}

INLINE void skip_pairs(vec apart[3], ivec lanes)
{
    apart[0] = choose(lanes, splat(FAR_APART), apart[0]);
}

/* Takes what was summed on the strip's side to the lanes that its atoms have in a quad of forces. */
INLINE uvec to_own_lanes(uvec force, int strip)
{
#if LANES == 16
    (void)strip;
    return __builtin_shufflevector(force, force, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
#else
    force += SHUFFLE(force, force, 2, 3, 0, 1);
    return (force + SHUFFLE(force, force, 1, 0, 3, 2)) & (uvec)(LANE_NUMBERS % 4 == strip_atoms(strip));
#endif
}

#define WHOLE(quad) QUAD_AT(4 * (quad), 0, 1, 2, 3)

#if QUADS == 2
/* Left to itself, gcc takes a slow shuffle for this blend. */
INLINE uvec low_and_high(uvec low, uvec high)
{
#if X86_BITS == 256
    return (uvec)_mm256_blend_epi32((__m256i)low, (__m256i)high, 0xf0);
#else
    return __builtin_shufflevector(low, high, WHOLE(0), WHOLE(3));
#endif
}
#endif

/* Adds `sign` times the sum of each vector's quads. Summing them here costs four operations more than keeping
 * them apart, and takes a third of the memory, which is what a pass waits for. */
INLINE void add_forces(union forces *to, const uvec force[3], ufix sign)
{
#if QUADS == 4
    const uvec xy = __builtin_shufflevector(force[0], force[1], WHOLE(0), WHOLE(1), WHOLE(6), WHOLE(7)) +
                    __builtin_shufflevector(force[0], force[1], WHOLE(2), WHOLE(3), WHOLE(4), WHOLE(5));
    to->part[0] += sign * (__builtin_shufflevector(xy, force[2], WHOLE(0), WHOLE(2), WHOLE(4), WHOLE(5)) +
                           __builtin_shufflevector(xy, force[2], WHOLE(1), WHOLE(3), WHOLE(6), WHOLE(7)));
#elif QUADS == 2
    to->part[0] += sign * (low_and_high(force[0], force[1]) +
                           __builtin_shufflevector(force[0], force[1], WHOLE(1), WHOLE(2)));
    to->part[1] += sign * force[2];
#else
    UNROLL for (int c = 0; c < 3; c++) to->part[c] += sign * force[c];
#endif
}

#endif
