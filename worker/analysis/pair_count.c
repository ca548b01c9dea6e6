/* Points are sorted by the number of their cell, with x running fastest. The cells near a given one are then
 * a few runs of the sorted points, and each run only moves forward from cell to cell. Empty cells are not
 * stored. */
#include "worker/analysis/pair_count.h"

#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "worker/analysis/pair_kernel.h"

/* Points beyond FARTHEST_CELL share the outermost cells, which costs time and loses no pair. */
enum { MOST_DIVISIONS = 6, FARTHEST_CELL = 1 << 19, POINTS_PER_CELL = 4, DIGIT_BITS = 11 };
enum { MOST_ROWS = (2 * MOST_DIVISIONS + 1) * (2 * MOST_DIVISIONS + 1) };

struct grid {
    int divisions; /* of the largest distance, to give a cell's side */
    double per_length;
    int64_t low[3], size[3]; /* with `divisions` empty cells on each side */
};

/* The cells from `first` to `last`, counted from the present one. */
struct row {
    int64_t first, last;
};

static int64_t cell_along(const struct grid *grid, double coordinate)
{
    double cell = coordinate * grid->per_length + FARTHEST_CELL;
    return cell < 0 ? 0 : cell < 2 * FARTHEST_CELL ? (int64_t)cell : 2 * FARTHEST_CELL;
}

static int choose_divisions(const struct pair_census *census)
{
    int divisions = MOST_DIVISIONS;
    for (; divisions > 1; divisions--) {
        double side = census->max / divisions;
        if (census->density * side * side * (census->dimensions == 3 ? side : 1) >= POINTS_PER_CELL)
            break;
    }
    return divisions;
}

static struct grid grid_around(const struct pair_census *census, const struct points sets[2])
{
    struct grid grid = {.divisions = choose_divisions(census)};
    grid.per_length = grid.divisions / (census->max * (1 + 1e-6));
    for (int axis = 0; axis < 3; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (int set = 0; set < 2; set++)
            for (size_t i = 0; i < sets[set].count; i++) {
                double at = sets[set].position[i][axis];
                low = at < low ? at : low;
                high = at > high ? at : high;
            }
        grid.low[axis] = cell_along(&grid, low) - grid.divisions;
        grid.size[axis] = cell_along(&grid, high) + grid.divisions + 1 - grid.low[axis];
    }
    return grid;
}

/* A radix sort. Returns the points' numbers in order of cell. */
static uint32_t *order_by_cell(const int64_t *cell, size_t count, int64_t cell_count)
{
    uint32_t *order = reallocate(NULL, count, sizeof *order), *next = reallocate(NULL, count, sizeof *next);
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)i;
    for (int shift = 0; shift < 63 && cell_count >> shift > 0; shift += DIGIT_BITS) {
        enum { DIGITS = 1 << DIGIT_BITS };
        uint32_t start[DIGITS + 1] = {0}, *sorted = next;
        for (size_t i = 0; i < count; i++)
            start[(cell[i] >> shift) % DIGITS + 1]++;
        for (int digit = 0; digit < DIGITS; digit++)
            start[digit + 1] += start[digit];
        for (size_t i = 0; i < count; i++)
            sorted[start[(cell[order[i]] >> shift) % DIGITS]++] = order[i];
        next = order;
        order = sorted;
    }
    free(next);
    return order;
}

static struct sorted_points sort_points(const struct grid *grid, struct points points)
{
    int64_t *cell = allocate(points.count, sizeof *cell);
    for (size_t i = 0; i < points.count; i++)
        for (int axis = 2; axis >= 0; axis--)
            cell[i] =
                cell[i] * grid->size[axis] + cell_along(grid, points.position[i][axis]) - grid->low[axis];
    uint32_t *order = order_by_cell(cell, points.count, grid->size[0] * grid->size[1] * grid->size[2]);

    size_t room = points.count + WIDEST_LANES;
    struct sorted_points sorted = {.count = points.count,
                                   .species = allocate(room, sizeof *sorted.species),
                                   .cell = allocate(room, sizeof *sorted.cell)};
    for (int axis = 0; axis < 3; axis++)
        sorted.along[axis] = allocate(room, sizeof(double));
    for (size_t i = 0; i < points.count; i++) {
        for (int axis = 0; axis < 3; axis++)
            sorted.along[axis][i] = points.position[order[i]][axis];
        sorted.species[i] = points.species[order[i]];
        sorted.cell[i] = cell[order[i]];
    }
    sorted.cell[points.count] = INT64_MAX; /* ends every search */
    free(order);
    free(cell);
    return sorted;
}

static void sorted_points_free(struct sorted_points *points)
{
    for (int axis = 0; axis < 3; axis++)
        free(points->along[axis]);
    free(points->species);
    free(points->cell);
}

/* The rows that come within range of a cell. With `later_only`, those of the cells that follow it. */
static size_t list_rows(const struct grid *grid, bool later_only, struct row *rows)
{
    const int reach = grid->divisions;
    size_t count = 0;
    for (int dz = -reach; dz <= reach; dz++)
        for (int dy = -reach; dy <= reach; dy++) {
            int gap_y = abs(dy) - (dy != 0), gap_z = abs(dz) - (dz != 0);
            int room = reach * reach - gap_y * gap_y - gap_z * gap_z;
            int64_t middle = (dz * grid->size[1] + dy) * grid->size[0];
            bool occupied = abs(dy) < grid->size[1] - 2 * reach && abs(dz) < grid->size[2] - 2 * reach;
            if (room <= 0 || !occupied || (later_only && middle < 0))
                continue;
            int64_t half = (int64_t)ceil(sqrt(room));
            rows[count++] = (struct row){later_only && middle == 0 ? 1 : middle - half, middle + half};
        }
    return count;
}

static void sweep(const struct pair_kernel *kernel, struct pair_queue *queue, const struct grid *grid,
                  const struct sorted_points *from, const struct sorted_points *to)
{
    struct row rows[MOST_ROWS];
    struct span spans[MOST_ROWS] = {0};
    size_t row_count = list_rows(grid, from == to, rows);
    for (struct span cell = {0}; cell.end < from->count; cell.first = cell.end) {
        int64_t number = from->cell[cell.first];
        while (from->cell[cell.end] == number)
            cell.end++;
        for (size_t r = 0; r < row_count; r++) {
            while (to->cell[spans[r].first] < number + rows[r].first)
                spans[r].first++;
            while (to->cell[spans[r].end] <= number + rows[r].last)
                spans[r].end++;
        }
        kernel->enqueue(queue, from, cell, to, spans, row_count);
        for (size_t i = cell.first; from == to && i + 1 < cell.end; i++)
            kernel->enqueue(queue, from, (struct span){i, i + 1}, to, &(struct span){i + 1, cell.end}, 1);
    }
}

static const struct pair_kernel *const KERNELS[SIMD_COUNT] = SIMD_COPIES(pair_kernel);

void count_pairs(const struct pair_census *census, struct points own, struct points ghosts,
                 enum simd_level simd)
{
    if (own.count == 0)
        return;
    struct pair_queue queue = {.census = census};
    size_t first_bin = 0;
    for (int a = 0; a < census->species_count; a++)
        for (int b = a; b < census->species_count; b++, first_bin += (size_t)census->bins)
            queue.first_bin[a << SPECIES_BITS | b] = queue.first_bin[b << SPECIES_BITS | a] = first_bin;

    const struct pair_kernel *kernel = KERNELS[simd];
    struct grid grid = grid_around(census, (struct points[]){own, ghosts});
    struct sorted_points sorted_own = sort_points(&grid, own), sorted_ghosts = sort_points(&grid, ghosts);
    sweep(kernel, &queue, &grid, &sorted_own, &sorted_own);
    sweep(kernel, &queue, &grid, &sorted_ghosts, &sorted_own);
    kernel->flush(&queue);
    sorted_points_free(&sorted_own);
    sorted_points_free(&sorted_ghosts);
}
