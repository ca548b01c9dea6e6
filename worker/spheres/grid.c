#include "worker/spheres/grid.h"

#include <string.h>

#include "worker/spheres/table.h"

/* Half a shifted cell must cover the range, and a periodic stack of layers must alternate all the way round.
 */
static int cells_along(const struct grid_request *request, const struct grid_span *span, bool is_across)
{
    double narrowest = request->range * (request->staggered && !is_across ? 2 : 1);
    int cells = (int)fmax(fmin(floor(span->length / narrowest), rint(span->length / request->width)), 1);
    return request->staggered && is_across && span->wraps && cells > 1 ? cells - cells % 2 : cells;
}

void grid_open(struct grid *grid, const struct grid_request *request)
{
    static const int axes_of_space[2][3] = {{0, 2, 1}, {0, 1, 2}};
    *grid = (struct grid){.staggered = request->staggered, .blocks = 1};
    for (int k = 0; k < 3; k++) {
        int along = axes_of_space[request->dimensions == 3][k];
        const struct grid_span *span = &request->span[along];
        int cells = along < request->dimensions ? cells_along(request, span, k == LAYERS) : 1;
        grid->axis[k] = (struct grid_axis){along, cells, span->wraps, span->middle,
                                           cells / (span->length * span->to_fixed)};
        grid->blocks *= (size_t)cells;
    }
    TABLE_GROW(grid->cell, grid->blocks);
    TABLE_GROW(grid->more_room, grid->blocks);
    grid->block_room = 2 * grid->blocks;
    TABLE_GROW(grid->block, grid->block_room);
}

void grid_close(struct grid *grid)
{
    table_free(grid->cell);
    table_free(grid->more_room);
    table_free(grid->block);
    *grid = (struct grid){0};
}

void grid_extend(struct grid *grid, size_t cell)
{
    uint32_t old_room = grid->more_room[cell], room = 2 * old_room + 1;
    if (grid->blocks + room > grid->block_room) {
        grid->block_room = 2 * (grid->blocks + room);
        TABLE_GROW(grid->block, grid->block_room);
    }
    memcpy(&grid->block[grid->blocks], &grid->block[grid->cell[cell].more], old_room * sizeof *grid->block);
    grid->cell[cell].more = (uint32_t)grid->blocks;
    grid->more_room[cell] = room;
    grid->blocks += room;
}
