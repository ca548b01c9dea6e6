/* Two lists of tiles. The long one holds every pair within reach, and is built seldom. Every few steps it is
 * pruned to the tiles that could come within the cutoff before the next pruning, which costs far less than
 * computing them. Both are only supersets of the interacting pairs, so their timing changes no result. */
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
#define TAGGED(array, tag) ((typeof(array))((char *)(array) + (tag) * (sizeof *(array) / 8)))

/* A strip, and its tiles with other clusters. */
struct row {
    uint32_t own;
    uint32_t first; /* within the slice */
    /* The core was within the cutoff at the build. So few tiles leave it that only the fringe is pruned. */
    uint32_t core, fringe;
    uint32_t tiles; /* those kept: the core, and the front of the fringe */
};

INLINE size_t listed_in(const struct row *row)
{
    return (size_t)row->core + row->fringe;
}

/* A slice is a stretch of rows that takes some 20 us. */
enum { SLICE_ROWS = 1024, SLICE_TILES = 8192 };

/* There are valid tags this far past a slice's end. */
enum { LOOK_AHEAD = 96 };

struct slice {
    size_t first_row, first_tile;
    double good_until; /* the domain's `closing` up to which the kept tiles suffice */
};

struct tile_list {
    struct row *row;
    uint32_t *listed;    /* the tag of each tile's other cluster */
    uint32_t *spare;     /* for one row's fringe */
    uint64_t *in_reach;  /* a bit for each tile in one slice's fringes */
    struct slice *slice; /* one more marks the end */
    size_t rows, tiles, slices;
    size_t row_room, listed_room, spare_room, in_reach_room, slice_room;
};

/* Only the border has tiles with other tasks' atoms. */
struct tile_lists {
    struct tile_list interior, border;
};

/* What a pass needs of a slice. */
struct rows {
    const struct row *row;
    size_t count;
    const uint32_t *other;
};

#define tile_lists_build KERNEL(tile_lists_build)
#define tile_lists_free KERNEL(tile_lists_free)
#define tile_list_rows KERNEL(tile_list_rows)
void tile_lists_build(struct tile_lists *lists, struct domain *domain);
void tile_lists_free(struct tile_lists *lists);
/* Prunes the slice if that is due. `closing` is the domain's, for the atoms that the list has. */
struct rows tile_list_rows(struct tile_list *list, size_t slice, const struct domain *domain,
                           struct closing closing);

#endif
