/* Opening and closing. The rest of dynamics.h is in moves.c and readings.c. */
#include "worker/forces/dynamics.h"

#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "worker/forces/mover.h"
#include "worker/forces/rebuild.h"
#include "worker/forces/search_kind.h"
#include "worker/simd/targets.h"

KERNEL_DECLARE(const struct mover, row_mover);
KERNEL_DECLARE(const struct mover, tile_mover);
static const struct mover *const MOVERS[][SIMD_COUNT][2] = {
    [ARRANGE_ROWS] = KERNEL_COPIES(row_mover),
    [ARRANGE_TILES] = KERNEL_COPIES(tile_mover),
};

SIMD_DECLARE(const struct search_kind, search);
static const struct search_kind *const SEARCHES[SIMD_COUNT] = SIMD_COPIES(search);

static bool open_potential(struct patch *patch, struct error *err)
{
    const struct engine_setup *setup = patch->setup;
    const struct job *job = setup->job;
    patch->kind = potential_find(job, setup->simd);
    if (patch->kind == NULL)
        return error_set(err, "this worker has no potential `%s`", job->potential.type);
    int exponent;
    frexp(job->potential.cutoff, &exponent);
    patch->domain.cutoff = job->potential.cutoff;
    patch->domain.quanta.length = ldexp(job->precision == PRECISION_DOUBLE ? FINER_LENGTH : 1, 28 - exponent);
    patch->potential = patch->kind->open(job, &patch->domain, err);
    if (patch->potential == NULL)
        return false;

    patch->mover = MOVERS[patch->kind->arrangement][setup->simd][job->precision];
    patch->search_kind = SEARCHES[setup->simd];
    patch->search = patch->search_kind->open(&patch->domain, patch->kind->shell);
    set_list_limits(patch);
    patch->skin = patch->kind->skin * patch->domain.cutoff;
    for (int s = 0; s < job->species_count; s++)
        patch->per_mass[s] =
            1 / (job->species[s].mass * units_of(job->units)->mv2_energy * patch->domain.quanta.force);
    return true;
}

static bool check_positions(struct patch *patch, struct error *err)
{
    const struct atom_view atoms = atoms_view(&patch->atoms);
    for (size_t row = 0; row < atoms.count; row++)
        for (int c = 0; c < 3; c++)
            if (!(fabs(atoms.position[row][c]) <= FARTHEST_POSITION * patch->domain.cutoff))
                return error_set(err, "atom %d is at %c = %g, too far away to follow", atoms.id[row],
                                 "xyz"[c], atoms.position[row][c]);
    return true;
}

struct dynamics *dynamics_open(const struct engine_setup *setup, struct columns *atoms, struct error *err)
{
    struct dynamics *dynamics = allocate(1, sizeof *dynamics);
    struct patch *patch = &dynamics->patch;
    patch->setup = setup;
    patch->atoms = *atoms;
    *atoms = (struct columns){0};
    atoms_resize(&patch->atoms, patch->atoms.rows);
    patch->stale = patch->ready = true;
    patch->halo.link = allocate(patch->halo.link_room = patch->halo.links = 1, sizeof *patch->halo.link);
    if (open_potential(patch, err) && check_positions(patch, err)) {
        frame_set(&patch->frame, &setup->state->box, &patch->domain);
        if (setup->job->potential.tail && patch->kind->tail != NULL)
            dynamics->tail = patch->kind->tail(setup->job);
        if (patch_compute(patch, DETAIL_ENERGY, err))
            return dynamics;
    }
    dynamics_close(dynamics);
    return NULL;
}

void dynamics_close(struct dynamics *dynamics)
{
    if (dynamics == NULL)
        return;
    struct patch *patch = &dynamics->patch;
    if (patch->potential != NULL) {
        patch->kind->close(patch->potential);
        patch->search_kind->close(patch->search);
    }
    columns_free(&patch->atoms);
    halo_free(&patch->halo);
    wide_free(&patch->wide);
    const struct domain *domain = &patch->domain;
    void *arrays[] = {patch->home,   patch->workspace, domain->id,
                      domain->image, domain->bounds,   domain->shares};
    for (size_t n = 0; n < COUNT_OF(arrays); n++)
        free(arrays[n]);
    free(dynamics);
}

void dynamics_drop_lists(struct dynamics *dynamics)
{
    struct patch *patch = &dynamics->patch;
    struct error err;
    patch->kind->close(patch->potential);
    patch->potential = patch->kind->open(patch->setup->job, &patch->domain, &err);
    REQUIRE(patch->potential != NULL);
    patch->stale = true;
}

bool dynamics_forces(struct dynamics *dynamics, bool with_energy, struct error *err)
{
    return patch_compute(&dynamics->patch, with_energy ? DETAIL_ENERGY : DETAIL_NONE, err);
}
