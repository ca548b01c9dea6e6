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
    double heat;      /* an energy */
    double flow[3];   /* a velocity */
    double inertia;   /* the mass, as an energy over a velocity squared */
    double kinetic;   /* heat and flow together */
    double tensor[6]; /* the sum of m v v: xx yy zz xy xz yz */
};

bool motion_sum(const struct system *system, struct selection selection, struct motion *out);
/* velocity = factor x velocity + shift, along each axis */
void motion_transform(const struct system *system, struct selection selection, const double factor[3],
                      const double shift[3]);
/* Gives the driven atoms their velocities, and exempts them from kicks. */
bool motion_drive(const struct system *system);
/* Leaves only the heat in the tensor. */
void motion_remove_flow(struct motion *motion);

#endif
