/* Finds the clusters that may have an atom within reach of an own cluster's. Time and memory follow the
 * atoms, however they are spread, and the coordinates of the clusters found can be subtracted safely. */
#ifndef WORKER_FORCES_SEARCH_H
#define WORKER_FORCES_SEARCH_H

#include "worker/forces/domain.h"

/* Candidates may be read, and overwritten, this far past their count. */
enum { SEARCH_SLACK = 16 };

struct candidates {
    uint32_t *cluster; /* in no particular order; valid until the next call */
    size_t count;
};

/* Only within a potential's `build`, for each own cluster in turn from 0. The cluster itself is never listed.
 * Under SHELL_HALF, neither are the own clusters before it. About half of those listed are truly in reach. */
struct candidates search_near(struct domain *domain, size_t cluster);

#endif
