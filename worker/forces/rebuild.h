/* When the lists no longer hold, and all that is done then. */
#ifndef WORKER_FORCES_REBUILD_H
#define WORKER_FORCES_REBUILD_H

#include "worker/forces/patch.h"

/* Whether a pair with one of this task's atoms might be missed, if the other has moved no farther. */
bool lists_are_stale(struct patch *patch);
/* All tasks together: hands atoms to their owners, sorts them, chooses ghosts, and builds the lists. Every
 * cluster is then in place. False if the patch has failed or the team was interrupted. */
bool rebuild(struct patch *patch);

/* Once the domain has its cutoff and quanta. */
void set_list_limits(struct patch *patch);
/* From the distance by which two atoms may close in a step, and the width of the densest clusters. All tasks
 * give the same numbers, before `rebuild`. */
void fit_skin(struct patch *patch, double each_step, double width);

#endif
