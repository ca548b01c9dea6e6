/* A round is the pairs within the cutoff of a few clusters, packed side by side so that no lane of the work
 * on them is wasted. They come in quads: one atom, and four of its neighbours. */
#ifndef WORKER_POTENTIALS_MANYBODY_PAIR_ROUND_H
#define WORKER_POTENTIALS_MANYBODY_PAIR_ROUND_H

#include "worker/potentials/manybody/cluster_list.h"

/* A round ends once it has this many pairs, so that its buffers stay in the first cache. */
enum { ROUND_PAIRS = 640 };
/* Writes may go this far past the last pair. */
enum { ROUND_SLACK = 80 };

/* A spare place holds its quad's centre, at a distance beyond the cutoff. */
struct pair_round {
    size_t count; /* a multiple of LANES */
    int32_t *neighbour;
    int32_t *centre; /* of each quad */
    real *distance2; /* in quanta */
    int32_t *kind;   /* the centre's species times the number of species, plus the neighbour's; if listed */
};

/* The most pairs that a round can have, with the slack. */
static inline size_t pair_round_room(const struct cluster_list *list)
{
    return ROUND_PAIRS + list->longest * CLUSTER * CLUSTER + ROUND_SLACK;
}

/* Each atom of a cluster packs into a strand of its own, so that one loop serves all four. */
struct pair_packer {
    const struct cluster_list *list;
    int species_count;
    real cutoff2;
    struct pair_round strands;
    size_t room;
};

#define pair_packer_fit KERNEL(pair_packer_fit)
#define pair_packer_free KERNEL(pair_packer_free)
#define pair_packer_pack KERNEL(pair_packer_pack)
/* After each build of the list. */
void pair_packer_fit(struct pair_packer *packer);
void pair_packer_free(struct pair_packer *packer);
/* Fills the caller's arrays with a round from cluster `first` on; returns the cluster after its last. */
size_t pair_packer_pack(struct pair_packer *packer, const struct domain *domain, size_t first,
                        struct pair_round *round);

#endif
