/* Measures and changes the velocities of all spheres, in the engine's units. Copies are changed as their
 * owners change them, so nothing is sent but totals. A change needs a clock that has just been reset. */
#ifndef WORKER_SPHERES_THERMOSTAT_H
#define WORKER_SPHERES_THERMOSTAT_H

#include "worker/spheres/system.h"

struct motion_totals {
    double tensor[6]; /* of m v v: xx yy zz, xy yz zx */
    double twice_energy;
    double hottest; /* the largest m v^2 */
    double momentum[3];
};

bool motion_measure(const struct sphere_system *system, struct motion_totals *out);
double twice_energy_at(const struct sphere_system *system, double temperature);
/* The `speed` of the system. */
double thermal_speed(const struct sphere_system *system, double twice_energy);

/* Spheres that are all at rest stay so. Returns twice the new energy. */
double rescale_velocities(struct sphere_system *system, double twice_energy, double twice_target);
void book_heat(struct sphere_system *system, double twice_before, double twice_after);
/* Ends a step of `nvt`. */
bool thermostat_apply(struct sphere_system *system);

#endif
