/* For each own atom, every atom that may be bonded to it, in an order that is the same on any task: by
 * species, id and image. Sums of reals in that order are then a pure function of the atoms. */
#ifndef WORKER_POTENTIALS_MANYBODY_BOND_LIST_H
#define WORKER_POTENTIALS_MANYBODY_BOND_LIST_H

#include "worker/potentials/manybody/common.h"

struct bond_list {
    int species_count;
    double cutoff[MAX_SPECIES][MAX_SPECIES]; /* by centre and neighbour, in the run's units */

    /* Each atom's entries are padded to whole quads with the atom itself, and so is the end to a vector. */
    int32_t *neighbour;
    real *cutoff2; /* of each entry, in quanta; only with several species */
    size_t quads;
    uint32_t *first; /* the first quad of each own slot; then `quads` */
    size_t slots;
    size_t longest; /* the most entries of one atom */
    real narrow_limit;

    size_t neighbour_room, cutoff2_room, first_room;
};

#define bond_list_build KERNEL(bond_list_build)
#define bond_list_free KERNEL(bond_list_free)
void bond_list_build(struct bond_list *list, struct domain *domain);
void bond_list_free(struct bond_list *list);

static inline real bond_cutoff2(const struct bond_list *list, const struct domain *domain, int i, int j)
{
    const double cutoff = list->cutoff[i][j] * domain->quanta.length;
    return (real)(cutoff * cutoff);
}

#endif
