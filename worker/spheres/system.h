/* What the parts of the sphere engine share. docs/hard-spheres.md describes the method. */
#ifndef WORKER_SPHERES_SYSTEM_H
#define WORKER_SPHERES_SYSTEM_H

#include "worker/engine.h"
#include "worker/spheres/domain.h"

/* What a checkpoint holds besides the spheres and the sums: append only. */
struct sphere_clock {
    int64_t now;
    int64_t fraction;                       /* of a tick, in 2^-32, that the steps so far have left over */
    int64_t length_exponent, time_exponent; /* the engine's units are 2 to these, in the run's */
    int64_t sums_since;                     /* the tick from which the domains' sums count */
    int64_t collisions;                     /* before that */
};

/* Likewise, in the run's units of mass, length and time. */
struct sphere_account {
    double sums[SUM_COLLISIONS], time; /* from the last thermo row until `sums_since` */
    double heat;                       /* the kinetic energy that thermostats and growth have added */
};

/* Of all spheres, in the engine's units and at size 1. */
struct census {
    double largest, smallest; /* diameters */
    double volume;
};

struct sphere_system {
    const struct engine_setup *setup;
    const struct stage *stage;
    int dimensions;
    struct sphere_clock clock; /* its `now` is current only in a checkpoint */
    struct sphere_account account;
    struct growth *growth; /* in the state; NULL unless the stage is `grow` */
    double mass_unit;
    struct census census;
    double speed;         /* thermal, of the lightest species along one axis */
    struct columns model; /* the atoms' columns, without rows */
    int crowding;         /* how often lists have been too long */
    int64_t moves;        /* all tasks' changes of shell since the spheres were sorted */
    struct halo *halo;    /* NULL for one task */
    struct domain domain;
};

/* All tasks make these calls together, and they fail only if the team is interrupted. */

/* Takes over the atoms, which may be anywhere, and builds the domain. */
bool system_load(struct sphere_system *system, struct columns *atoms);
/* Sorts the spheres in space, deals them to the bricks and tunes the search anew. */
bool system_reload(struct sphere_system *system);
/* Handles the events before `end`. `*ran_away` tells whether growth made that impossible. */
bool system_run(struct sphere_system *system, int64_t end, bool *ran_away);
/* Moves all spheres to the present and sets the clock to 0. The domain must then be replanned. */
bool system_reset_clock(struct sphere_system *system);
/* After a reset: notes the spheres' new `speed`, and changes the unit of time if that is far from 1. */
bool system_suit_units(struct sphere_system *system, double speed);

static inline double length_unit(const struct sphere_system *system)
{
    return ldexp(1, (int)system->clock.length_exponent);
}

static inline double time_unit(const struct sphere_system *system)
{
    return ldexp(1, (int)system->clock.time_exponent);
}

static inline double speed_unit(const struct sphere_system *system)
{
    return length_unit(system) / time_unit(system);
}

/* Of m v^2. */
static inline double energy_unit(const struct sphere_system *system)
{
    return system->mass_unit * speed_unit(system) * speed_unit(system);
}

#endif
