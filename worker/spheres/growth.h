/* The `grow` stage (Lubachevsky and Stillinger): diameters grow in proportion while the spheres collide.
 * Growth heats them, without limit as they jam. So a step is taken in spurts, each so short that it heats
 * them little, and velocities are rescaled after each. A jam shows as spurts that dwindle to nothing. */
#ifndef WORKER_SPHERES_GROWTH_H
#define WORKER_SPHERES_GROWTH_H

#include "worker/spheres/system.h"

/* A size multiplies the diameters in COLUMN_FULL_DIAMETER. Stored in checkpoints: append only. */
struct growth {
    double size, first_size, last_size;
    double spurt;        /* the most by which the size may grow at once, over the last size */
    double twice_energy; /* what velocities are rescaled to, in the run's units; 0 until it is known */
};

/* Finds or begins the stage's growth, and gives the atoms their base diameters. */
bool growth_open(struct sphere_system *system, struct columns *atoms);
/* The size to tune the search for. */
double growth_outlook(const struct growth *growth);
bool growth_step(struct sphere_system *system, struct error *err);

#endif
