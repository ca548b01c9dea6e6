/* What is done pair by pair, after the pass has been over a row: terms too large for its sums, and shares. */
#ifndef WORKER_POTENTIALS_PAIRS_SINGLY_H
#define WORKER_POTENTIALS_PAIRS_SINGLY_H

#include "worker/potentials/pairs/form.h"
#include "worker/potentials/shares.h"

/* Moves a pair's force from the narrow sums to the wide ones. */
static void widen(struct domain *domain, size_t i, size_t j, const vec force[3], int lane)
{
    union forces *narrow = domain->force;
    for (int c = 0; c < 3; c++) {
        const ufix added = to_fix(force[c])[lane];
        narrow[i / CLUSTER].axis[c][i % CLUSTER] += added;
        narrow[j / CLUSTER].axis[c][j % CLUSTER] -= added;
    }
    domain_add_wide(domain, j, i, (double[]){force[0][lane], force[1][lane], force[2][lane]});
}

static void share(struct domain *domain, size_t i, size_t j, __int128 energy, const vec apart[3],
                  const vec force[3], int lane)
{
    const double to_energy = domain->quanta.energy / (domain->quanta.force * domain->quanta.length);
    domain->shares[i].energy += energy;
    domain->shares[j].energy += energy;
    for (int t = 0; t < 6; t++) {
        const __int128 virial =
            nearest_or_zero(to_energy * apart[tensor_axis(t, 0)][lane] * force[tensor_axis(t, 1)][lane]);
        domain->shares[i].virial[t] += virial;
        domain->shares[j].virial[t] += virial;
    }
}

static __attribute__((noinline)) void revisit_row(const struct pair_potential *self, struct domain *domain,
                                                  const uint32_t *others, const struct row *row)
{
    const struct places *place = domain->place, *own = &place[cluster_of(row->own)];
    const int strip = strip_of(row->own);
    const struct strip atoms = load_strip(own, strip);
    struct coefficients of_strip = {0};
    load_coefficients(&of_strip, self, own, strip, blocks_of(self), MOST_COEFFICIENTS);
    vec coefficient[MOST_COEFFICIENTS];
    splat_coefficients(coefficient, self);
    const struct pairing pairing = pairing_of(self, coefficient, blocks_of(self));
    for (size_t k = 0; k <= row->tiles; k++) {
        const size_t other = cluster_of(k == 0 ? row->own : others[row->first + k - 1]);
        vec apart[3];
        separate(&atoms, &place[other], apart);
        if (k == 0)
            skip_pairs(apart, counted_already(strip));
        for (int which = 0; pairing.blocks > 0 && which < MOST_COEFFICIENTS; which++)
            coefficient[which] =
                pick_coefficient(&of_strip, *(const quad *)place[other].species, pairing.blocks, which);
        const struct term term = term_of(&pairing, term_key(&pairing, vdot(apart, apart)));
        const unsigned wide = ~below(term.size, splat(self->narrow_size)) & ALL_LANES;
        unsigned lanes = wide;
        if (domain->detail != DETAIL_NONE)
            lanes |= ~below(vabs(term.energy), splat(NARROW_ENERGY)) & ALL_LANES;
        if (domain->detail == DETAIL_SHARES)
            lanes |= below(splat(0), vabs(term.factor) + vabs(term.energy));
        for (; lanes != 0; lanes &= lanes - 1) {
            const int lane = __builtin_ctz(lanes);
            const size_t i = cluster_of(row->own) * CLUSTER + (size_t)(strip * QUADS + lane / 4);
            const size_t j = other * CLUSTER + (size_t)lane % 4;
            const vec force[3] = {term.factor * apart[0], term.factor * apart[1], term.factor * apart[2]};
            const __int128 energy = nearest_or_zero(term.energy[lane]);
            if (wide >> lane & 1)
                widen(domain, i, j, force, lane);
            if (domain->detail != DETAIL_NONE)
                domain->energy += energy - (fix)to_fix(term.energy)[lane];
            if (domain->detail == DETAIL_SHARES)
                share(domain, i, j, energy, apart, force, lane);
        }
    }
}

#endif
