#include "master/output/block_average.h"

#include <math.h>

/* With fewer blocks, the error is itself uncertain by over a quarter. Fewer values pass the test only by
 * luck. */
enum { FEWEST_BLOCKS = 8, FEWEST_VALUES = 64 };

void block_average_add(struct block_level levels[BLOCK_LEVELS], int64_t count, double value)
{
    int64_t blocks = count + 1;
    for (struct block_level *level = levels; level < levels + BLOCK_LEVELS; level++, blocks /= 2) {
        double deviation = value - level->mean;
        level->mean += deviation / (double)blocks;
        level->spread += deviation * (value - level->mean);
        if (blocks % 2 == 1) {
            level->waiting = value;
            return;
        }
        value = (level->waiting + value) / 2;
    }
}

/* Takes the shortest blocks whose bias is below the noise of the estimate: the length cubed exceeds twice the
 * count times the square of the statistical inefficiency (Lee and others, 2011). */
struct estimate block_average_estimate(const struct block_level levels[BLOCK_LEVELS], int64_t count)
{
    struct estimate estimate = {.mean = levels[0].mean, .trusted = count >= FEWEST_BLOCKS};
    if (!(levels[0].spread > 0))
        return estimate;
    double uncorrelated = levels[0].spread / (double)(count - 1);
    for (int k = 0; k < BLOCK_LEVELS && count >> k >= 2; k++) {
        double blocks = (double)(count >> k), length = ldexp(1, k);
        double variance = length * fmax(levels[k].spread, 0) / (blocks - 1);
        double error = sqrt(variance / (double)count), inefficiency = variance / uncorrelated;
        if (blocks >= FEWEST_BLOCKS && count >= FEWEST_VALUES &&
            length * length * length > 2 * (double)count * inefficiency * inefficiency)
            return (struct estimate){estimate.mean, error, true};
        estimate.error = fmax(estimate.error, error);
    }
    estimate.trusted = false;
    return estimate;
}
