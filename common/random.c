#include "common/random.h"

#include <Random123/philox.h>
#include <math.h>

#include "common/error.h"
#include "common/maths.h"

struct random_stream random_stream(uint64_t seed, enum random_purpose purpose, int32_t atom, int64_t step)
{
    return (struct random_stream){.seed = seed, .step = step, .atom = (uint32_t)atom, .purpose = purpose};
}

/* The purpose shares a word with the step, which leaves that 56 bits. */
void random_counter(const struct random_stream *stream, uint32_t counter[4])
{
    uint64_t when = (uint64_t)stream->step ^ (uint64_t)stream->purpose << 56;
    counter[0] = stream->atom;
    counter[1] = stream->drawn;
    counter[2] = (uint32_t)when;
    counter[3] = (uint32_t)(when >> 32);
}

static void next_block(struct random_stream *stream, uint64_t bits[2])
{
    philox4x32_ctr_t counter;
    random_counter(stream, counter.v);
    stream->drawn++;
    philox4x32_key_t key = {{(uint32_t)stream->seed, (uint32_t)(stream->seed >> 32)}};
    philox4x32_ctr_t block = philox4x32(counter, key);
    bits[0] = (uint64_t)block.v[1] << 32 | block.v[0];
    bits[1] = (uint64_t)block.v[3] << 32 | block.v[2];
}

static double uniform_from(uint64_t bits)
{
    return ((double)(int64_t)(bits >> 12) + 0.5) * 0x1p-52;
}

uint64_t random_bits(struct random_stream *stream)
{
    uint64_t bits[2];
    next_block(stream, bits);
    return bits[0];
}

double random_uniform(struct random_stream *stream)
{
    return uniform_from(random_bits(stream));
}

/* Box and Muller's method: one block gives two numbers. Each stage is one long chain of operations, so it has
 * a loop of its own, in which the processor can work on several streams at once. */
void random_normals_each(struct random_stream *streams, size_t stream_count, double *out, size_t stride,
                         int count)
{
    uint64_t bits[MOST_STREAMS][2];
    double logarithm[MOST_STREAMS];
    REQUIRE(stream_count <= MOST_STREAMS);
    for (int i = 0; i < count; i += 2) {
        for (size_t s = 0; s < stream_count; s++)
            next_block(&streams[s], bits[s]);
        for (size_t s = 0; s < stream_count; s++)
            logarithm[s] = maths_log(uniform_from(bits[s][0]));
        for (size_t s = 0; s < stream_count; s++) {
            double sine, cosine, radius = sqrt(-2 * logarithm[s]);
            maths_sincos(2 * PI * uniform_from(bits[s][1]), &sine, &cosine);
            out[s * stride + i] = radius * cosine;
            if (i + 1 < count)
                out[s * stride + i + 1] = radius * sine;
        }
    }
}

void random_normals(struct random_stream *stream, double *out, int count)
{
    random_normals_each(stream, 1, out, 0, count);
}

/* Twice a gamma variate, by Marsaglia and Tsang's method. */
double random_chi_squared(struct random_stream *stream, double count)
{
    double normal, shape = count / 2 - 1.0 / 3;
    if (count < 2) {
        random_normals(stream, &normal, 1);
        return count < 1 ? 0 : normal * normal;
    }
    for (;;) {
        random_normals(stream, &normal, 1);
        double root = 1 + normal / sqrt(9 * shape), cube = root * root * root;
        if (root > 0 &&
            maths_log(random_uniform(stream)) < normal * normal / 2 + shape * (1 - cube + maths_log(cube)))
            return 2 * shape * cube;
    }
}
