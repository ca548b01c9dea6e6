/* The tiles that hold a pair within reach. That is only a superset of the interacting pairs, so when it is
 * built changes no result. */
#ifndef WORKER_POTENTIALS_PAIRS_TILE_LIST_H
#define WORKER_POTENTIALS_PAIRS_TILE_LIST_H

#include "worker/potentials/pairs/tile.h"

/* A strip's tile against its own cluster is not listed. */
struct listed_cluster {
    uint32_t cluster;
    uint32_t tiles[STRIPS];
};

/* A stretch of the list that takes some 20 us. */
struct slice {
    size_t first_cluster, first_tile;
};

struct tile_list {
    struct listed_cluster *own;
    uint32_t *other;     /* each tile's other cluster, strip after strip */
    struct slice *slice; /* and one more, for the end */
    size_t own_count, tiles, slices;
    size_t own_room, other_room, slice_room;
};

/* Only the border has tiles with other tasks' atoms. */
struct tile_lists {
    struct tile_list interior, border;
};

#define tile_lists_build KERNEL(tile_lists_build)
#define tile_lists_free KERNEL(tile_lists_free)
void tile_lists_build(struct tile_lists *lists, struct domain *domain);
void tile_lists_free(struct tile_lists *lists);

#endif
