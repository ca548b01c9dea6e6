/* The sums of m, m v and m v v over a selection of one task's atoms, as integers, in one pass. */
#ifndef WORKER_ENSEMBLES_MOMENTS_H
#define WORKER_ENSEMBLES_MOMENTS_H

#include "common/atoms.h"
#include "worker/ensembles/groups.h"
#include "worker/simd/targets.h"

/* The tensor is xx yy zz xy xz yz. */
enum { MOMENT_COUNT, MOMENT_MASS, MOMENT_MOMENTUM, MOMENT_TENSOR = MOMENT_MOMENTUM + 3, MOMENTS = 11 };
enum { MOMENT_BITS = 51 };

struct moments {
    struct atom_view atoms;
    const int32_t *groups;
    struct selection selection;
    int species_count;
    double weight[MAX_SPECIES]; /* the masses, scaled to below 2^MOMENT_BITS */
    double per_speed;           /* the sums hold only if this scales every component to below 1 */

    __int128 sums[MOMENTS];
    double fastest; /* the largest component of any atom's velocity, selected or not */
};

typedef void moments_kernel(struct moments *moments);

SIMD_DECLARE(moments_kernel, moments);

#endif
