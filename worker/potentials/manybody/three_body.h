/* Potentials whose energy is a sum over atoms of a function of the atom's bonds and the angles between them.
 * This module finds the bonds and turns the function's slopes into forces; a model supplies the function.
 *
 * Each lane holds one central atom. Atoms queue by their species and that of each neighbour, so lanes are
 * full and a model's parameters are scalars. */
#ifndef WORKER_POTENTIALS_MANYBODY_THREE_BODY_H
#define WORKER_POTENTIALS_MANYBODY_THREE_BODY_H

#include "worker/potentials/manybody/common.h"

/* Lengths and energies are in the run's units. */
struct ALIGNED bond {
    vec r, inverse, direction[3];
    /* The model's answer: dE/dr, and (through add_angle) dE/dcos times the direction of each other bond. */
    vec radial, angular[3];
};

/* One atom's part of the terms of a centre. */
struct ALIGNED bond_share {
    vec energy, virial[6];
};

struct star {
    int species, bonds;
    const uint8_t *bond_species; /* in rising order */
    struct bond *bond;
    vec *scratch;
    /* NULL unless per-atom values are wanted: one for each bond's far end, then the centre's. */
    struct bond_share *share;
};

struct three_body_model {
    /* Returns the energy. */
    vec (*evaluate)(const void *parameters, const struct star *star);
    void *parameters; /* released with free() */
    /* Vectors of scratch: for each bond, and for each ordered pair of bonds. */
    size_t scratch_by_bond, scratch_by_angle;
    double cutoff[MAX_SPECIES][MAX_SPECIES]; /* by centre and neighbour */
};

#define three_body_open KERNEL(three_body_open)
#define three_body_close KERNEL(three_body_close)
#define three_body_build KERNEL(three_body_build)
#define three_body_compute KERNEL(three_body_compute)
#define share_pair_term KERNEL(share_pair_term)
#define share_angle_term KERNEL(share_angle_term)

/* Takes over the model's parameters. These four serve as the functions of a potential_kind. */
void *three_body_open(const struct three_body_model *model, const struct job *job, struct domain *domain);
void three_body_close(void *potential);
void three_body_build(void *potential, struct domain *domain);
bool three_body_compute(void *self, struct domain *domain);

/* With star->share, a model also reports each term. As in LAMMPS, its atoms get equal parts of it. */
void share_pair_term(const struct star *star, int j, vec energy, vec by_length);
void share_angle_term(const struct star *star, int j, int k, vec energy, vec by_cosine, vec by_j, vec by_k);

INLINE void add_angle(struct bond *a, struct bond *b, vec by_cosine)
{
    UNROLL for (int c = 0; c < 3; c++)
    {
        a->angular[c] = vfma(by_cosine, b->direction[c], a->angular[c]);
        b->angular[c] = vfma(by_cosine, a->direction[c], b->angular[c]);
    }
}

#endif
