#include "worker/spheres/pressure.h"

#include <string.h>

#include "worker/spheres/thermostat.h"
#include "worker/totals.h"

static void add_flights(const struct domain *domain, int64_t until, __int128 *sums)
{
    FOR_EACH_SPHERE(s, domain)
    if (!s->copy)
        add_stress(sums, flight_stress(&domain->rules, s, until));
}

/* `flights` gets this task's part of those that are under way. */
static bool settle_account(struct sphere_system *system, __int128 flights[SUM_COUNT])
{
    struct domain *domain = &system->domain;
    struct sphere_account *account = &system->account;
    add_flights(domain, domain->now, flights);
    for (int k = 0; k < SUM_COUNT; k++)
        domain->sums[k] += flights[k];
    if (!totals_add(system->setup->team, domain->sums, SUM_COUNT))
        return false;
    double momentum_unit = SUM_UNIT * system->mass_unit * speed_unit(system);
    for (int k = 0; k < SUM_COLLISIONS; k++)
        account->sums[k] +=
            (double)domain->sums[k] * momentum_unit * (k < SUM_WALLS ? length_unit(system) : 1);
    account->time += (double)(domain->now - system->clock.sums_since) * TICK * time_unit(system);
    system->clock.collisions += (int64_t)domain->sums[SUM_COLLISIONS];
    system->clock.sums_since = domain->now;
    memset(domain->sums, 0, sizeof domain->sums);
    return true;
}

bool pressure_close_flights(struct sphere_system *system)
{
    __int128 flights[SUM_COUNT] = {0};
    return settle_account(system, flights);
}

/* When no time has passed there is only the kinetic part. Along a walled axis, it is the walls' pressure. */
static double mean_pressure(const struct sphere_system *system, const struct motion_totals *motion, int k)
{
    const struct sphere_account *account = &system->account;
    const struct box *box = &system->setup->state->box;
    if (account->time == 0)
        return motion->tensor[k] * energy_unit(system) / box_volume(box);
    if (k < 3 && system->domain.rules.walled[k])
        return account->sums[SUM_WALLS + k] * box->cell[k][k] / (2 * account->time * box_volume(box));
    return account->sums[SUM_STRESS + k] / (account->time * box_volume(box));
}

bool pressure_measure(struct sphere_system *system, struct thermo *out)
{
    static const int thermo_order[6] = {0, 1, 2, 3, 5, 4};
    const struct units *units = units_of(system->setup->job->units);
    struct motion_totals motion;
    __int128 flights[SUM_COUNT] = {0};
    if (!settle_account(system, flights) || !motion_measure(system, &motion))
        return false;
    double kinetic = motion.twice_energy / 2 * energy_unit(system);
    *out = (struct thermo){.temperature = motion.twice_energy / twice_energy_at(system, 1),
                           .kinetic_energy = kinetic * units->mv2_energy,
                           .conserved = (kinetic - system->account.heat) * units->mv2_energy,
                           .collisions = system->clock.collisions};
    for (int k = 0; k < 6; k++)
        out->pressure[k] =
            mean_pressure(system, &motion, thermo_order[k]) * units->mv2_energy * units->pressure;
    system->account = (struct sphere_account){.heat = system->account.heat};
    /* Those flights will be counted whole when they end. */
    for (int k = 0; k < SUM_COUNT; k++)
        system->domain.sums[k] = -flights[k];
    return true;
}
