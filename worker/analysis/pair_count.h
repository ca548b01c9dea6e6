/* Histograms of the distances within a set of points, and from a second set to it. Time follows the number of
 * pairs in range and memory the number of points, however much empty space lies between them. */
#ifndef WORKER_ANALYSIS_PAIR_COUNT_H
#define WORKER_ANALYSIS_PAIR_COUNT_H

#include "common/atoms.h"
#include "common/simd_level.h"

struct points {
    size_t count;
    vector3 *position;
    uint8_t *species;
};

struct pair_census {
    int species_count, bins;
    double max;
    double nudge;    /* added to every distance */
    double density;  /* a guess, for speed alone */
    int dimensions;  /* likewise */
    int64_t *counts; /* added to; in the order of analysis_payload.h */
};

void count_pairs(const struct pair_census *census, struct points own, struct points ghosts,
                 enum simd_level simd);

#endif
