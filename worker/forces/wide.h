/* The parts of forces that are too large for the narrow sums. Few clusters have any. */
#ifndef WORKER_FORCES_WIDE_H
#define WORKER_FORCES_WIDE_H

#include "worker/forces/domain.h"

struct wide_force {
    size_t cluster;
    __int128 axis[3][CLUSTER];
};

struct wide_forces {
    struct wide_force *entry;
    uint32_t *number; /* of each cluster's entry, counting from 1; or 0 */
    size_t count, entry_room, number_room;
};

void wide_free(struct wide_forces *wide);
void wide_clear(struct wide_forces *wide);
/* Clears it, for so many clusters. */
void wide_fit(struct wide_forces *wide, size_t clusters);
/* The cluster's entry, which is added if missing. Valid until the next call. */
struct wide_force *wide_entry(struct wide_forces *wide, size_t cluster);

/* NULL if the cluster has none. */
static inline const struct wide_force *wide_find(const struct wide_forces *wide, size_t cluster)
{
    return wide->count == 0 || wide->number[cluster] == 0 ? NULL : &wide->entry[wide->number[cluster] - 1];
}

#endif
