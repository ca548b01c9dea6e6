#include "common/random.h"

#include <Random123/philox.h>
#include <math.h>

#include "common/maths.h"

struct random_stream random_stream(uint64_t seed, enum random_purpose purpose, int32_t atom, int64_t step)
{
    return (struct random_stream){.seed = seed, .step = step, .atom = (uint32_t)atom, .purpose = purpose};
}

/* The purpose shares a word with the step, which leaves that 56 bits. */
static void next_block(struct random_stream *stream, uint64_t bits[2])
{
    uint64_t when = (uint64_t)stream->step ^ (uint64_t)stream->purpose << 56;
    philox4x32_ctr_t counter = {{stream->atom, stream->drawn++, (uint32_t)when, (uint32_t)(when >> 32)}};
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

/* Box and Muller's method: one block gives two numbers. */
void random_normals(struct random_stream *stream, double *out, int count)
{
    for (int i = 0; i < count; i += 2) {
        uint64_t bits[2];
        double sine, cosine;
        next_block(stream, bits);
        double radius = sqrt(-2 * maths_log(uniform_from(bits[0])));
        maths_sincos(2 * PI * uniform_from(bits[1]), &sine, &cosine);
        out[i] = radius * cosine;
        if (i + 1 < count)
            out[i + 1] = radius * sine;
    }
}
