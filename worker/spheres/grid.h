/* Cells that hold points, in fixed-point coordinates. All points within the grid's range of one lie in the 27
 * cells around it. In a staggered grid (Soran and Sevilgen) every second layer is shifted by half a cell, and
 * 17 are enough. In two dimensions the counts are 9 and 7. */
#ifndef WORKER_SPHERES_GRID_H
#define WORKER_SPHERES_GRID_H

#include <stddef.h>

#include "worker/spheres/lanes.h"

enum { LAYERS = 2 /* the grid's axis that runs across the layers */, MOST_CELLS_AROUND = 27 };

/* Eight points of one cell. An empty place has slot 0. */
struct block {
    uint32_t x[3][8];
    int32_t slot[8];
};

/* The first block of cell c is block c. The others lie together, from `more`. */
struct cell {
    uint32_t length, more;
};

struct grid_axis {
    int along; /* the axis of space */
    int cells;
    bool wraps;       /* if not, the outer cells reach to infinity */
    uint32_t middle;  /* of the span that the cells cover */
    double per_fixed; /* cells in a unit of the coordinate */
};

struct grid {
    struct grid_axis axis[3];
    bool staggered;
    struct cell *cell;
    struct block *block;
    uint32_t *more_room; /* by cell: how many blocks there are from `more` */
    size_t blocks, block_room;
};

/* Lengths are in the engine's units. */
struct grid_request {
    int dimensions;
    bool staggered;
    double range, width; /* a cell is as near `width` as `range` and the layout allow */
    struct grid_span {
        uint32_t middle;
        double length, to_fixed;
        bool wraps;
    } span[3];
};

void grid_open(struct grid *grid, const struct grid_request *request);
void grid_close(struct grid *grid);
/* Doubles the room of a full cell. */
void grid_extend(struct grid *grid, size_t cell);

/* In cells, from the start of the axis. */
INLINE double grid_coordinate(const struct grid_axis *axis, const uint32_t *x, bool shifted)
{
    return (int32_t)(x[axis->along] - axis->middle) * axis->per_fixed + 0.5 * (axis->cells + shifted);
}

INLINE int grid_index(const struct grid_axis *axis, const uint32_t *x, bool shifted)
{
    int index = (int)GREATER(grid_coordinate(axis, x, shifted), 0.0);
    return index < axis->cells ? index : axis->wraps && shifted ? 0 : axis->cells - 1;
}

/* Returns whether the cell's layer is shifted. */
INLINE bool grid_locate(const struct grid *grid, const uint32_t *x, int at[3])
{
    at[LAYERS] = grid_index(&grid->axis[LAYERS], x, false);
    bool shifted = grid->staggered & at[LAYERS] & 1;
    at[0] = grid_index(&grid->axis[0], x, shifted);
    at[1] = grid_index(&grid->axis[1], x, shifted);
    return shifted;
}

INLINE size_t grid_row(const struct grid *grid, int y, int layer)
{
    return ((size_t)layer * grid->axis[1].cells + y) * grid->axis[0].cells;
}

INLINE size_t grid_cell_of(const struct grid *grid, const uint32_t *x)
{
    int at[3];
    grid_locate(grid, x, at);
    return grid_row(grid, at[1], at[LAYERS]) + at[0];
}

/* Lists the distinct cells among `count` from `first`. */
INLINE int grid_run(const struct grid_axis *axis, int first, int count, int out[3])
{
    int found = 0, period = axis->wraps ? axis->cells : 0;
    for (int k = 0; k < count; k++) {
        int index = first + k;
        out[found] = index += (index < 0) * period - (index >= period) * period;
        found += ((unsigned)index < (unsigned)axis->cells) & (!axis->wraps | (k < period));
    }
    return found;
}

INLINE int grid_cells_around(const struct grid *grid, const uint32_t *x, uint32_t out[MOST_CELLS_AROUND])
{
    int at[3], xs[3], ys[3], layers[3], found = 0, x_count = 0, y_count = 0;
    bool shifted = grid_locate(grid, x, at);
    int layer_count = grid_run(&grid->axis[LAYERS], at[LAYERS] - 1, 3, layers);
    for (int layer = 0; layer < layer_count; layer++) {
        if (layer == 0 || grid->staggered) {
            bool offset = grid->staggered && layers[layer] != at[LAYERS];
            int back = offset ? shifted : 1, count = offset ? 2 : 3;
            x_count = grid_run(&grid->axis[0], at[0] - back, count, xs);
            y_count = grid_run(&grid->axis[1], at[1] - back, count, ys);
        }
        for (int y = 0; y < y_count; y++)
            for (int k = 0; k < x_count; k++)
                out[found++] = (uint32_t)(grid_row(grid, ys[y], layers[layer]) + xs[k]);
    }
    return found;
}

/* The block that holds a cell's point number `place`. */
INLINE struct block *grid_block(const struct grid *grid, size_t cell, uint32_t place)
{
    return &grid->block[place < 8 ? cell : grid->cell[cell].more + place / 8 - 1];
}

INLINE void grid_enter(struct grid *grid, int32_t slot, const uint32_t *x)
{
    size_t cell = grid_cell_of(grid, x);
    uint32_t place = grid->cell[cell].length;
    if (UNLIKELY(place >= 8 && place == 8 * (1 + grid->more_room[cell])))
        grid_extend(grid, cell);
    grid->cell[cell].length++;
    struct block *block = grid_block(grid, cell, place);
    for (int axis = 0; axis < 3; axis++)
        block->x[axis][place % 8] = x[axis];
    block->slot[place % 8] = slot;
}

INLINE void grid_leave(struct grid *grid, int32_t slot, const uint32_t *x)
{
    size_t cell = grid_cell_of(grid, x);
    uint32_t end = --grid->cell[cell].length, place = 0;
    struct block *block = &grid->block[cell], *last = grid_block(grid, cell, end);
    unsigned match;
    while ((match = lane_set(*(i32x8 *)block->slot == slot)) == 0)
        block = grid_block(grid, cell, place += 8);
    int lane = __builtin_ctz(match);
    for (int axis = 0; axis < 3; axis++)
        block->x[axis][lane] = last->x[axis][end % 8];
    block->slot[lane] = last->slot[end % 8];
    last->slot[end % 8] = 0;
}

#endif
