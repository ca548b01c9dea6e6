/* The pressure of hard spheres, as its mean since the last thermo row. Integers are summed between resets of
 * the clock, and join the account's doubles only at times that do not depend on the layout. */
#ifndef WORKER_SPHERES_PRESSURE_H
#define WORKER_SPHERES_PRESSURE_H

#include "worker/spheres/system.h"

/* Moves all sums into the account, with the flights that are under way. */
bool pressure_close_flights(struct sphere_system *system);
/* Fills in a row, and begins the next mean. */
bool pressure_measure(struct sphere_system *system, struct thermo *out);

#endif
