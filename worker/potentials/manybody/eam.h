/* The embedded-atom method (Daw and Baskes, Phys. Rev. B 29, 6443; Finnis and Sinclair, Phil. Mag. A 50, 45).
 *
 * E = sum_i F(rho_i) + sum_pairs phi(r), with rho_i = sum_j rho(r_ij)
 *
 * Sums go by tiles, as for a pair potential, and so need no scatter. But only a third of a tile's lanes are
 * within the cutoff, and looking up the tables costs by the lane. So those pairs are packed side by side for
 * the look-up, and its results are unpacked into the tiles again.
 *
 * The first sweep sums the densities and keeps the slopes. Once each atom has its F', the second adds forces.
 */
#ifndef WORKER_POTENTIALS_MANYBODY_EAM_H
#define WORKER_POTENTIALS_MANYBODY_EAM_H

#include "worker/potentials/manybody/eam_tables.h"
#include "worker/potentials/pairs/tile_list.h"

/* A round ends once it has this many pairs, so that its buffers stay in the first cache. */
enum { ROUND_PAIRS = 512 };

/* The pairs within the cutoff, in the order of their rows, tiles and lanes. No row or tile is empty. */
struct packed {
    struct packed_row {
        uint32_t own, tiles;
    } *row;
    uint32_t *other; /* the tag of each tile's other cluster */
    uint16_t *lanes; /* of each tile */
    real *slope[3];  /* of each pair's functions, divided by r in quanta */
    /* At the end of some rounds: the largest slopes in them, not so divided. Infinite if one was NaN. */
    real steepest_phi, steepest_rho;
};

/* For the pairs of one round. */
struct round {
    real *distance2, *t, *inverse;
    fix *kind; /* the strip's species times the number of species, plus the other's */
    int32_t *row;
    real *value[3]; /* phi, only with the energy, and the densities */
};

struct eam {
    struct eam_tables tables;
    struct tile_lists lists;
    bool alloy;
    real cutoff2;
    /* No narrow sum can wrap while each term stays below these. */
    real narrow_density, narrow_force;

    struct packed store;
    struct packed *slice_end;
    struct round round;
    size_t slice_room, round_room;

    uvec *narrow; /* of each cluster: quads that add up to its atoms' densities; zero between passes */
    int64_t *density;
    real *embedding_slope; /* F', from density quanta to force quanta */
    real steepest_embedding;
    size_t cluster_room;
};

enum duty { SUM_DENSITIES = 1, KEEP_SLOPES = 2 };

#define eam_round KERNEL(eam_round)
#define eam_add_forces KERNEL(eam_add_forces)

/* Takes a round from the front of `rows`, packs it at `end`, and moves that on. With KEEP_SLOPES it also adds
 * the pair energies that the domain asks for. */
void eam_round(struct eam *self, struct domain *domain, struct rows *rows, struct packed *end,
               unsigned duties);
/* For the pairs from `begin` to `end`. */
void eam_add_forces(const struct eam *self, struct domain *domain, const struct packed *begin,
                    const struct packed *end);

INLINE real largest_lane(vec lanes, real least)
{
    for (int l = 0; l < LANES; l++)
        least = lanes[l] > least ? lanes[l] : least;
    return least;
}

static inline size_t own_slot(size_t own, int lane)
{
    return cluster_of(own) * CLUSTER + (size_t)(strip_of(own) * QUADS + lane / 4);
}

static inline size_t other_slot(size_t tag, int lane)
{
    return cluster_of(tag) * CLUSTER + (size_t)lane % 4;
}

#endif
