/* Changes of the box. Each Cartesian axis is stretched about the box's centre, so tilts follow their axis. */
#ifndef WORKER_ENSEMBLES_STRAIN_H
#define WORKER_ENSEMBLES_STRAIN_H

#include "worker/ensembles/system.h"

/* At every open: remembers the stage's first box. */
void strain_begin(const struct system *system);

struct stretch {
    double centre[3], factor[3];
};

/* Since the stage began. The factors are 1 in a box that has not changed. */
struct stretch strain_so_far(const struct state *state);

/* Carries the atoms along. Fails, on every task, if the box has collapsed or grown without bound. */
bool strain_stretch(const struct system *system, const double factor[3], struct error *err);
/* Gives the deformed axes their lengths at the end of the present step. */
bool strain_deform(const struct system *system, struct error *err);
/* After a failure of the forces: puts a collapse of the box first, if that is the likely cause. Returns
 * false. */
bool strain_explain(const struct system *system, struct error *err);

/* For each axis that is held at a pressure, the excess over that pressure times the volume; otherwise 0.
 * `tensor` is the pressure times the volume. Axes that change together get their mean. */
void strain_forces(const struct system *system, const double tensor[3], double force[3]);
int strain_held_axes(const struct stage *stage);

#endif
