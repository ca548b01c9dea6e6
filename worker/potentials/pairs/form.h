/* What a form of pair potential supplies to the pass (pass.h), and how it gets its coefficients. */
#ifndef WORKER_POTENTIALS_PAIRS_FORM_H
#define WORKER_POTENTIALS_PAIRS_FORM_H

#include "worker/potentials/pairs/pair_potential.h"
#include "worker/simd/rows.h"

/* The coefficients of a strip's atoms. A block has those against four species, in each atom's quad. */
struct coefficients {
    vec block[MAX_SPECIES / 4][MOST_COEFFICIENTS];
} __attribute__((aligned(sizeof(vec))));

/* Tells a form about the pairs of one tile. */
struct pairing {
    const vec *coefficient;
    int blocks; /* 0 if there is only one species */
    vec constant[3];
    const void *table;
};

/* In quanta. All are zero beyond the cutoff, and none is NaN. */
struct term {
    vec factor; /* the force over the separation */
    vec size;   /* below narrow_size only if the force is below NARROW_FORCE */
    vec energy;
};

/* A form also defines FORCE_COEFFICIENTS: those from there on serve only the energy. */

/* The first half of the work, up to a division or a root. `r2` is in quanta, and may be anything from 0 to
 * infinity. */
INLINE vec term_key(const struct pairing *pairing, vec r2);
INLINE struct term term_of(const struct pairing *pairing, vec key);

INLINE vec coefficient(const struct pairing *pairing, int which)
{
    return pairing->coefficient[which];
}

/* For a strip's tile with a cluster whose species are `others`. */
INLINE vec pick_coefficient(const struct coefficients *of_strip, quad others, int blocks, int which)
{
    const vec(*block)[MOST_COEFFICIENTS] = of_strip->block;
    const ivec species = (ivec)in_every_quad(others);
#if LANES == 16
    if (blocks == 2)
        return _mm512_permutex2var_ps(block[0][which], (__m512i)((species & 7) | (LANE_NUMBERS / 4 * 8)),
                                      block[1][which]);
#endif
    vec value = pick_in_quads(block[0][which], species);
    for (int b = 1; b < blocks; b++)
        value = choose(species >= 4 * b, pick_in_quads(block[b][which], species), value);
    return value;
}

/* Only the first `count`. */
INLINE void load_coefficients(struct coefficients *out, const struct pair_potential *self,
                              const struct places *own, int strip, int blocks, int count)
{
    int32_t row[QUADS];
    UNROLL for (int q = 0; q < QUADS; q++)
    {
        const fix species = own->species[strip * QUADS + q];
        row[q] = (int32_t)(species < 0 ? 0 : species) * MAX_SPECIES * (int32_t)sizeof(real);
    }
    UNROLL for (int which = 0; which < count; which++)
    {
        for (int b = 0; b < blocks; b++)
            out->block[b][which] = (vec)load_quads(&self->coefficient[which][0][4 * b], row, 1);
#if LANES == 16
        /* With two blocks, each atom's eight lie side by side, so that one instruction picks among them. */
        if (blocks == 2) {
            const vec low = out->block[0][which], high = out->block[1][which];
            out->block[0][which] = __builtin_shufflevector(low, high, WHOLE(0), WHOLE(4), WHOLE(1), WHOLE(5));
            out->block[1][which] = __builtin_shufflevector(low, high, WHOLE(2), WHOLE(6), WHOLE(3), WHOLE(7));
        }
#endif
    }
}

/* Those of the first species with itself. */
INLINE void splat_coefficients(vec out[MOST_COEFFICIENTS], const struct pair_potential *self)
{
    UNROLL for (int which = 0; which < MOST_COEFFICIENTS; which++) out[which] =
        splat(self->coefficient[which][0][0]);
}

INLINE struct pairing pairing_of(const struct pair_potential *self, const vec *coefficient, int blocks)
{
    return (struct pairing){
        .coefficient = coefficient,
        .blocks = blocks,
        .constant = {splat(self->constant[0]), splat(self->constant[1]), splat(self->constant[2])},
        .table = self->table};
}

INLINE int blocks_of(const struct pair_potential *self)
{
    return self->species_count == 1 ? 0 : (self->species_count + 3) / 4;
}

#endif
