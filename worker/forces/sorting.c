#include "worker/forces/sorting.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "worker/forces/patch.h"
#include "worker/forces/planes.h"

/* A column is sorted to within this part of its width. */
enum { SLICES = 16 };
/* Columns are taken in bands so many wide, so that those which a pass is working on stay in the cache. */
enum { BAND_BITS = 3 };
enum { MOST_DIGIT_BITS = 12 };
/* Four atoms span less than their share of a column, so it does well to be wider than that share. */
static const double BROADENING = 1.1;
/* In cutoffs. */
static const double NARROWEST_COLUMN = 0.05;

/* An item is a key above a row's number. A key is a cell's numbers along axis[0], [1] and [2], and the
 * columns run along the last. Numbers that do not fit their bits wrap, which at worst splits a cluster. */
struct grid {
    int axis[3], bits[3], row_bits;
    double origin[3], scale[3];
    /* If a crystal has moved the columns' sides: the column of each slice along axis[0] and [1]. */
    const uint16_t *column[2];
    double width;
};

static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

static inline struct bounds with_point(struct bounds bounds, const double point[3])
{
    _Pragma("GCC unroll 3") for (int c = 0; c < 3; c++)
    {
        bounds.low[c] = lesser(bounds.low[c], point[c]);
        bounds.high[c] = greater(bounds.high[c], point[c]);
    }
    return bounds;
}

static inline struct bounds of_point(const double point[3])
{
    return (struct bounds){{point[0], point[1], point[2]}, {point[0], point[1], point[2]}};
}

static int bits_for(double count)
{
    return 64 - __builtin_clzll(((uint64_t)count - 1) | 1);
}

static struct grid grid_over(const struct bounds *all, double width, size_t rows)
{
    double extent[3];
    int along = 2;
    for (int c = 2; c >= 0; c--) {
        extent[c] = (all->high[c] - all->low[c]) * (1 + 1e-9) + 1e-9 * width;
        along = extent[c] > 1.5 * extent[along] ? c : along;
    }
    struct grid grid = {.axis = {along == 0, along == 2 ? 1 : 2, along}, .width = width};
    grid.row_bits = bits_for((double)rows);
    for (int k = 0; k < 3; k++) {
        const int c = grid.axis[k];
        const double cells = fmax(rint(extent[c] / width * (k == 2 ? SLICES : 1)), 1);
        grid.origin[k] = all->low[c];
        grid.scale[k] = cells / extent[c];
        grid.bits[k] = bits_for(cells);
        /* Across a sheet, the one column is as thin as the sheet, which says nothing about the density. */
        if (k < 2 && cells > 1)
            grid.width *= sqrt(extent[c] / cells / width);
    }
    while (grid.bits[0] + grid.bits[1] + grid.bits[2] + grid.row_bits > 63) {
        const int k = grid.bits[1] > grid.bits[0];
        grid.bits[grid.bits[2] - __builtin_ctz(SLICES) > grid.bits[k] ? 2 : k]--;
    }
    return grid;
}

static void fit_to_planes(struct grid *grid, int k, const struct bounds *all, struct atom_view atoms,
                          uint16_t *column)
{
    const int axis = grid->axis[k];
    const double columns = rint((all->high[axis] - all->low[axis]) * grid->scale[k]);
    if (columns < 2 || columns > MOST_FITTED_COLUMNS ||
        !columns_between_planes(atoms, axis, grid->origin[k], grid->scale[k], (int)columns, column))
        return;
    grid->column[k] = column;
    grid->scale[k] *= PLANE_SLICES;
    grid->bits[k] = bits_for(column[(int)columns * PLANE_SLICES] + 1);
}

static void make_items(const struct grid *cells, struct atom_view atoms, uint64_t *item)
{
    const struct grid grid = *cells;
    const int band = grid.bits[1] < BAND_BITS ? grid.bits[1] : BAND_BITS;
    for (size_t row = 0; row < atoms.count; row++) {
        uint64_t cell[3];
        _Pragma("GCC unroll 3") for (int k = 0; k < 3; k++)
        {
            cell[k] =
                (uint64_t)(int64_t)((atoms.position[row][grid.axis[k]] - grid.origin[k]) * grid.scale[k]);
            if (k < 2 && grid.column[k] != NULL)
                cell[k] = grid.column[k][cell[k]];
            cell[k] &= ((uint64_t)1 << grid.bits[k]) - 1;
        }
        uint64_t key = cell[1] >> band << grid.bits[0] | cell[0];
        key = (key << band | (cell[1] & ((1U << band) - 1))) << grid.bits[2] | cell[2];
        item[row] = key << grid.row_bits | row;
    }
}

/* Returns whichever of the two arrays has the result. */
static const uint64_t *radix_sort(uint64_t *item, uint64_t *spare, size_t count, int first_bit, int bits)
{
    const int passes = (bits + MOST_DIGIT_BITS - 1) / MOST_DIGIT_BITS,
              digit_bits = (bits + passes - 1) / passes;
    const size_t digits = (size_t)1 << digit_bits;
    for (int shift = first_bit; shift < first_bit + bits; shift += digit_bits) {
        uint32_t start[1 << MOST_DIGIT_BITS];
        memset(start, 0, digits * sizeof *start);
        for (size_t n = 0; n < count; n++)
            start[item[n] >> shift & (digits - 1)]++;
        for (uint32_t digit = 0, before = 0; digit < digits; digit++) {
            const uint32_t here = start[digit];
            start[digit] = before;
            before += here;
        }
        for (size_t n = 0; n < count; n++)
            spare[start[item[n] >> shift & (digits - 1)]++] = item[n];
        uint64_t *sorted = spare;
        spare = item;
        item = sorted;
    }
    return item;
}

static inline double longest_side(struct bounds b)
{
    return greater(greater(b.high[0] - b.low[0], b.high[1] - b.low[1]), b.high[2] - b.low[2]);
}

/* Returns the mean distance between the clusters of a column, or 0 if few follow each other closely. */
static double cut_columns(struct patch *patch, const struct grid *grid, const uint64_t *item)
{
    const struct atom_view atoms = atoms_view(&patch->atoms);
    const double widest = patch->widest_cluster;
    const uint64_t row_mask = ((uint64_t)1 << grid->row_bits) - 1;
    const int column_shift = grid->row_bits + grid->bits[2], along = grid->axis[2];
    uint32_t *order = patch->sorting.order;
    for (size_t n = 0; n < atoms.count; n++)
        order[n] = (uint32_t)(item[n] & row_mask);

    const bool crystal = grid->column[0] != NULL || grid->column[1] != NULL;
    size_t clusters = 0, pitches = 0;
    double pitch_sum = 0;
    for (size_t first = 0, end = 0; first < atoms.count; first = end, clusters++) {
        const uint64_t column = item[first] >> column_shift;
        size_t most = CLUSTER;
        if (crystal && (first == 0 || item[first - 1] >> column_shift != column)) {
            for (end = first + 1; end < atoms.count && item[end] >> column_shift == column;)
                end++;
            most = first_cut_between_planes(atoms, along, order + first, end - first);
        }
        struct bounds bounds = of_point(atoms.position[order[first]]);
        for (end = first + 1; end < atoms.count && item[end] >> column_shift == column; end++) {
            const struct bounds grown = with_point(bounds, atoms.position[order[end]]);
            if (longest_side(grown) > widest)
                break;
            if (most < CLUSTER && end == first + most)
                break;
            if (end == first + CLUSTER) {
                pitch_sum += atoms.position[order[end]][along] - atoms.position[order[first]][along];
                pitches++;
                break;
            }
            bounds = grown;
        }
        if (clusters >= patch->home_room || clusters >= patch->bounds_room) {
            GROW(patch->home, patch->home_room, clusters + 1);
            GROW(patch->domain.bounds, patch->bounds_room, clusters + 1);
        }
        patch->home[clusters] = (struct home){.first_row = (uint32_t)first, .count = (uint8_t)(end - first)};
        patch->domain.bounds[clusters] = bounds;
    }
    patch->domain.own_clusters = clusters;
    return 16 * pitches > clusters ? greater(pitch_sum / (double)pitches, 1e-3 * widest) : 0;
}

static inline void permute_sized(void *data, void *scratch, const uint32_t *order, size_t rows, size_t size)
{
    for (size_t n = 0; n < rows; n++)
        memcpy((char *)scratch + n * size, (const char *)data + order[n] * size, size);
    memcpy(data, scratch, rows * size);
}

/* In place of columns_select, whose fresh memory would cost a page fault for every sixty atoms. */
static void permute(struct columns *atoms, struct sorting *sorting)
{
    for (struct column *column = atoms->column; column < atoms->column + atoms->count; column++) {
        const size_t size = column_row_size(column);
#define PERMUTE(bytes) permute_sized(column->data, sorting->scratch, sorting->order, atoms->rows, bytes)
        if (size == 1)
            PERMUTE(1);
        else if (size == 4)
            PERMUTE(4);
        else if (size == 12)
            PERMUTE(12);
        else if (size == 24)
            PERMUTE(24);
        else
            PERMUTE(size);
#undef PERMUTE
    }
}

static double allowed_width(const struct patch *patch, double width)
{
    return fmin(fmax(width, NARROWEST_COLUMN * patch->domain.cutoff), 0.9 * patch->widest_cluster);
}

/* That of a cube that holds one cluster. */
static double first_width(const struct patch *patch, const struct bounds *all, size_t rows)
{
    double volume = 1;
    for (int c = 0; c < 3; c++)
        volume *= fmax(all->high[c] - all->low[c], patch->domain.cutoff / 2);
    return allowed_width(patch, cbrt(CLUSTER * volume / (double)rows));
}

/* The clusters should be cubes where most atoms are, which the mean density need not tell. */
static void sort_once(struct patch *patch, const struct bounds *all)
{
    struct sorting *sorting = &patch->sorting;
    const struct atom_view atoms = atoms_view(&patch->atoms);
    struct grid grid = grid_over(all, sorting->width, atoms.count);
    uint16_t column[2][MOST_FITTED_COLUMNS * PLANE_SLICES + 1];
    for (int k = 0; k < 2 && grid.bits[0] + grid.bits[1] + grid.bits[2] + grid.row_bits < 63; k++)
        fit_to_planes(&grid, k, all, atoms, column[k]);
    make_items(&grid, atoms, sorting->scratch);
    const uint64_t *sorted = radix_sort(sorting->scratch, sorting->scratch + atoms.count, atoms.count,
                                        grid.row_bits, grid.bits[0] + grid.bits[1] + grid.bits[2]);
    const double pitch = cut_columns(patch, &grid, sorted);
    sorting->width = allowed_width(patch, pitch > 0 ? BROADENING * cbrt(grid.width * grid.width * pitch)
                                                    : 1.5 * sorting->width);
}

static void borrow_scratch(struct patch *patch)
{
    const struct columns *atoms = &patch->atoms;
    size_t widest = 2 * sizeof *patch->sorting.scratch;
    for (const struct column *column = atoms->column; column < atoms->column + atoms->count; column++)
        widest = column_row_size(column) > widest ? column_row_size(column) : widest;
    const size_t words = (atoms->rows * widest + 7) / 8;
    patch->sorting.scratch = patch_workspace(patch, words * 8 + atoms->rows * sizeof *patch->sorting.order);
    patch->sorting.order = (uint32_t *)(patch->sorting.scratch + words);
}

void sort_into_clusters(struct patch *patch)
{
    struct sorting *sorting = &patch->sorting;
    const struct atom_view atoms = atoms_view(&patch->atoms);
    patch->domain.own_clusters = 0;
    if (atoms.count == 0)
        return;
    struct bounds all = of_point(atoms.position[0]);
    for (size_t row = 1; row < atoms.count; row++)
        all = with_point(all, atoms.position[row]);
    borrow_scratch(patch);

    int tries = sorting->width == 0 ? 4 : 1;
    if (sorting->width == 0)
        sorting->width = first_width(patch, &all, atoms.count);
    for (double used = 0; tries > 0 && fabs(sorting->width - used) > 0.1 * used; tries--) {
        used = sorting->width;
        sort_once(patch, &all);
    }
    permute(&patch->atoms, sorting);
}
