#include "master/input/sample/grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

/* Along x, this many cells in a row share a cache line of the table. */
enum { RUN_BITS = 4 };
/* A range reaches three cells along an axis, or with rounding four. */
enum { MOST_CELLS = 4 * 4 * 4, BATCH = 16 };

void grid_init(struct grid *grid, size_t count, double width)
{
    for (int axis = 0; axis < 3; axis++) {
        double height = box_height(grid->box, axis), cells = height / width;
        grid->cells[axis] = grid->box->boundary[axis] == BOUNDARY_PERIODIC ? fmax(floor(cells), 1) : cells;
        grid->reach[axis] = axis < grid->box->dimensions ? grid->range / height * grid->cells[axis] : 0;
        REQUIRE(grid->reach[axis] < 1.4);
    }
    size_t size = 1 << RUN_BITS;
    while (size < 2 * count)
        size *= 2;
    grid->mask = size - 1;
    grid->first = allocate(size, sizeof *grid->first);
    grid->next = reallocate(NULL, count, sizeof *grid->next);
}

void grid_free(struct grid *grid)
{
    free(grid->first);
    free(grid->next);
}

/* Brings a cell's index into the box along a periodic axis, and returns how many edges that took. */
static int32_t wrap_cell(const struct grid *grid, int axis, int64_t *cell)
{
    int64_t count = (int64_t)grid->cells[axis];
    if (grid->box->boundary[axis] != BOUNDARY_PERIODIC || (*cell >= 0 && *cell < count))
        return 0;
    int64_t inside = (*cell % count + count) % count, edges = (*cell - inside) / count;
    *cell = inside;
    return (int32_t)edges;
}

static uint32_t *chain_of(const struct grid *grid, const int64_t cell[3])
{
    uint64_t hash = (uint64_t)(cell[0] >> RUN_BITS) * 0x9e3779b97f4a7c15U +
                    (uint64_t)cell[1] * 0xc2b2ae3d27d4eb4fU + (uint64_t)cell[2] * 0x165667b19e3779f9U;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93U;
    return &grid->first[((hash >> 28) + (uint64_t)cell[0]) & grid->mask];
}

static int64_t floor_of(double value)
{
    int64_t whole = (int64_t)value;
    return whole - (value < (double)whole);
}

/* The chain's cell lies `edges` away from where it is filed. */
static size_t search_chain(const struct grid *grid, uint32_t link, size_t row, const int32_t edges[3],
                           double *distance)
{
    double image[3];
    const double *point = grid->position[row];
    if ((edges[0] | edges[1] | edges[2]) != 0) {
        box_unwrap(grid->box, point, (int32_t[3]){-edges[0], -edges[1], -edges[2]}, image);
        point = image;
    }
    for (; link != 0; link = grid->next[link - 1]) {
        const double *other = grid->position[link - 1];
        double x = other[0] - point[0], y = other[1] - point[1], z = other[2] - point[2];
        double least = grid->diameter == NULL
                           ? grid->range
                           : (grid->diameter[row] + grid->diameter[link - 1]) / 2 * (1 - grid->slack);
        if (x * x + y * y + z * z < least * least) {
            *distance = sqrt(x * x + y * y + z * z);
            return link - 1;
        }
    }
    return NO_ATOM;
}

/* The cells that an atom's range reaches. Their chains are far apart in memory, so each step asks for what
 * the next one needs, for all of them at once. */
struct search {
    int count;
    uint32_t *own;
    struct {
        const uint32_t *chain;
        int32_t edges[3];
    } cell[MOST_CELLS];
};

static void find_cells(const struct grid *grid, size_t row, struct search *search)
{
    double fraction[3];
    int64_t own[3], low[3], high[3], at[3], cell[3];
    int32_t edges[3];
    box_to_fraction(grid->box, grid->position[row], fraction);
    for (int axis = 0; axis < 3; axis++) {
        double place = fraction[axis] * grid->cells[axis];
        low[axis] = floor_of(place - grid->reach[axis]);
        high[axis] = floor_of(place + grid->reach[axis]);
        own[axis] = floor_of(place);
        /* Rounding can leave a wrapped atom a hair outside the cell. */
        if (grid->box->boundary[axis] == BOUNDARY_PERIODIC)
            own[axis] = own[axis] < 0 ? 0 : own[axis] - (place >= grid->cells[axis]);
    }
    search->own = chain_of(grid, own);
    search->count = 0;
    for (at[2] = low[2]; at[2] <= high[2]; at[2]++) {
        cell[2] = at[2];
        edges[2] = wrap_cell(grid, 2, &cell[2]);
        for (at[1] = low[1]; at[1] <= high[1]; at[1]++) {
            cell[1] = at[1];
            edges[1] = wrap_cell(grid, 1, &cell[1]);
            for (at[0] = low[0]; at[0] <= high[0]; at[0]++) {
                cell[0] = at[0];
                edges[0] = wrap_cell(grid, 0, &cell[0]);
                memcpy(search->cell[search->count].edges, edges, sizeof edges);
                __builtin_prefetch(search->cell[search->count++].chain = chain_of(grid, cell));
            }
        }
    }
}

static void fetch_atoms(const struct grid *grid, const struct search *search)
{
    for (int k = 0; k < search->count; k++) {
        uint32_t link = *search->cell[k].chain, row = link - (link != 0);
        __builtin_prefetch(grid->position[row]);
        __builtin_prefetch(&grid->next[row]);
    }
}

static size_t finish_search(struct grid *grid, size_t row, const struct search *search, double *distance)
{
    for (int k = 0; k < search->count; k++) {
        uint32_t link = *search->cell[k].chain;
        size_t found = link != 0 ? search_chain(grid, link, row, search->cell[k].edges, distance) : NO_ATOM;
        if (found != NO_ATOM)
            return found;
    }
    grid->next[row] = *search->own;
    *search->own = (uint32_t)row + 1;
    return NO_ATOM;
}

size_t grid_try_add(struct grid *grid, size_t row, double *distance)
{
    struct search search;
    find_cells(grid, row, &search);
    fetch_atoms(grid, &search);
    return finish_search(grid, row, &search, distance);
}

size_t grid_add_all(struct grid *grid, size_t count, size_t *row, double *distance)
{
    struct search searches[BATCH];
    for (size_t first = 0; first < count; first += BATCH) {
        size_t size = count - first < BATCH ? count - first : BATCH;
        for (size_t k = 0; k < size; k++)
            find_cells(grid, first + k, &searches[k]);
        for (size_t k = 0; k < size; k++)
            fetch_atoms(grid, &searches[k]);
        for (*row = first; *row < first + size; ++*row) {
            size_t found = finish_search(grid, *row, &searches[*row - first], distance);
            if (found != NO_ATOM)
                return found;
        }
    }
    return NO_ATOM;
}
