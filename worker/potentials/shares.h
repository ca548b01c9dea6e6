/* For kernels that add to the energy and to each atom's share of it (domain.h). */
#ifndef WORKER_POTENTIALS_SHARES_H
#define WORKER_POTENTIALS_SHARES_H

#include <math.h>

#include "worker/forces/domain.h"

/* The row (side 0) and the column of each element of a virial. */
static inline int tensor_axis(int element, int side)
{
    static const int axes[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
    return axes[element][side];
}

/* For an energy or a virial in quanta. One that is not finite comes with forces that end the run. */
static inline __int128 nearest_or_zero(double x)
{
    return fabs(x) < 0x1p90 ? nearest_wide(x) : 0;
}

#endif
