/* The engine for hard spheres: opening, stepping and checkpoints. */
#include <stdlib.h>
#include <string.h>

#include "common/maths.h"
#include "common/memory.h"
#include "worker/spheres/growth.h"
#include "worker/spheres/halo.h"
#include "worker/spheres/pressure.h"
#include "worker/spheres/rows.h"
#include "worker/spheres/thermostat.h"
#include "worker/totals.h"

enum { FRACTION_BITS = 32 };
/* In the time that a sphere takes to cross its diameter. No run could reach the end of a longer step. */
#define LONGEST_STEP 0x1p48

static struct sphere_system *system_of(struct engine *engine)
{
    return (struct sphere_system *)engine;
}

/* Copies one record to or from the state, where it is zero if it is new. */
static void transfer(struct state *state, const char *name, enum value_type type, void *record, size_t size,
                     bool saving)
{
    void *stored = columns_values(&state->run_values, name, type, size / value_size(type));
    memcpy(saving ? stored : record, saving ? record : stored, size);
}

static void transfer_records(struct sphere_system *system, __int128 sums[SUM_COUNT], bool saving)
{
    struct state *state = system->setup->state;
    transfer(state, "sphere_clock", TYPE_I64, &system->clock, sizeof system->clock, saving);
    transfer(state, "sphere_account", TYPE_F64, &system->account, sizeof system->account, saving);
    transfer(state, "sphere_sums", TYPE_I64, sums, SUM_COUNT * sizeof *sums, saving);
}

/* Fills in the census and the speed, in the run's units. */
static bool take_census(struct sphere_system *system, const struct columns *atoms)
{
    const struct job *job = system->setup->job;
    const double *diameter = rows_base_diameters(system, atoms);
    struct atom_view view = atoms_view(atoms);
    double *energy = allocate(view.count, sizeof *energy);
    /* The bits of doubles that are not negative are in order, and so in reverse when negated. */
    union {
        double value;
        int64_t bits;
    } largest = {0}, smallest = {INFINITY}, hottest = {0};
    for (size_t row = 0; row < view.count; row++) {
        const double *v = view.velocity[row];
        energy[row] = job->species[view.species[row]].mass * (v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
        hottest.value = GREATER(hottest.value, energy[row]);
        largest.value = GREATER(largest.value, diameter[row]);
        smallest.value = LESSER(smallest.value, diameter[row]);
    }
    int64_t extremes[] = {largest.bits, -smallest.bits, hottest.bits};
    bool ok = team_reduce(system->setup->team, (struct reduction){.largest = extremes, .largest_count = 3});
    largest.bits = extremes[0];
    smallest.bits = -extremes[1];
    hottest.bits = extremes[2];

    bool is_flat = system->dimensions == 2;
    double volume_scale = total_scale(largest.value * largest.value * (is_flat ? 1 : largest.value));
    double energy_scale = total_scale(hottest.value);
    __int128 sums[2] = {0};
    for (size_t row = 0; ok && row < view.count; row++) {
        sums[0] += total_term(diameter[row] * diameter[row] * (is_flat ? 1 : diameter[row]), volume_scale);
        sums[1] += total_term(energy[row], energy_scale);
    }
    free(energy);
    ok = ok && totals_add(system->setup->team, sums, 2);
    system->census = (struct census){largest.value, smallest.value,
                                     total_value(sums[0], volume_scale) * PI / (2 * system->dimensions)};
    system->speed = thermal_speed(system, total_value(sums[1], energy_scale) / system->mass_unit);
    return ok;
}

/* Spheres without ages are all at the present, so the clock and its units can begin afresh. */
static void begin_clock(struct sphere_system *system, __int128 sums[SUM_COUNT])
{
    double size = system->growth != NULL ? system->growth->last_size : 1;
    double length =
        system->census.largest > 0 ? system->census.largest * size : system->setup->job->potential.cutoff;
    int length_exponent = ilogb(length * M_SQRT2);
    int speed_exponent = system->speed > 0 ? ilogb(system->speed * M_SQRT2) : 0;
    system->clock =
        (struct sphere_clock){.length_exponent = length_exponent,
                              .time_exponent = length_exponent - speed_exponent,
                              .collisions = system->clock.collisions + (int64_t)sums[SUM_COLLISIONS]};
    system->account = (struct sphere_account){0};
    memset(sums, 0, SUM_COUNT * sizeof *sums);
}

static bool prepare(struct sphere_system *system, struct columns *atoms)
{
    const struct engine_setup *setup = system->setup;
    __int128 sums[SUM_COUNT];
    transfer_records(system, sums, false);
    if ((system->stage->type == STAGE_GROW && !growth_open(system, atoms)) || !take_census(system, atoms))
        return false;
    struct census *census = &system->census;
    if (system->growth != NULL) {
        double ratio = system->stage->packing * box_volume(&setup->state->box) / census->volume;
        system->growth->last_size = system->dimensions == 3 ? maths_cbrt(ratio) : sqrt(ratio);
    }
    if (columns_find(atoms, COLUMN_AGE) == NULL)
        begin_clock(system, sums);
    census->largest /= length_unit(system);
    census->smallest /= length_unit(system);
    census->volume = ldexp(census->volume, -system->dimensions * (int)system->clock.length_exponent);
    system->speed = system->speed > 0 ? system->speed / speed_unit(system) : 1;
    if (!system_load(system, atoms))
        return false;
    if (team_self(setup->team) == 0)
        memcpy(system->domain.sums, sums, sizeof sums);
    return true;
}

static void close_spheres(struct engine *engine)
{
    struct sphere_system *system = system_of(engine);
    domain_close(&system->domain);
    sphere_halo_free(system->halo);
    columns_free(&system->model);
    free(system);
}

static struct engine *open_spheres(const struct engine_setup *setup, struct columns *atoms, struct error *err)
{
    (void)err;
    const struct job *job = setup->job;
    double lightest = INFINITY;
    for (int species = 0; species < job->species_count; species++)
        if (job->species[species].count > 0)
            lightest = fmin(lightest, job->species[species].mass);
    struct sphere_system *system = allocate_aligned(1, sizeof *system);
    *system = (struct sphere_system){.setup = setup,
                                     .stage = &job->stages[setup->state->stage],
                                     .dimensions = setup->state->box.dimensions,
                                     .mass_unit = ldexp(1, ilogb(lightest * M_SQRT2)),
                                     .halo = team_size(setup->team) > 1 ? halo_new() : NULL};
    if (prepare(system, atoms))
        return (struct engine *)system;
    close_spheres((struct engine *)system);
    return NULL;
}

/* The clock is reset at fixed times, so the length of the steps changes no collision. */
static bool coast(struct sphere_system *system)
{
    struct domain *domain = &system->domain;
    double exact = ldexp(system->stage->timestep / (time_unit(system) * TICK), FRACTION_BITS);
    __int128 left = (__int128)exact + system->clock.fraction;
    system->clock.fraction = (uint32_t)left;
    left >>= FRACTION_BITS;
    do {
        int64_t ticks = (int64_t)LESSER(left, (__int128)(CLOCK_PERIOD - domain->now));
        bool ran_away;
        if (!system_run(system, domain->now + ticks, &ran_away))
            return false;
        left -= ticks;
        if (domain->now == CLOCK_PERIOD) {
            if (!system_reset_clock(system))
                return false;
            domain_replan(domain);
        }
    } while (left > 0);
    return true;
}

static bool advance(struct engine *engine, unsigned wanted, struct error *err)
{
    (void)wanted;
    struct sphere_system *system = system_of(engine);
    if (system->stage->timestep > LONGEST_STEP * time_unit(system))
        return error_set(err,
                         "a step of %g would never end, since a sphere crosses its diameter in about %g; "
                         "shorten `timestep`",
                         system->stage->timestep, time_unit(system));
    if (system->growth != NULL)
        return growth_step(system, err);
    return coast(system) && (system->stage->type != STAGE_NVT || thermostat_apply(system));
}

static bool measure(struct engine *engine, struct thermo *out, struct error *err)
{
    (void)err;
    return pressure_measure(system_of(engine), out);
}

/* By one rule for every view, so that their rows stay in the same order. */
static bool deal_export(const struct sphere_system *system, struct columns *out)
{
    struct columns aged = {0};
    rows_export(system, true, &aged);
    bool ok = halo_deal(system, &aged, out);
    columns_free(&aged);
    return ok;
}

static bool export_spheres(struct engine *engine, unsigned view, struct columns *out, struct error *err)
{
    (void)err;
    struct sphere_system *system = system_of(engine);
    const struct engine_setup *setup = system->setup;
    rows_export(system, view == VIEW_CHECKPOINT, out);
    /* Owners change when shells do, which depends on the filter's rounding. */
    if (setup->repeatable && system->halo != NULL && !deal_export(system, out))
        return false;
    if (view != VIEW_CHECKPOINT)
        return true;
    __int128 sums[SUM_COUNT];
    memcpy(sums, system->domain.sums, sizeof sums);
    if (!totals_add(setup->team, sums, SUM_COUNT))
        return false;
    system->clock.now = system->domain.now;
    transfer_records(system, sums, true);
    return true;
}

const struct engine_kind sphere_engine = {open_spheres,   advance,       measure,
                                          export_spheres, close_spheres, NULL};
