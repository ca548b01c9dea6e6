#include "worker/forces/planes.h"

#include <stdlib.h>
#include <string.h>

#include "worker/forces/domain.h"

/* In slices: how far a side may move. */
enum { LEEWAY = 5 };

/* The emptiest place near `even`, if it is a clear gap; otherwise `even`. Side s lies before slice s. */
static int nearest_gap(const uint32_t *count, int even, int *gaps)
{
    uint64_t around = 0, least = UINT64_MAX;
    int best = even;
    for (int side = even - LEEWAY; side <= even + LEEWAY; side++)
        around += count[side];
    for (int side = even - LEEWAY; side <= even + LEEWAY; side++) {
        /* Of two gaps, the nearer wins. */
        const uint64_t cost =
            64 * ((uint64_t)count[side - 1] + count[side]) + around * (uint64_t)abs(side - even);
        best = cost < least ? side : best;
        least = cost < least ? cost : least;
    }
    /* A quarter of the mean, among enough atoms for that not to be chance. */
    const bool clear =
        around >= 100 && 2 * (2 * LEEWAY + 1) * ((uint64_t)count[best - 1] + count[best]) < around;
    *gaps += clear;
    return clear ? best : even;
}

bool columns_between_planes(struct atom_view atoms, int axis, double origin, double scale, int columns,
                            uint16_t *column)
{
    const int slices = columns * PLANE_SLICES + 1;
    uint32_t count[MOST_FITTED_COLUMNS * PLANE_SLICES + 1];
    memset(count, 0, (size_t)slices * sizeof *count);
    scale *= PLANE_SLICES;
    for (size_t row = 0; row < atoms.count; row++)
        count[(int)((atoms.position[row][axis] - origin) * scale)]++;

    int gaps = 0;
    uint16_t number = 0;
    for (int slice = 0; slice < slices; number++) {
        const int even = slice + PLANE_SLICES;
        const int side = even + LEEWAY < slices ? nearest_gap(count, even, &gaps) : slices;
        while (slice < side)
            column[slice++] = number;
    }
    return 2 * gaps >= columns;
}

size_t first_cut_between_planes(struct atom_view atoms, int axis, const uint32_t *rows, size_t count)
{
    double gaps[CLUSTER] = {0};
    for (size_t n = 1; n < count; n++)
        gaps[n % CLUSTER] += atoms.position[rows[n]][axis] - atoms.position[rows[n - 1]][axis];
    /* An extra cluster has to earn its place. */
    size_t best = 0;
    for (size_t first = 1; first < CLUSTER; first++)
        best = gaps[first] > (best == 0 ? 2 : 1) * gaps[best] ? first : best;
    return best == 0 || count < (size_t)4 * CLUSTER ? CLUSTER : best;
}
