/* The mean of a correlated series and its error, from blocks whose length doubles (Flyvbjerg and Petersen,
 * 1989). The sums need not know how long the series will be, so it can be extended at any time. */
#ifndef MASTER_OUTPUT_BLOCK_AVERAGE_H
#define MASTER_OUTPUT_BLOCK_AVERAGE_H

#include <stdint.h>

/* Level k is about the means of blocks of 2^k values. Stored in checkpoints as three F64 values. */
struct block_level {
    double mean, spread; /* the spread is the sum of squared deviations */
    double waiting;      /* a block that has no partner yet */
};

enum { BLOCK_LEVELS = 40 };

struct estimate {
    double mean, error;
    bool trusted; /* if not, the true error may be much larger */
};

/* `count` is how many values the levels, which start as zeros, hold already. */
void block_average_add(struct block_level levels[BLOCK_LEVELS], int64_t count, double value);
struct estimate block_average_estimate(const struct block_level levels[BLOCK_LEVELS], int64_t count);

#endif
