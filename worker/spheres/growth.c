#include "worker/spheres/growth.h"

#include <string.h>

#include "common/maths.h"
#include "worker/spheres/thermostat.h"
#include "worker/totals.h"

/* These are sizes over the last size. Points begin as specks, since a spurt may at most double a size. */
#define SPECK 0x1p-34
#define FIRST_SPURT 0x1p-18
#define LONGEST_SPURT 0x1p-6
#define JAMMED_SPURT 0x1p-21
/* A spurt that multiplies the energy by more than the first is halved, and below the second it doubles. */
#define TOO_MUCH_HEAT 1.6
#define LITTLE_HEAT 1.15
/* A jam inside a spurt would never end, but soon makes some sphere this much hotter than any was before. */
#define RUNAWAY_HEAT 1e5

bool growth_open(struct sphere_system *system, struct columns *atoms)
{
    system->growth = columns_values(&system->setup->state->stage_values, "growth", TYPE_F64,
                                    sizeof(struct growth) / sizeof(double));
    struct growth *growth = system->growth;
    if (growth->spurt > 0)
        return true;
    const double *diameter = columns_data(atoms, COLUMN_DIAMETER);
    double *base = columns_ensure(atoms, COLUMN_FULL_DIAMETER, TYPE_F64, 1), largest = 0;
    for (size_t row = 0; row < atoms->rows; row++)
        largest = larger_size(largest, diameter[row]);
    if (!totals_largest(system->setup->team, &largest, 1))
        return false;
    for (size_t row = 0; largest > 0 && row < atoms->rows; row++)
        base[row] = diameter[row];
    *growth = (struct growth){.size = largest > 0, .first_size = largest > 0, .spurt = FIRST_SPURT};
    return true;
}

double growth_outlook(const struct growth *growth)
{
    return fmax(fmin(growth->size + 2 * LONGEST_SPURT * growth->last_size, growth->last_size), growth->size);
}

static bool report_jam(const struct sphere_system *system, struct error *err)
{
    double ratio = size_at(&system->domain.rules, system->domain.now) / system->growth->last_size;
    double packing = system->stage->packing * ratio * ratio * (system->dimensions == 3 ? ratio : 1);
    return error_set(err,
                     "the spheres jammed at a packing of %.5f, short of %g; lower `packing`, or lower `rate` "
                     "to let them pack more closely",
                     packing, system->stage->packing);
}

/* Of the largest sphere's diameter, in the engine's units. */
static double growth_speed(const struct sphere_system *system)
{
    return system->census.largest * system->stage->rate * time_unit(system);
}

/* Rescales, and adapts the next spurt to the heat of one that grew by `part` of what it was allowed. */
static bool cool(struct sphere_system *system, double twice_before, double part, struct motion_totals *motion)
{
    struct growth *growth = system->growth;
    if (!motion_measure(system, motion))
        return false;
    double pushed = 0;
    for (int species = 0; species < system->setup->job->species_count; species++)
        pushed += system->domain.rules.mass[species] * (double)system->setup->job->species[species].count *
                  growth_speed(system) * growth_speed(system);
    double heating = (motion->twice_energy + pushed) / (twice_before + pushed);
    if (heating > TOO_MUCH_HEAT)
        growth->spurt *= part / 2;
    else if (heating < LITTLE_HEAT && part > 0.5)
        growth->spurt = fmin(2 * growth->spurt, LONGEST_SPURT);

    double twice_after =
        rescale_velocities(system, motion->twice_energy, growth->twice_energy / energy_unit(system));
    book_heat(system, twice_before, twice_after);
    motion->hottest *= twice_after > 0 ? twice_after / motion->twice_energy : 1;
    motion->hottest += pushed / (double)system->setup->job->atom_count;
    motion->twice_energy = twice_after;
    return true;
}

/* Leaves the clock at 0, the spheres at the stage's temperature and the unit of time fit for both motions. */
static bool begin_step(struct sphere_system *system, struct motion_totals *motion)
{
    struct growth *growth = system->growth;
    double temperature = system->stage->temperature[0];
    if (!system_reset_clock(system) || !motion_measure(system, motion))
        return false;
    if (growth->twice_energy == 0)
        growth->twice_energy =
            (temperature > 0 ? twice_energy_at(system, temperature) : motion->twice_energy) *
            energy_unit(system);
    if (!cool(system, motion->twice_energy, 0, motion))
        return false;
    int64_t old_exponent = system->clock.time_exponent;
    if (!system_suit_units(system, fmax(thermal_speed(system, motion->twice_energy), growth_speed(system))))
        return false;
    int shift = 2 * (int)(system->clock.time_exponent - old_exponent);
    motion->twice_energy = ldexp(motion->twice_energy, shift);
    motion->hottest = ldexp(motion->hottest, shift);
    return true;
}

/* Grows to `size` in so many ticks. */
static bool spurt(struct sphere_system *system, double size, int64_t ticks, double hottest, struct error *err)
{
    struct domain *domain = &system->domain;
    domain->rules.size = system->growth->size;
    domain->rules.growth = (size - system->growth->size) / ((double)ticks * TICK);
    domain->hottest = RUNAWAY_HEAT * hottest;
    if (size <= domain->tuning.largest_size)
        domain_replan(domain);
    else if (!system_reload(system))
        return false;
    bool ran_away;
    if (!system_run(system, ticks, &ran_away))
        return false;
    if (ran_away)
        return report_jam(system, err);
    if (!system_reset_clock(system))
        return false;
    domain->rules.size = system->growth->size = size;
    domain->rules.growth = 0;
    return true;
}

bool growth_step(struct sphere_system *system, struct error *err)
{
    struct growth *growth = system->growth;
    struct state *state = system->setup->state;
    const struct stage *stage = system->stage;
    struct motion_totals motion;
    if (!begin_step(system, &motion))
        return false;
    growth->size = fmax(growth->size, SPECK * growth->last_size);
    double elapsed = (double)(state->step + 1 - state->stage_start) * stage->timestep;
    double goal = fmax(fmin(growth->first_size + stage->rate * elapsed, growth->last_size), growth->size);
    /* The last step grows more slowly, so as to end on the target. */
    for (double ticks_left = ceil(stage->timestep / (time_unit(system) * TICK)); ticks_left > 0;) {
        double allowed = growth->spurt * growth->last_size, left = goal - growth->size;
        double share = fmin(fmin(allowed, growth->size) / left, 1);
        double ticks = fmin(fmax(floor(share * ticks_left), 1), (double)CLOCK_PERIOD);
        double size = ticks < ticks_left ? growth->size + left * (ticks / ticks_left) : goal;
        double part = (size - growth->size) / allowed;
        if (!spurt(system, size, (int64_t)ticks, motion.hottest, err) ||
            !cool(system, motion.twice_energy, part, &motion))
            return false;
        ticks_left -= ticks;
        if (growth->spurt < JAMMED_SPURT && growth->size < growth->last_size)
            return report_jam(system, err);
    }
    state->stage_done = growth->size >= growth->last_size;
    return true;
}
