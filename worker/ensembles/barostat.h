/* The equations of Martyna, Tobias and Klein (1994), with friction and noise on the piston in place of its
 * chain. The piston is kicked once in a few steps, and the box moves halfway between two kicks. That order
 * reads the same backwards, so the conserved quantity does not drift. */
#ifndef WORKER_ENSEMBLES_BAROSTAT_H
#define WORKER_ENSEMBLES_BAROSTAT_H

#include "worker/ensembles/system.h"

/* Before each step. */
bool barostat_kick(const struct system *system, struct error *err);

enum drift_side { BEFORE_DRIFT, AFTER_DRIFT };

/* On both sides of each step's drift. */
bool barostat_move(const struct system *system, enum drift_side side, struct error *err);

#endif
