/* The motion of a set of atoms, split into the flow of their centre of mass and the heat around it.
 * Temperatures and thermostats concern the heat alone. Its degrees of freedom are those of one atom fewer,
 * whether or not walls and driven atoms let the momentum change. */
#ifndef WORKER_ENSEMBLES_MOTION_H
#define WORKER_ENSEMBLES_MOTION_H

#include "worker/ensembles/groups.h"
#include "worker/ensembles/system.h"

/* Of the whole system, with the same bits on every task. */
struct motion {
    double freedoms;
    double heat;    /* an energy */
    double flow[3]; /* a velocity */
    double inertia; /* the mass, as an energy over a velocity squared */
    double kinetic; /* heat and flow together */
};

bool motion_sum(const struct system *system, struct selection selection, struct motion *out);
/* velocity = factor x velocity + shift, along each axis */
void motion_transform(const struct system *system, struct selection selection, const double factor[3],
                      const double shift[3]);
/* Gives the driven atoms their velocities, and exempts them from kicks. */
bool motion_drive(const struct system *system);
/* The sum of m v v that the pressure leaves out: that of the driven atoms, and of the flow that they impose
 * on the others. Zeros if none is driven. `free_motion` is that of free_atoms. */
bool motion_imposed(const struct system *system, const struct motion *free_motion, double tensor[6]);

#endif
