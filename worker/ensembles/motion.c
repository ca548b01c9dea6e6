#include "worker/ensembles/motion.h"

#include <string.h>

#include "worker/ensembles/moments.h"
#include "worker/potentials/shares.h"
#include "worker/totals.h"

static moments_kernel *const KERNELS[SIMD_COUNT] = SIMD_COPIES(moments);

/* A power of 16, so that it seldom changes. */
static double scale_for_speeds(double fastest)
{
    int exponent;
    frexp(fmin(fmax(fastest, 0x1p-400), 0x1p400), &exponent);
    return ldexp(1, -((exponent + 3) & ~3));
}

/* The scale follows from the fastest atom, which the same pass finds. So the last scale is tried first. */
static bool sum_moments(const struct system *system, struct moments *moments)
{
    do {
        int64_t fastest; /* doubles that are not negative are ordered as their bits are */
        moments->per_speed = *system->speed_scale;
        KERNELS[system->setup->simd](moments);
        memcpy(&fastest, &moments->fastest, sizeof fastest);
        if (!team_reduce(system->setup->team, (struct reduction){&fastest, 1, moments->sums, MOMENTS}))
            return false;
        memcpy(&moments->fastest, &fastest, sizeof fastest);
        *system->speed_scale = scale_for_speeds(moments->fastest);
    } while (*system->speed_scale != moments->per_speed);
    return true;
}

bool motion_sum(const struct system *system, struct selection selection, struct motion *out)
{
    const struct job *job = system->job;
    const struct columns *columns = dynamics_atoms(system->dynamics);
    struct moments moments = {.atoms = atoms_view(columns),
                              .groups = columns_data(columns, COLUMN_GROUPS),
                              .selection = selection,
                              .species_count = job->species_count};
    double heaviest = 0;
    for (int s = 0; s < job->species_count; s++)
        heaviest = larger_size(heaviest, job->species[s].mass);
    const double scale = ldexp(total_scale(heaviest), MOMENT_BITS - TERM_BITS);
    for (int s = 0; s < job->species_count; s++)
        moments.weight[s] = job->species[s].mass * scale;
    if (!sum_moments(system, &moments))
        return false;

    const __int128 *sums = moments.sums;
    const double per_speed = moments.per_speed, per_inertia = scale / system->units->mv2_energy;
    *out = (struct motion){.inertia = total_value(sums[MOMENT_MASS], per_inertia)};
    if (sums[MOMENT_MASS] == 0)
        return true;
    out->freedoms = (double)(sums[MOMENT_COUNT] - 1) * system->state->box.dimensions;
    for (int t = 0; t < 6; t++)
        out->tensor[t] = total_value(sums[MOMENT_TENSOR + t], per_inertia) / per_speed / per_speed;
    out->heat = out->kinetic = (out->tensor[0] + out->tensor[1] + out->tensor[2]) / 2;
    for (int axis = 0; axis < 3; axis++) {
        out->flow[axis] = (double)sums[MOMENT_MOMENTUM + axis] / (double)sums[MOMENT_MASS] / per_speed;
        out->heat -= out->inertia * out->flow[axis] * out->flow[axis] / 2;
    }
    out->heat = fmax(out->heat, 0);
    return true;
}

void motion_transform(const struct system *system, struct selection selection, const double factor[3],
                      const double shift[3])
{
    const struct columns *columns = dynamics_atoms(system->dynamics);
    const struct atom_view atoms = atoms_view(columns);
    const int32_t *groups = columns_data(columns, COLUMN_GROUPS);
    const double fx = factor[0], fy = factor[1], fz = factor[2], x = shift[0], y = shift[1], z = shift[2];
    for (size_t i = 0; i < atoms.count; i++) {
        if (!is_selected(selection, groups, i))
            continue;
        double *v = atoms.velocity[i];
        v[0] = fx * v[0] + x;
        v[1] = fy * v[1] + y;
        v[2] = fz * v[2] + z;
    }
}

bool motion_drive(const struct system *system)
{
    const int32_t driven = driven_groups(system->stage);
    dynamics_hold(system->dynamics, (uint32_t)driven);
    if (driven == 0)
        return true;
    struct motion before, after;
    if (!motion_sum(system, (struct selection){0}, &before))
        return false;
    for (int group = 0; group < MAX_GROUPS; group++)
        if (system->stage->driven[group] && steps_taken(system) == 0)
            motion_transform(system, (struct selection){.within = 1 << group}, (double[3]){0},
                             system->stage->velocity[group]);
    if (!motion_sum(system, (struct selection){0}, &after))
        return false;
    if (system->state->step > 0)
        *system->reservoir += before.kinetic - after.kinetic;
    return true;
}

void motion_remove_flow(struct motion *motion)
{
    for (int t = 0; t < 6; t++)
        motion->tensor[t] -=
            motion->inertia * motion->flow[tensor_axis(t, 0)] * motion->flow[tensor_axis(t, 1)];
}
