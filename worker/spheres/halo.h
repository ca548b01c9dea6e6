/* Spatial domains. Each task simulates its own spheres and a halo of copies through a short window of time,
 * alone. Owners then send the history of every sphere that others hold too. Copies near the halo's edge will
 * have gone wrong, and are overwritten. The window stands unless a wrong copy may have touched the brick.
 *
 * That suffices: the first false or missing collision has its point of contact in some brick, whose task
 * would disagree with an owner. A window that falls is undone, and tried again shorter and with a wider halo.
 */
#ifndef WORKER_SPHERES_HALO_H
#define WORKER_SPHERES_HALO_H

#include "worker/spheres/system.h"

/* The same in all tasks. */
struct window_verdict {
    bool stands; /* if not, the own spheres are back at the window's start, and must be reloaded */
    enum trouble trouble;
    int64_t moves;
};

struct halo *halo_new(void);
void sphere_halo_free(struct halo *halo); /* accepts NULL */

/* All tasks make these calls together, and they fail only if the team is interrupted. */

/* Sends each row of `atoms` to the brick where the same row of `guide` is now. They may be one set. */
bool halo_deal(const struct sphere_system *system, const struct columns *guide, struct columns *atoms);
/* Adds the copies to a domain that has its own spheres, and narrows its grid to them. */
bool halo_fill(struct sphere_system *system);
/* Tries one window, which ends at `end` or before. */
bool halo_run_window(struct sphere_system *system, int64_t end, struct window_verdict *verdict);

#endif
