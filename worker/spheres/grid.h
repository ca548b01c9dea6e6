/* Cells that hold points, in fixed-point coordinates. All points within the grid's range of one lie in the 27
 * cells around it. In a staggered grid (Soran and Sevilgen) every second layer is shifted by half a cell, and
 * 17 are enough. In two dimensions the counts are 9 and 7. */
#ifndef WORKER_SPHERES_GRID_H
#define WORKER_SPHERES_GRID_H

#include <stddef.h>

#include "worker/spheres/lanes.h"

enum { STENCIL_ROOM = 32 }; /* whole vectors for 27 cells */

/* Eight points of one cell. An empty place has slot 0. */
struct block {
    uint32_t x[3][8];
    int32_t slot[8];
};

/* The steps from a cell to those around it, itself included. */
struct stencil {
    int32_t step[3][STENCIL_ROOM];
    int count;
};

/* Arrays of four go by the axes of space, and are loaded as vectors. */
struct grid {
    int32_t cells[4];
    int32_t period[4];   /* `cells`, or 0 if the axis does not wrap: its outer cells then reach to infinity */
    uint32_t middle[4];  /* of the span that the cells cover */
    double per_fixed[4]; /* cells in a unit of the coordinate */
    double centre[2][4]; /* `middle` in cells, for a plain layer and a shifted one */
    bool staggered;
    int across; /* the axis that runs across the layers */
    struct stencil stencil[2];

    /* Cell c is a chain of blocks that begins with block c. Only its last block has empty places. */
    uint32_t *length; /* by cell */
    struct block *block;
    float (*radius)[8]; /* by block; NULL unless the points have sizes */
    uint32_t *next;     /* by block; 0 at the end */
    uint32_t spare;     /* a chain of empty blocks */
    size_t blocks, block_room;
};

/* Lengths are in the engine's units. */
struct grid_request {
    int dimensions;
    bool staggered, has_sizes;
    double range, width; /* a cell is as near `width` as `range` and the layout allow */
    struct grid_span {
        uint32_t middle;
        double length, to_fixed;
        bool wraps;
    } span[3];
};

struct grid_place {
    int32_t at[4];
    bool shifted;
};

void grid_open(struct grid *grid, const struct grid_request *request);
void grid_close(struct grid *grid);
/* Chains an empty block to `last`, and returns it. */
uint32_t grid_extend(struct grid *grid, uint32_t last);

/* In cells, from the start of each axis. */
INLINE f64x4 grid_coordinates(const struct grid *grid, u32x4 x, bool shifted)
{
    return CONVERT((i32x4)(x - *(const u32x4 *)grid->middle), f64x4) * load4(grid->per_fixed) +
           load4(grid->centre[shifted]);
}

INLINE struct grid_place grid_locate_in(const struct grid *grid, u32x4 x, bool shifted)
{
    struct grid_place place = {.shifted = shifted};
    i32x4 at = CONVERT(grid_coordinates(grid, x, shifted), i32x4), cells = *(const i32x4 *)grid->cells;
    i32x4 is_past = at >= cells, wraps = *(const i32x4 *)grid->period != 0;
    *(i32x4 *)place.at = (at & ~is_past & (at > 0)) | ((cells - 1) & is_past & ~wraps);
    return place;
}

INLINE struct grid_place grid_locate(const struct grid *grid, u32x4 x)
{
    struct grid_place place = grid_locate_in(grid, x, false);
    return grid->staggered ? grid_locate_in(grid, x, place.at[grid->across] & 1) : place;
}

INLINE uint32_t grid_cell(const struct grid *grid, const struct grid_place *place)
{
    return (uint32_t)((place->at[2] * grid->cells[1] + place->at[1]) * grid->cells[0] + place->at[0]);
}

INLINE int grid_cells_around(const struct grid *grid, const struct grid_place *place,
                             int32_t out[STENCIL_ROOM])
{
    const struct stencil *stencil = &grid->stencil[place->shifted];
    int found = 0;
    for (int k = 0; k < stencil->count; k += 8) {
        i32x8 cell = {0}, exists = EIGHT_PLACES < stencil->count - k;
        UNROLL
        for (int axis = 2; axis >= 0; axis--) {
            i32x8 at = *(const i32x8 *)&stencil->step[axis][k] + place->at[axis];
            at += ((at < 0) & grid->period[axis]) - ((at >= grid->cells[axis]) & grid->period[axis]);
            exists &= (u32x8)at < (uint32_t)grid->cells[axis];
            cell = cell * grid->cells[axis] + at;
        }
        found += pack8(out + found, cell, exists);
    }
    return found;
}

INLINE void grid_enter(struct grid *grid, uint32_t cell, int32_t slot, u32x4 x, float radius)
{
    uint32_t last = cell, length = grid->length[cell]++, lane = length % 8;
    while (grid->next[last] != 0)
        last = grid->next[last];
    if (UNLIKELY(lane == 0 && length > 0))
        last = grid_extend(grid, last);
    struct block *block = &grid->block[last];
    UNROLL
    for (int axis = 0; axis < 3; axis++)
        block->x[axis][lane] = x[axis];
    block->slot[lane] = slot;
    if (grid->radius != NULL)
        grid->radius[last][lane] = radius;
}

/* The cell's last point fills the gap. */
INLINE void grid_leave(struct grid *grid, uint32_t cell, int32_t slot)
{
    uint32_t length = --grid->length[cell], end = length % 8, last = cell, before_last = cell, holder = cell;
    while (grid->next[last] != 0) {
        before_last = last;
        last = grid->next[last];
        holder = lane_set(*(i32x8 *)grid->block[last].slot == slot) != 0 ? last : holder;
    }
    struct block *gap = &grid->block[holder], *tail = &grid->block[last];
    int lane = __builtin_ctz(lane_set(*(i32x8 *)gap->slot == slot));
    UNROLL
    for (int axis = 0; axis < 3; axis++)
        gap->x[axis][lane] = tail->x[axis][end];
    gap->slot[lane] = tail->slot[end];
    tail->slot[end] = 0;
    if (grid->radius != NULL)
        grid->radius[holder][lane] = grid->radius[last][end];
    if (UNLIKELY(end == 0 && length > 0)) {
        grid->next[before_last] = 0;
        grid->next[last] = grid->spare;
        grid->spare = last;
    }
}

#endif
