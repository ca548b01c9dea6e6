/* The second sweep of the embedded-atom method. */
#include "worker/potentials/manybody/eam.h"

/* Of one tile, on the strip's atoms. */
struct tile_forces {
    vec apart[3], force[3];
};

/* Adds the wide forces and the shares of the virial, and zeroes the former. */
static __attribute__((cold, noinline)) void add_singly(struct domain *domain, struct tile_forces *tile,
                                                       size_t own, size_t other, unsigned lanes,
                                                       unsigned wide)
{
    const double to_energy = domain->quanta.energy / (domain->quanta.force * domain->quanta.length);
    const bool shares = domain->detail == DETAIL_SHARES;
    for (lanes = (shares ? lanes : 0) | wide; lanes != 0; lanes &= lanes - 1) {
        const int l = __builtin_ctz(lanes);
        const size_t i = own_slot(own, l), j = other_slot(other, l);
        const double force[3] = {tile->force[0][l], tile->force[1][l], tile->force[2][l]};
        for (int t = 0; shares && t < 6; t++) {
            const __int128 virial =
                nearest_or_zero(-to_energy * tile->apart[tensor_axis(t, 0)][l] * force[tensor_axis(t, 1)]);
            domain->shares[i].virial[t] += virial;
            domain->shares[j].virial[t] += virial;
        }
        if (wide >> l & 1) {
            domain_add_wide(domain, i, j, force);
            tile->force[0][l] = tile->force[1][l] = tile->force[2][l] = 0;
        }
    }
}

/* The slope of the energy by each lane's distance, over that distance. */
INLINE vec total_slope(const struct packed *at, size_t pair, unsigned lanes, vec own, vec other, bool alloy)
{
    UNROLL for (int f = R_PHI; f <= RHO_AT_I + alloy; f++) fetch_ahead(at->slope[f] + pair);
    const vec by_phi = unpack_reals(at->slope[R_PHI] + pair, lanes);
    const vec at_i = unpack_reals(at->slope[RHO_AT_I] + pair, lanes);
    if (!alloy)
        return vfma(own + other, at_i, by_phi);
    /* No FMA between these two: the result must not depend on which atom is in the strip. */
    return by_phi + (own * at_i + other * unpack_reals(at->slope[RHO_AT_J] + pair, lanes));
}

INLINE void add_rows(const struct eam *self, struct domain *domain, const struct packed *begin,
                     const struct packed *end, bool checked, bool alloy)
{
    const struct packed at = *begin;
    const struct places *place = domain->place;
    const quad *embedding = (const quad *)self->embedding_slope;
    union forces *sums = domain->force;
    const vec limit2 = splat(self->narrow_force * self->narrow_force);
    /* A tile's forces are summed one turn late, which shortens the chain that the processor has to overlap.
     */
    union forces *late_to = sums;
    uvec late[3] = {{0}};
    size_t tile = 0, pair = 0;
    for (const struct packed_row *row = at.row, *last = end->row; row < last; row++) {
        const size_t own = row->own;
        const struct strip atoms = load_strip(&place[cluster_of(own)], strip_of(own));
        const vec own_slope =
            (vec)one_to_a_quad((const ufix *)&embedding[cluster_of(own)], strip_of(own) * QUADS);
        uvec on_own[3] = {{0}};
        for (const size_t stop = tile + row->tiles; tile < stop; tile++) {
            const size_t other = at.other[tile];
            const unsigned lanes = at.lanes[tile];
            const vec slope = total_slope(&at, pair, lanes, own_slope,
                                          (vec)in_every_quad(*TAGGED(embedding, other)), alloy);
            pair += (size_t)__builtin_popcount(lanes);
            vec apart[3], force[3];
            separate(&atoms, TAGGED(place, other), apart);
            UNROLL for (int c = 0; c < 3; c++) force[c] = slope * apart[c];
            const unsigned narrow = below(vdot(force, force), limit2);
            if (checked && (narrow != ALL_LANES || domain->detail == DETAIL_SHARES)) {
                struct tile_forces forces = {{apart[0], apart[1], apart[2]}, {force[0], force[1], force[2]}};
                add_singly(domain, &forces, own, other, lanes, ~narrow & ALL_LANES);
                UNROLL for (int c = 0; c < 3; c++) force[c] = forces.force[c];
            }
            add_forces(late_to, late, (ufix)-1);
            late_to = TAGGED(sums, other);
            UNROLL for (int c = 0; c < 3; c++) on_own[c] += late[c] = to_fix(force[c]);
        }
        UNROLL for (int c = 0; c < 3; c++) on_own[c] = to_own_lanes(on_own[c], strip_of(own));
        add_forces(&sums[cluster_of(own)], on_own, 1);
    }
    add_forces(late_to, late, (ufix)-1);
}

void eam_add_forces(const struct eam *self, struct domain *domain, const struct packed *begin,
                    const struct packed *end)
{
    const real strongest = end->steepest_phi + 2 * self->steepest_embedding * end->steepest_rho;
    if (!(strongest < self->narrow_force) || domain->detail == DETAIL_SHARES)
        add_rows(self, domain, begin, end, true, self->alloy);
    else if (self->alloy)
        add_rows(self, domain, begin, end, false, true);
    else
        add_rows(self, domain, begin, end, false, false);
}
