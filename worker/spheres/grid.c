#include "worker/spheres/grid.h"

#include "worker/spheres/table.h"

/* Half a shifted cell must cover the range, and periodic layers must alternate all the way round. */
static int cells_along(const struct grid_request *request, const struct grid_span *span, bool is_across)
{
    double narrowest = request->range * (request->staggered && !is_across ? 2 : 1);
    int cells = (int)fmax(fmin(floor(span->length / narrowest), rint(span->length / request->width)), 1);
    return request->staggered && is_across && span->wraps && cells > 1 ? cells - cells % 2 : cells;
}

/* A cell faces only two along each axis of a layer that is shifted against its own. Where there are fewer
 * cells than steps, the steps that would come to a cell twice are left out. */
static bool is_step(const struct grid *grid, const int step[3], bool shifted)
{
    bool is_offset = grid->staggered && step[grid->across] != 0;
    for (int axis = 0; axis < 3; axis++) {
        bool faces_two = is_offset && axis != grid->across;
        if (step[axis] != 0 && (grid->cells[axis] == 1 || (faces_two && step[axis] == (shifted ? 1 : -1))))
            return false;
        if (step[axis] == -1 && grid->period[axis] == 2 && !faces_two)
            return false;
    }
    return true;
}

static void draw_stencil(struct grid *grid, bool shifted)
{
    struct stencil *stencil = &grid->stencil[shifted];
    for (int k = 0; k < 3 * 3 * 3; k++) {
        int step[3] = {k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1};
        for (int axis = 0; axis < 3; axis++)
            stencil->step[axis][stencil->count] = step[axis];
        stencil->count += is_step(grid, step, shifted);
    }
}

void grid_open(struct grid *grid, const struct grid_request *request)
{
    *grid = (struct grid){.cells = {1, 1, 1, 1},
                          .staggered = request->staggered,
                          .across = request->dimensions - 1,
                          .blocks = 1};
    for (int axis = 0; axis < request->dimensions; axis++) {
        const struct grid_span *span = &request->span[axis];
        int cells = grid->cells[axis] = cells_along(request, span, axis == grid->across);
        grid->period[axis] = span->wraps ? cells : 0;
        grid->middle[axis] = span->middle;
        grid->per_fixed[axis] = cells / (span->length * span->to_fixed);
        grid->centre[false][axis] = 0.5 * cells;
        grid->centre[true][axis] = 0.5 * (cells + (axis != grid->across));
        grid->blocks *= (size_t)cells;
    }
    draw_stencil(grid, false);
    draw_stencil(grid, true);
    grid->block_room = 2 * grid->blocks;
    TABLE_GROW(grid->length, grid->blocks);
    TABLE_GROW(grid->block, grid->block_room);
    TABLE_GROW(grid->next, grid->block_room);
    if (request->has_sizes)
        TABLE_GROW(grid->radius, grid->block_room);
}

void grid_close(struct grid *grid)
{
    table_free(grid->length);
    table_free(grid->block);
    table_free(grid->radius);
    table_free(grid->next);
    *grid = (struct grid){0};
}

uint32_t grid_extend(struct grid *grid, uint32_t last)
{
    if (grid->spare == 0) {
        if (grid->blocks == grid->block_room) {
            grid->block_room *= 2;
            TABLE_GROW(grid->block, grid->block_room);
            TABLE_GROW(grid->next, grid->block_room);
            if (grid->radius != NULL)
                TABLE_GROW(grid->radius, grid->block_room);
        }
        grid->spare = (uint32_t)grid->blocks++;
    }
    uint32_t block = grid->next[last] = grid->spare;
    grid->spare = grid->next[block];
    grid->next[block] = 0;
    return block;
}
