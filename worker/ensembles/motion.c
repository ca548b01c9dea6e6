#include "worker/ensembles/motion.h"

#include <string.h>

#include "worker/totals.h"

static double largest_component(struct atom_view atoms)
{
    double x = 0, y = 0, z = 0;
    for (size_t i = 0; i < atoms.count; i++) {
        x = larger_size(x, atoms.velocity[i][0]);
        y = larger_size(y, atoms.velocity[i][1]);
        z = larger_size(z, atoms.velocity[i][2]);
    }
    return larger_size(larger_size(x, y), z);
}

bool motion_sum(const struct system *system, struct selection selection, struct motion *out)
{
    const struct job *job = system->job;
    const struct columns *columns = dynamics_atoms(system->dynamics);
    const struct atom_view atoms = atoms_view(columns);
    const int32_t *groups = columns_data(columns, COLUMN_GROUPS);
    double fastest = largest_component(atoms), heaviest = 0, mass[MAX_SPECIES];
    if (!totals_largest(system->setup->team, &fastest, 1))
        return false;
    for (int s = 0; s < job->species_count; s++) {
        mass[s] = job->species[s].mass * system->units->mv2_energy;
        heaviest = larger_size(heaviest, mass[s]);
    }

    enum { SQUARES = 3, MASS, COUNT, SUM_COUNT };
    const double mass_scale = total_scale(heaviest),
                 speed_scale = ldexp(total_scale(2 * fastest), -TERM_BITS);
    __int128 px = 0, py = 0, pz = 0, squares = 0, masses = 0;
    int64_t count = 0;
    for (size_t i = 0; i < atoms.count; i++) {
        if (!is_selected(selection, groups, i))
            continue;
        const double m = mass[atoms.species[i]] * mass_scale, *v = atoms.velocity[i];
        const double x = v[0] * speed_scale, y = v[1] * speed_scale, z = v[2] * speed_scale;
        px += total_term(x, m);
        py += total_term(y, m);
        pz += total_term(z, m);
        squares += total_term(x * x + y * y + z * z, m);
        masses += total_term(1, m);
        count++;
    }
    __int128 sums[SUM_COUNT] = {px, py, pz, squares, masses, count};
    if (!totals_add(system->setup->team, sums, SUM_COUNT))
        return false;

    *out = (struct motion){.inertia = total_value(sums[MASS], mass_scale),
                           .kinetic = total_value(sums[SQUARES], mass_scale) / speed_scale / speed_scale / 2};
    if (sums[COUNT] == 0)
        return true;
    out->freedoms = (double)(sums[COUNT] - 1) * system->state->box.dimensions;
    out->heat = out->kinetic;
    for (int axis = 0; axis < 3; axis++) {
        out->flow[axis] = total_value(sums[axis], mass_scale) / speed_scale / out->inertia;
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

static void add_flow(double tensor[6], const struct motion *motion)
{
    static const int first[6] = {0, 1, 2, 0, 0, 1}, second[6] = {0, 1, 2, 1, 2, 2};
    for (int k = 0; k < 6; k++)
        tensor[k] += motion->inertia * motion->flow[first[k]] * motion->flow[second[k]];
}

bool motion_imposed(const struct system *system, const struct motion *free_motion, double tensor[6])
{
    memset(tensor, 0, 6 * sizeof *tensor);
    int32_t later = 0;
    for (int group = MAX_GROUPS - 1; group >= 0; group--) {
        if (!system->stage->driven[group])
            continue;
        struct motion driven;
        if (!motion_sum(system, (struct selection){.within = 1 << group, .outside = later}, &driven))
            return false;
        add_flow(tensor, &driven);
        later |= 1 << group;
    }
    if (later != 0)
        add_flow(tensor, free_motion);
    return true;
}
