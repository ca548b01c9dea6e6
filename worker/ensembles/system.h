/* What the parts of an ensemble share. They keep their own state in the state's two sets of values and hold
 * only pointers to it, so a checkpoint is always up to date. */
#ifndef WORKER_ENSEMBLES_SYSTEM_H
#define WORKER_ENSEMBLES_SYSTEM_H

#include <math.h>

#include "worker/forces/dynamics.h"

struct system {
    const struct engine_setup *setup;
    const struct job *job;
    const struct stage *stage;
    const struct units *units;
    struct state *state;
    struct dynamics *dynamics;
    /* The energy that thermostats and barostats have taken since the run began. The total energy plus this is
     * the conserved quantity. */
    double *reservoir;
    double *speed_scale; /* motion_sum's last, which saves it time and changes no result */
};

/* Zeros when the stage begins. */
static inline double *stage_values(const struct system *system, const char *name, size_t count)
{
    return columns_values(&system->state->stage_values, name, TYPE_F64, count);
}

static inline int64_t steps_taken(const struct system *system)
{
    return system->state->step - system->state->stage_start;
}

/* Whatever needs a global sum acts once in so many steps, and at least `visits` times in its coupling time.
 */
static inline int coupling_interval(const struct system *system, double tau, int visits)
{
    enum { LONGEST_INTERVAL = 10 };
    return (int)fmin(fmax(tau / (visits * system->stage->timestep) + 1e-6, 1), LONGEST_INTERVAL);
}

/* Boltzmann's constant times the target temperature, in the middle of the next `interval` steps. */
static inline double target_thermal_energy(const struct system *system, int interval)
{
    const double *ramp = system->stage->temperature;
    double done = fmin(((double)steps_taken(system) + 0.5 * interval) / (double)system->stage->steps, 1);
    return system->units->boltzmann * (ramp[0] + (ramp[1] - ramp[0]) * done);
}

#endif
