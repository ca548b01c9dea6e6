#include "worker/spheres/system.h"

#include <malloc.h>
#include <string.h>

#include "worker/spheres/growth.h"
#include "worker/spheres/halo.h"
#include "worker/spheres/pressure.h"
#include "worker/spheres/rows.h"
#include "worker/spheres/tuning.h"

/* After so many changes of shell for each sphere, neighbours in space are no longer close in memory. */
enum { MOVES_BEFORE_SORTING = 100 };
/* The unit of time is kept while the speed is within this factor of 1. */
#define SPEED_LATITUDE 3.0

static void write_rules(struct sphere_system *system)
{
    const struct job *job = system->setup->job;
    const struct box *box = &system->setup->state->box;
    struct rules *rules = &system->domain.rules;
    for (int axis = 0; axis < system->dimensions; axis++) {
        rules->edge[axis] = box->cell[axis][axis] / length_unit(system);
        rules->middle[axis] = box->origin[axis] / length_unit(system) + rules->edge[axis] / 2;
        rules->walled[axis] = box->boundary[axis] == BOUNDARY_WALL;
        rules->inverse_period[axis] = rules->walled[axis] ? 0 : 1 / rules->edge[axis];
        rules->has_walls |= rules->walled[axis];
    }
    for (int a = 0; a < job->species_count; a++) {
        rules->mass[a] = job->species[a].mass / system->mass_unit;
        for (int b = 0; b < job->species_count; b++)
            rules->share[a][b] = 2 * job->species[b].mass / (job->species[a].mass + job->species[b].mass);
    }
    rules->size = system->growth != NULL ? system->growth->size : 1;
}

static bool build_domain(struct sphere_system *system, struct columns *atoms, double growth, double hottest)
{
    struct domain *domain = &system->domain;
    if (system->halo != NULL && !halo_deal(system, atoms, atoms))
        return false;
    domain_open(domain, system->setup->simd, atoms->rows, rows_cargo_size(atoms));
    domain->now = system->clock.now;
    domain->hottest = hottest;
    write_rules(system);
    domain->rules.growth = growth;
    tune_search(system, system->growth != NULL ? growth_outlook(system->growth) : 1);
    rows_import(system, atoms);
    columns_free(atoms);
    /* The tables are not on the heap, so they would never use what it has kept. */
    malloc_trim(0);
    if (system->halo != NULL && !halo_fill(system))
        return false;
    domain_start(domain);
    system->moves = 0;
    return true;
}

bool system_load(struct sphere_system *system, struct columns *atoms)
{
    columns_append(&system->model, atoms, NULL, 0);
    columns_remove(&system->model, COLUMN_AGE);
    return build_domain(system, atoms, 0, INFINITY);
}

/* The columns are in the run's units, so the engine's may change on the way. */
static bool rebuild(struct sphere_system *system, int time_shift)
{
    struct domain *domain = &system->domain;
    struct columns atoms = {0};
    __int128 sums[SUM_COUNT];
    double growth = domain->rules.growth, hottest = domain->hottest;
    memcpy(sums, domain->sums, sizeof sums);
    rows_export(system, true, &atoms);
    system->clock.now = domain->now;
    system->clock.time_exponent += time_shift;
    system->speed = ldexp(system->speed, time_shift);
    domain_close(domain);
    bool ok = build_domain(system, &atoms, growth, hottest);
    memcpy(domain->sums, sums, sizeof sums);
    columns_free(&atoms);
    return ok;
}

bool system_reload(struct sphere_system *system)
{
    return rebuild(system, 0);
}

/* One task needs no windows, only the reduction that every step must make. */
static bool run_alone(struct sphere_system *system, int64_t end, struct window_verdict *verdict)
{
    struct domain *domain = &system->domain;
    domain_run(domain, end);
    *verdict =
        (struct window_verdict){.stands = true, .trouble = domain->trouble, .moves = domain_moves(domain)};
    return team_reduce(system->setup->team, (struct reduction){0});
}

bool system_run(struct sphere_system *system, int64_t end, bool *ran_away)
{
    struct domain *domain = &system->domain;
    do {
        struct window_verdict verdict;
        if (!(system->halo != NULL ? halo_run_window : run_alone)(system, end, &verdict))
            return false;
        for (int k = 0; k < TALLY_COUNT; k++) {
            system->setup->tally[k] += domain->tally[k];
            domain->tally[k] = 0;
        }
        *ran_away = verdict.trouble == TROUBLE_RUNAWAY;
        if (*ran_away)
            return true;
        bool is_crowded = verdict.trouble == TROUBLE_CROWDED;
        bool is_mixed =
            (system->moves += verdict.moves) > MOVES_BEFORE_SORTING * system->setup->job->atom_count;
        if (is_crowded)
            system->crowding++;
        else if (is_mixed && system->crowding > 0)
            system->crowding--;
        if ((is_crowded || is_mixed || !verdict.stands) && !system_reload(system))
            return false;
    } while (domain->now < end);
    return true;
}

bool system_reset_clock(struct sphere_system *system)
{
    struct domain *domain = &system->domain;
    if (!pressure_close_flights(system))
        return false;
    for (int slot = 1; slot < domain->slots; slot++) {
        struct sphere *s = sphere_of(domain, slot);
        if (!is_dummy(s))
            set_state(&domain->rules, s, domain->image[slot], position_at(s, domain->now), load3(s->v), 0);
    }
    domain->paced_since -= domain->now;
    domain->now = system->clock.sums_since = 0;
    return true;
}

bool system_suit_units(struct sphere_system *system, double speed)
{
    if (speed == 0)
        return true;
    system->speed = speed;
    if (speed < SPEED_LATITUDE && speed > 1 / SPEED_LATITUDE)
        return true;
    system->clock.fraction = 0;
    return rebuild(system, -ilogb(speed * M_SQRT2));
}
