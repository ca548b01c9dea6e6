/* Conjugate gradients (Polak and Ribiere), at one evaluation of the forces in each step. The line search
 * looks at slopes alone: near a minimum, differences of energy drown in rounding long before the forces do.
 */
#ifndef WORKER_ENSEMBLES_MINIMIZE_H
#define WORKER_ENSEMBLES_MINIMIZE_H

#include "worker/ensembles/system.h"

struct minimizer;

/* NULL on failure. `system` outlives it. */
struct minimizer *minimizer_open(const struct system *system, struct error *err);
void minimizer_close(struct minimizer *minimizer); /* accepts NULL */
bool minimizer_advance(struct minimizer *minimizer, bool with_energy, struct error *err);
/* Removes the columns that an earlier stage's minimizer left on the atoms. */
void minimizer_clear(struct columns *atoms);

#endif
