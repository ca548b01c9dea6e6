/* Mean square displacements since the stage began, less the motion of the whole system's centre of mass.
 * Each origin is carried along as the box stretches, so an atom that only follows the box has not moved. */
#include <stdlib.h>

#include "common/memory.h"
#include "worker/analysis/analysis.h"
#include "worker/ensembles/strain.h"
#include "worker/totals.h"

#define COLUMN_ORIGIN "msd_origin" /* F64 x 3, an unwrapped position in the stage's first box */

/* A species' sums are the three parts of the displacement, and then these. */
enum { SQUARES = 3, SUM_COUNT };

/* Counted from the start of the stage. */
static int64_t *origin_step(struct state *state)
{
    return columns_values(&state->stage_values, "msd_origin_step", TYPE_I64, 1);
}

/* Keeps the bits where the box has not changed. */
static double scale_about(double x, double centre, double factor)
{
    return factor == 1 ? x : centre + (x - centre) * factor;
}

void analysis_begin_stage(const struct engine_setup *setup, struct columns *atoms, const struct columns *now)
{
    if (setup->job->stages[setup->state->stage].output.msd.every == 0) {
        columns_remove(atoms, COLUMN_ORIGIN);
        return;
    }
    /* A branch that carries on its parent's stage keeps that stage's origins, if it had any. */
    if (setup->state->step > setup->state->stage_start && columns_find(atoms, COLUMN_ORIGIN) != NULL)
        return;
    *origin_step(setup->state) = setup->state->step - setup->state->stage_start;
    vector3 *origin = columns_ensure(atoms, COLUMN_ORIGIN, TYPE_F64, 3);
    struct atom_view view = atoms_view(now);
    REQUIRE(view.count == atoms->rows);
    const struct stretch stretch = strain_so_far(setup->state);
    for (size_t i = 0; i < view.count; i++) {
        box_unwrap(&setup->state->box, view.position[i], view.image[i], origin[i]);
        for (int axis = 0; axis < 3; axis++)
            origin[i][axis] = scale_about(origin[i][axis], stretch.centre[axis], 1 / stretch.factor[axis]);
    }
}

/* Returns the largest part of any displacement. */
static double find_displacements(const struct state *state, const struct columns *atoms, vector3 *moved)
{
    struct atom_view view = atoms_view(atoms);
    vector3 *origin = columns_data(atoms, COLUMN_ORIGIN);
    const struct stretch stretch = strain_so_far(state);
    double largest = 0;
    REQUIRE(origin != NULL || view.count == 0);
    for (size_t i = 0; i < view.count; i++) {
        box_unwrap(&state->box, view.position[i], view.image[i], moved[i]);
        for (int axis = 0; axis < 3; axis++) {
            moved[i][axis] -= scale_about(origin[i][axis], stretch.centre[axis], stretch.factor[axis]);
            largest = larger_size(largest, moved[i][axis]);
        }
    }
    return largest;
}

static bool sum_displacements(const struct engine_setup *setup, const struct columns *atoms,
                              double totals[][SUM_COUNT])
{
    struct atom_view view = atoms_view(atoms);
    vector3 *moved = reallocate(NULL, view.count, sizeof *moved);
    double largest = find_displacements(setup->state, atoms, moved);
    bool ok = totals_largest(setup->team, &largest, 1);

    double scale = total_scale(largest), square_scale = total_scale(3 * largest * largest);
    __int128 sums[MAX_SPECIES * SUM_COUNT] = {0};
    for (size_t i = 0; ok && i < view.count; i++) {
        __int128 *sum = sums + (size_t)view.species[i] * SUM_COUNT;
        const double *d = moved[i];
        for (int axis = 0; axis < 3; axis++)
            sum[axis] += total_term(d[axis], scale);
        sum[SQUARES] += total_term(d[0] * d[0] + d[1] * d[1] + d[2] * d[2], square_scale);
    }
    free(moved);
    if (!ok || !totals_add(setup->team, sums, (size_t)setup->job->species_count * SUM_COUNT))
        return false;
    for (int s = 0; s < setup->job->species_count; s++)
        for (int k = 0; k < SUM_COUNT; k++)
            totals[s][k] = total_value(sums[s * SUM_COUNT + k], k == SQUARES ? square_scale : scale);
    return true;
}

bool analysis_msd(const struct engine_setup *setup, const struct columns *atoms, struct bytes *payload,
                  struct error *err)
{
    (void)err;
    const struct job *job = setup->job;
    const struct state *state = setup->state;
    double totals[MAX_SPECIES][SUM_COUNT] = {0}, moment[3] = {0}, mass = 0;
    if (!sum_displacements(setup, atoms, totals))
        return false;
    for (int s = 0; s < job->species_count; s++) {
        mass += job->species[s].mass * (double)job->species[s].count;
        for (int axis = 0; axis < 3; axis++)
            moment[axis] += job->species[s].mass * totals[s][axis];
    }

    const struct stage *stage = &job->stages[state->stage];
    double timestep = stage->type == STAGE_MINIMIZE ? 0 : stage->timestep;
    payload->size = 0;
    put_f64(payload, (double)(state->step - state->stage_start - *origin_step(setup->state)) * timestep);
    for (int s = 0; s < job->species_count; s++) {
        double count = (double)job->species[s].count, squares = totals[s][SQUARES];
        for (int axis = 0; axis < 3; axis++) {
            double drift = moment[axis] / mass;
            squares += drift * (count * drift - 2 * totals[s][axis]);
        }
        put_f64(payload, squares > 0 ? squares / count : 0);
    }
    return true;
}
