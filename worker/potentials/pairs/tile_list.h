/* The tiles that hold a pair within reach. That is only a superset of the interacting pairs, so when it is
 * built changes no result. */
#ifndef WORKER_POTENTIALS_PAIRS_TILE_LIST_H
#define WORKER_POTENTIALS_PAIRS_TILE_LIST_H

#include "worker/potentials/pairs/tile.h"

/* A tag is a cluster's number times eight, which an address can scale for free. A row's own also has the
 * number of its strip, and ROW_BEGINS. */
enum { ROW_BEGINS = 1 };

INLINE size_t tag_of(size_t cluster)
{
    return cluster * 8;
}

INLINE size_t cluster_of(size_t tag)
{
    return tag / 8;
}

INLINE int strip_of(size_t tag)
{
    return (int)(tag / 2 % STRIPS);
}

/* The element of an array of clusters, for a tag that is not a row's own. */
#define TAGGED(array, tag) ((__typeof__(array))((char *)(array) + (tag) * (sizeof *(array) / 8)))

/* A strip, and its tiles with other clusters. */
struct row {
    uint32_t own, tiles;
    size_t first;
};

/* A slice is a stretch of rows that takes some 20 us. */
enum { SLICE_ROWS = 1024, SLICE_TILES = 4096 };

struct tile_list {
    struct row *row;
    uint32_t *other;     /* the tag of each tile's other cluster */
    size_t *slice_start; /* each slice's first row, then the number of rows */
    size_t rows, tiles, slices;
    size_t row_room, other_room, slice_room;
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
