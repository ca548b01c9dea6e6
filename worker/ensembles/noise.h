/* Three normal numbers for each of many atoms, in SIMD lanes. They are floats, which is ample for noise. */
#ifndef WORKER_ENSEMBLES_NOISE_H
#define WORKER_ENSEMBLES_NOISE_H

#include "common/random.h"
#include "worker/simd/targets.h"

enum { NOISE_BATCH = 64 };

struct noise_batch {
    int32_t id[NOISE_BATCH];
    float normal[3][NOISE_BATCH];
};

/* An atom's numbers come from the block that `stream` would draw next if it were that atom's. */
typedef void noise_kernel(struct random_stream stream, struct noise_batch *batch);

SIMD_DECLARE(noise_kernel, noise);

static inline noise_kernel *noise_for(enum simd_level simd)
{
    static noise_kernel *const copies[SIMD_COUNT] = SIMD_COPIES(noise);
    return copies[simd];
}

#endif
