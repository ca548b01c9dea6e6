/* What a form of pair potential supplies to the pass (pass.h), and how it gets its coefficients. */
#ifndef WORKER_POTENTIALS_PAIRS_FORM_H
#define WORKER_POTENTIALS_PAIRS_FORM_H

#include "worker/potentials/pairs/pair_potential.h"
#include "worker/simd/rows.h"

/* The coefficients of a strip's atoms. A block has those against four species, in each atom's quad. */
struct coefficients {
    vec block[MOST_COEFFICIENTS][MAX_SPECIES / 4];
} __attribute__((aligned(sizeof(vec))));

/* Tells a form about the pairs of one tile. */
struct pairing {
    const struct coefficients *of_strip;
    const fix *species; /* of the other cluster */
    int blocks;         /* 0 if there is only one species */
    vec constant[3];
    const void *table;
};

/* In quanta. All are zero beyond the cutoff, and none is NaN. */
struct term {
    vec factor; /* the force over the separation */
    vec size;   /* below narrow_size only if the force is below NARROW_FORCE */
    vec energy;
};

/* The first half of the work, up to a division or a root. `r2` is in quanta, and may be anything from 0 to
 * infinity. */
INLINE vec term_key(const struct pairing *pairing, vec r2);
INLINE struct term term_of(const struct pairing *pairing, vec key);

INLINE vec coefficient(const struct pairing *pairing, int which)
{
    const vec *block = pairing->of_strip->block[which];
    if (pairing->blocks == 0)
        return block[0];
    const ivec species = (ivec)in_every_quad(*(const quad *)pairing->species);
    vec value = pick_in_quads(block[0], species);
    for (int b = 1; b < pairing->blocks; b++)
        value = choose(species >= 4 * b, pick_in_quads(block[b], species), value);
    return value;
}

INLINE void load_coefficients(struct coefficients *out, const struct pair_potential *self,
                              const struct places *own, int strip, int blocks)
{
    int32_t row[QUADS];
    UNROLL for (int q = 0; q < QUADS; q++)
    {
        const fix species = own->species[strip * QUADS + q];
        row[q] = (int32_t)(species < 0 ? 0 : species) * MAX_SPECIES * (int32_t)sizeof(real);
    }
    UNROLL for (int which = 0; which < MOST_COEFFICIENTS; which++)
    {
        if (blocks == 0)
            out->block[which][0] = splat(self->coefficient[which][0][0]);
        for (int b = 0; b < blocks; b++)
            out->block[which][b] = (vec)load_quads(&self->coefficient[which][0][4 * b], row, 1);
    }
}

INLINE struct pairing pairing_of(const struct pair_potential *self, const struct coefficients *of_strip,
                                 int blocks)
{
    return (struct pairing){
        .of_strip = of_strip,
        .blocks = blocks,
        .constant = {splat(self->constant[0]), splat(self->constant[1]), splat(self->constant[2])},
        .table = self->table};
}

INLINE int blocks_of(const struct pair_potential *self)
{
    return self->species_count == 1 ? 0 : (self->species_count + 3) / 4;
}

#endif
