/* What a stage does with the forces: thermostats, barostats, deformation, driven groups and minimisation. The
 * force engine hands every step over to it. Calls are made and fail as an engine's are. */
#ifndef WORKER_ENSEMBLES_ENSEMBLE_H
#define WORKER_ENSEMBLES_ENSEMBLE_H

#include "worker/forces/dynamics.h"

struct ensemble;

/* The forces are known by now. NULL on failure. */
struct ensemble *ensemble_open(const struct engine_setup *setup, struct dynamics *dynamics,
                               struct error *err);
void ensemble_close(struct ensemble *ensemble); /* accepts NULL */
/* Leaves the forces known for the new positions. */
bool ensemble_advance(struct ensemble *ensemble, bool with_energy, struct error *err);
bool ensemble_measure(struct ensemble *ensemble, struct thermo *out, struct error *err);

#endif
