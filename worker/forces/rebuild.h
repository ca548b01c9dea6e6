/* When the lists no longer hold, and all that is done then. */
#ifndef WORKER_FORCES_REBUILD_H
#define WORKER_FORCES_REBUILD_H

#include "worker/forces/patch.h"

/* Whether a pair with one of this task's atoms might be missed, if the other has moved no farther. */
bool lists_are_stale(const struct patch *patch);
/* All tasks together: hands atoms to their owners, sorts them, chooses ghosts, and builds the lists. Every
 * cluster is then in place. False if the patch has failed or the team was interrupted. */
bool rebuild(struct patch *patch);

#endif
