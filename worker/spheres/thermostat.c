#include "worker/spheres/thermostat.h"

#include "common/random.h"
#include "worker/totals.h"

bool motion_measure(const struct sphere_system *system, struct motion_totals *out)
{
    const struct domain *domain = &system->domain;
    const double *mass = domain->rules.mass;
    double hottest = 0, heaviest = 0;
    FOR_EACH_SPHERE(s, domain)
    if (!s->copy)
        hottest = larger_size(hottest, mass[s->species] * dot(load3(s->v), load3(s->v)));
    if (!totals_largest(system->setup->team, &hottest, 1))
        return false;
    for (int species = 0; species < MAX_SPECIES; species++)
        heaviest = fmax(heaviest, mass[species]);

    double energy_scale = total_scale(hottest), momentum_scale = total_scale(sqrt(hottest * heaviest));
    __int128 sums[9] = {0};
    FOR_EACH_SPHERE(s, domain)
    {
        if (s->copy)
            continue;
        UNROLL
        for (int k = 0; k < 3; k++) {
            double momentum = mass[s->species] * s->v[k];
            sums[k] += total_term(momentum * s->v[k], energy_scale);
            sums[3 + k] += total_term(momentum * s->v[(k + 1) % 3], energy_scale);
            sums[6 + k] += total_term(momentum, momentum_scale);
        }
    }
    if (!totals_add(system->setup->team, sums, 9))
        return false;
    out->hottest = hottest;
    out->twice_energy = total_value(sums[0] + sums[1] + sums[2], energy_scale);
    for (int k = 0; k < 6; k++)
        out->tensor[k] = total_value(sums[k], energy_scale);
    for (int k = 0; k < 3; k++)
        out->momentum[k] = total_value(sums[6 + k], momentum_scale);
    return true;
}

static double thermal_energy(const struct sphere_system *system, double temperature)
{
    const struct units *units = units_of(system->setup->job->units);
    return units->boltzmann * temperature / (units->mv2_energy * energy_unit(system));
}

double twice_energy_at(const struct sphere_system *system, double temperature)
{
    double freedoms = system->dimensions * fmax((double)system->setup->job->atom_count - 1, 1);
    return freedoms * thermal_energy(system, temperature);
}

double thermal_speed(const struct sphere_system *system, double twice_energy)
{
    return sqrt(twice_energy / (system->dimensions * (double)system->setup->job->atom_count));
}

static void transform_velocities(struct domain *domain, double factor, const double drift[3])
{
    FOR_EACH_SPHERE(s, domain)
    for (int axis = 0; axis < 3; axis++)
        s->v[axis] = s->v[axis] * factor - drift[axis] + 0.0;
}

void book_heat(struct sphere_system *system, double twice_before, double twice_after)
{
    system->account.heat += (twice_after - twice_before) / 2 * energy_unit(system);
}

double rescale_velocities(struct sphere_system *system, double twice_energy, double twice_target)
{
    if (twice_energy == 0)
        return 0;
    transform_velocities(&system->domain, sqrt(twice_target / twice_energy), (double[3]){0});
    return twice_target;
}

/* From Maxwell's distribution, with no total momentum. */
static bool redraw_velocities(struct sphere_system *system, double temperature, double *twice_energy)
{
    const struct job *job = system->setup->job;
    struct domain *domain = &system->domain;
    double spread[MAX_SPECIES], total_mass = 0, drift[3];
    for (int species = 0; species < job->species_count; species++) {
        spread[species] = sqrt(thermal_energy(system, temperature) / domain->rules.mass[species]);
        total_mass += domain->rules.mass[species] * (double)job->species[species].count;
    }
    FOR_EACH_SPHERE(s, domain)
    {
        if (is_dummy(s))
            continue;
        struct random_stream stream =
            random_stream(job->seed, RANDOM_THERMOSTAT, (int32_t)s->id, system->setup->state->step);
        random_normals(&stream, s->v, system->dimensions);
        for (int axis = 0; axis < system->dimensions; axis++)
            s->v[axis] *= spread[s->species];
    }
    struct motion_totals motion;
    if (!motion_measure(system, &motion))
        return false;
    *twice_energy = motion.twice_energy;
    for (int axis = 0; axis < 3; axis++) {
        drift[axis] = job->atom_count > 1 ? motion.momentum[axis] / total_mass : 0;
        *twice_energy -= drift[axis] * motion.momentum[axis];
    }
    transform_velocities(domain, 1, drift);
    return true;
}

bool thermostat_apply(struct sphere_system *system)
{
    const struct stage *stage = system->stage;
    const struct state *state = system->setup->state;
    double progress = (double)(state->step + 1 - state->stage_start) / (double)stage->steps;
    double temperature = stage->temperature[0] + (stage->temperature[1] - stage->temperature[0]) * progress;
    struct motion_totals before;
    if (!system_reset_clock(system) || !motion_measure(system, &before))
        return false;
    double twice_energy = 0;
    if (stage->thermostat == THERMOSTAT_RESCALE)
        twice_energy = rescale_velocities(system, before.twice_energy, twice_energy_at(system, temperature));
    else if (!redraw_velocities(system, temperature, &twice_energy))
        return false;
    book_heat(system, before.twice_energy, twice_energy);
    if (!system_suit_units(system, thermal_speed(system, twice_energy)))
        return false;
    domain_replan(&system->domain);
    return true;
}
