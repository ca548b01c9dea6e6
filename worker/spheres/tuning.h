/* Chooses shells, lists and cells for the spheres at hand. */
#ifndef WORKER_SPHERES_TUNING_H
#define WORKER_SPHERES_TUNING_H

#include "worker/spheres/system.h"

/* Sets the domain's tuning from its rules and the census, with a grid for the whole box. */
void tune_search(struct sphere_system *system, double largest_size);

#endif
