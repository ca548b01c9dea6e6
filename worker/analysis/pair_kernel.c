#include "worker/analysis/pair_kernel.h"

#include <string.h>

/* Distances are in double precision, whatever that of the forces. */
#define DOUBLE
#include "worker/simd/simd.h"

enum { TAG_MASK = (1 << 2 * SPECIES_BITS) - 1 };

INLINE ivec untagged(vec squares)
{
    return (ivec)squares & ~(int64_t)TAG_MASK;
}

/* Packs the values below the limit at `out`, which has room for a whole vector, and returns how many. */
INLINE size_t store_below(double *out, vec values, double limit)
{
#if X86_BITS == 512
    __mmask8 kept = (__mmask8)below(values, splat(limit));
    *(vec *)out = _mm512_maskz_compress_pd(kept, values);
    return (size_t)__builtin_popcount(kept);
#else
    size_t count = 0;
    UNROLL for (int lane = 0; lane < LANES; lane++)
    {
        out[count] = values[lane];
        count += values[lane] < limit;
    }
    return count;
#endif
}

static void flush(struct pair_queue *queue)
{
    const struct pair_census *census = queue->census;
    const double per_length = census->bins / census->max, nudge = census->nudge;
    const size_t count = queue->count;
    int32_t bins[QUEUE_SIZE + WIDEST_LANES];
    memset(queue->squares + count, 0, sizeof(vec));
    for (size_t k = 0; k < count; k += LANES) {
        vec squares = (vec)untagged(*(vec *)(queue->squares + k));
        index_vec bin = __builtin_convertvector((vsqrt(squares) + nudge) * per_length, index_vec);
        *(index_vec *)(bins + k) = bin + (bin >= census->bins);
    }
    int64_t *counts = census->counts;
    for (size_t k = 0; k < count; k++) {
        uint64_t bits;
        memcpy(&bits, &queue->squares[k], sizeof bits);
        counts[queue->first_bin[bits & TAG_MASK] + (size_t)bins[k]]++;
    }
    queue->count = 0;
}

/* A tag raises a square by less than the nudge, but differs with the order of the two points. So that the
 * test does not, the limit is a value with a tag of zero. */
static double square_limit(const struct pair_census *census)
{
    vec limit = {(census->max - census->nudge) * (census->max - census->nudge)};
    return ((vec)untagged(limit))[0];
}

static void enqueue(struct pair_queue *queue, const struct sorted_points *from, struct span cell,
                    const struct sorted_points *to, const struct span *spans, size_t span_count)
{
    const double limit = square_limit(queue->census), far = 2 * queue->census->max;
    const double *x = from->along[0], *y = from->along[1], *z = from->along[2];
    const int64_t *species = from->species;
    size_t count = queue->count;
    for (const struct span *span = spans; span < spans + span_count; span++)
        for (size_t j = span->first; j < span->end; j += LANES) {
            ivec beyond = LANE_NUMBERS >= (int64_t)(span->end - j);
            vec penalty = (vec)(beyond & (ivec)splat(far * far));
            vec xj = *(vec *)(to->along[0] + j), yj = *(vec *)(to->along[1] + j),
                zj = *(vec *)(to->along[2] + j);
            ivec tag = *(ivec *)(to->species + j) << SPECIES_BITS;
            for (size_t i = cell.first; i < cell.end; i++) {
                vec dx = xj - x[i], dy = yj - y[i], dz = zj - z[i];
                vec square = (dx * dx + penalty) + (dy * dy + dz * dz);
                ivec tagged = untagged(square) | tag | species[i];
                count += store_below(queue->squares + count, (vec)tagged, limit);
                if (count > QUEUE_SIZE - LANES) {
                    queue->count = count;
                    flush(queue);
                    count = 0;
                }
            }
        }
    queue->count = count;
}

const struct pair_kernel SIMD(pair_kernel) = {enqueue, flush};
