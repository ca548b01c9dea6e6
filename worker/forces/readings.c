/* Forces, shares and totals, in the run's units.
 *
 * The virial is the sum of place x force over every slot, ghosts included. In integers that is exactly the
 * sum of separation x force over the terms, wherever each was computed, so the kernels need not find it. */
#include <stdlib.h>
#include <string.h>

#include "worker/forces/dynamics.h"
#include "worker/forces/mover.h"
#include "worker/forces/virial.h"
#include "worker/potentials/shares.h"
#include "worker/simd/targets.h"

KERNEL_DECLARE(virial_kernel, virial);
static virial_kernel *const VIRIALS[SIMD_COUNT][2] = KERNEL_COPIES(virial);

/* Terms may wrap where the total does not. */
typedef unsigned __int128 modular;

const struct columns *dynamics_places(const struct dynamics *dynamics)
{
    return &dynamics->patch.atoms;
}

void dynamics_read_forces(struct dynamics *dynamics, vector3 *out)
{
    const struct patch *patch = &dynamics->patch;
    const double unit = 1 / patch->domain.quanta.force;
    for (size_t cluster = 0; cluster < patch->domain.own_clusters; cluster++) {
        const struct home *home = &patch->home[cluster];
        __int128 force[3][CLUSTER];
        patch->mover->read_force(patch, cluster, force);
        for (size_t slot = 0; slot < home->count; slot++)
            for (int c = 0; c < 3; c++) {
                const __int128 f = force[c][slot];
                out[home->first_row + slot][c] = unit * (f == (int64_t)f ? (double)(int64_t)f : (double)f);
            }
    }
}

bool dynamics_read_shares(struct dynamics *dynamics, double *energy, double (*stress)[6], struct error *err)
{
    struct patch *patch = &dynamics->patch;
    const struct job *job = patch->setup->job;
    const struct units *units = units_of(job->units);
    const double unit = 0.5 / patch->domain.quanta.energy;
    /* Nothing has moved, so the rows keep their order. */
    if (!patch_compute(patch, DETAIL_SHARES, err))
        return false;
    const struct atom_view atoms = atoms_view(dynamics_atoms(dynamics));
    for (size_t cluster = 0; cluster < patch->domain.own_clusters; cluster++)
        for (size_t slot = 0; slot < patch->home[cluster].count; slot++) {
            const struct share *share = &patch->domain.shares[cluster * CLUSTER + slot];
            const size_t row = patch->home[cluster].first_row + slot;
            const double *v = atoms.velocity[row],
                         mass = job->species[atoms.species[row]].mass * units->mv2_energy;
            if (energy != NULL)
                energy[row] = unit * (double)share->energy;
            for (int t = 0; stress != NULL && t < 6; t++)
                stress[row][t] = -units->pressure * (mass * v[tensor_axis(t, 0)] * v[tensor_axis(t, 1)] +
                                                     unit * (double)share->virial[t]);
        }
    free(patch->domain.shares);
    patch->domain.shares = NULL;
    return true;
}

/* The same as nearest_or_zero. The usual case needs neither the C library nor SSE4. */
static inline __int128 nearest(double x)
{
    return fabs(x) < 0x1p51 ? (int64_t)(x + 0x1.8p52 - 0x1.8p52) : nearest_or_zero(x);
}

static inline void add_moment(modular sum[6], const modular place[3], const modular force[3])
{
    for (int t = 0; t < 6; t++)
        sum[t] += place[tensor_axis(t, 0)] * force[tensor_axis(t, 1)];
}

/* The own atoms have their ghosts' forces by now, so a ghost adds only its shift. */
static void add_cluster(const struct patch *patch, size_t cluster, modular sum[6])
{
    const struct domain *domain = &patch->domain;
    modular place[3] = {0};
    __int128 force[3][CLUSTER];
    patch->mover->read_force(patch, cluster, force);
    if (cluster >= domain->own_clusters) {
        modular total[3];
        for (int c = 0; c < 3; c++)
            total[c] = (modular)(force[c][0] + force[c][1] + force[c][2] + force[c][3]);
        frame_shift(&patch->frame, domain->image[cluster], place);
        add_moment(sum, place, total);
        return;
    }
    const struct home *home = &patch->home[cluster];
    vector3 *position = (vector3 *)columns_data(&patch->atoms, COLUMN_POSITION) + home->first_row;
    for (size_t slot = 0; slot < home->count; slot++) {
        place[0] = place[1] = place[2] = 0;
        if (home->lapped)
            frame_shift(&patch->frame, (image3){home->lap[0][slot], home->lap[1][slot], home->lap[2][slot]},
                        place);
        for (int c = 0; c < 3; c++)
            place[c] += (modular)nearest(position[slot][c] * domain->quanta.length);
        add_moment(sum, place, (modular[]){force[0][slot], force[1][slot], force[2][slot]});
    }
}

static void sum_virial(const struct patch *patch, __int128 out[6])
{
    modular sum[6] = {0};
    if (VIRIALS[patch->setup->simd][patch->setup->job->precision](patch, sum)) {
        for (size_t n = 0; n < patch->wide.count; n++)
            add_cluster(patch, patch->wide.entry[n].cluster, sum);
    } else {
        memset(sum, 0, sizeof sum);
        for (size_t cluster = 0; cluster < patch->domain.clusters; cluster++)
            add_cluster(patch, cluster, sum);
    }
    memcpy(out, sum, sizeof sum);
}

bool dynamics_totals(struct dynamics *dynamics, unsigned which, struct totals *out, struct error *err)
{
    enum { VIRIAL = 0, ENERGY = 6, SUMS };
    struct patch *patch = &dynamics->patch;
    const struct quanta quanta = patch->domain.quanta;
    __int128 sum[SUMS] = {0};
    if (which & TOTAL_ENERGY && patch->domain.detail == DETAIL_NONE &&
        !patch_compute(patch, DETAIL_ENERGY, err))
        return false;
    if (which & TOTAL_VIRIAL)
        sum_virial(patch, sum + VIRIAL);
    sum[ENERGY] = patch->domain.energy;
    if (!team_reduce(patch->setup->team, (struct reduction){.sums = sum, .sum_count = SUMS}))
        return false;

    const double volume = box_volume(&patch->frame.box);
    *out = (struct totals){0};
    for (int t = 0; t < 6 && which & TOTAL_VIRIAL; t++)
        out->virial[t] = (double)sum[VIRIAL + t] / (quanta.length * quanta.force) +
                         (t < patch->frame.box.dimensions ? dynamics->tail.virial / volume : 0);
    if (which & TOTAL_ENERGY)
        out->energy = (double)sum[ENERGY] / quanta.energy + dynamics->tail.energy / volume;
    return true;
}
