/* The inner loops of count_pairs, compiled for each SIMD level. */
#ifndef WORKER_ANALYSIS_PAIR_KERNEL_H
#define WORKER_ANALYSIS_PAIR_KERNEL_H

#include "common/job.h"
#include "worker/analysis/pair_count.h"
#include "worker/simd/targets.h"

enum { SPECIES_BITS = 5, WIDEST_LANES = 8, QUEUE_SIZE = 1024 };
static_assert(MAX_SPECIES <= 1 << SPECIES_BITS, "two species ride in the low bits of a squared distance");

/* In order of cell. The arrays have WIDEST_LANES spare elements at the end. */
struct sorted_points {
    size_t count;
    double *along[3];
    int64_t *species, *cell;
};

struct span {
    size_t first, end;
};

/* The squared distances found in range wait here, so that roots are taken of full vectors. */
struct pair_queue {
    const struct pair_census *census;
    size_t first_bin[1 << 2 * SPECIES_BITS];
    size_t count;
    double squares[QUEUE_SIZE + WIDEST_LANES];
};

struct pair_kernel {
    /* Every pair of a point in `cell` of `from` and one in `spans` of `to`. */
    void (*enqueue)(struct pair_queue *queue, const struct sorted_points *from, struct span cell,
                    const struct sorted_points *to, const struct span *spans, size_t span_count);
    void (*flush)(struct pair_queue *queue);
};

SIMD_DECLARE(const struct pair_kernel, pair_kernel);

#endif
