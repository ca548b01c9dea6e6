/* Philox4x32-10 with one atom in each lane, which Random123 does not offer, and then Box and Muller's method.
 */
#include "worker/ensembles/noise.h"

#include "common/maths.h"
#include "worker/simd/simd.h"

enum { ROUNDS = 10 };

INLINE uvec high_product(uvec a, uint32_t b)
{
    typedef uint64_t pairs VECTOR(uint64_t, LANES / 2);
#if X86_BITS
    typedef long long packed VECTOR(uint64_t, LANES / 2);
    packed factor = (packed)((uvec){0} + b);
    pairs even = (pairs)X86_NAME(mul, epu32)((packed)a, factor);
    pairs odd = (pairs)X86_NAME(mul, epu32)((packed)((pairs)a >> 32), factor);
#else
    pairs even = ((pairs)a & UINT32_MAX) * b, odd = ((pairs)a >> 32) * b;
#endif
    return (uvec)(even >> 32 | (odd & ~(uint64_t)UINT32_MAX));
}

INLINE void philox(uvec word[4], uint64_t seed)
{
    const uint32_t first = 0xD2511F53, second = 0xCD9E8D57;
    uint32_t key[2] = {(uint32_t)seed, (uint32_t)(seed >> 32)};
    UNROLL for (int round = 0; round < ROUNDS; round++)
    {
        uvec a = word[0], c = word[2];
        word[0] = high_product(c, second) ^ word[1] ^ key[0];
        word[1] = c * second;
        word[2] = high_product(a, first) ^ word[3] ^ key[1];
        word[3] = a * first;
        key[0] += 0x9E3779B9;
        key[1] += 0xBB67AE85;
    }
}

/* sqrt(-2 log u), where u is the bits over 2^32. */
INLINE vec radius(uvec bits)
{
    const uint32_t root_of_half = 0x3f3504f3, mantissa_bits = 23;
    uvec offset = (uvec)to_real(bits >> 1 | 1) - root_of_half;
    vec halvings = to_real(31 - (offset >> mantissa_bits));
    vec near_one = (vec)((offset & ((1U << mantissa_bits) - 1)) + root_of_half);
    vec s = (near_one - 1) / (near_one + 1), z = s * s;
    vec logarithm = s * (2 + z * (2.0F / 3 + z * (2.0F / 5 + z * (2.0F / 7 + z * (2.0F / 9)))));
    return vsqrt(2 * (halvings * 0.6931472F - logarithm));
}

/* The low bit picks one half of the circle, and the others an angle within it. */
INLINE void direction(uvec bits, vec *cosine, vec *sine)
{
    vec half = to_real(bits) * (float)(PI / 4 * 0x1p-31), z = half * half;
    vec s = half + half * z * (-1.0F / 6 + z * (1.0F / 120 + z * (-1.0F / 5040 + z * (1.0F / 362880))));
    vec c = 1 + z * (-1.0F / 2 + z * (1.0F / 24 + z * (-1.0F / 720 + z * (1.0F / 40320))));
    *cosine = (vec)((uvec)(1 - 2 * s * s) ^ bits << 31);
    *sine = 2 * s * c;
}

void SIMD(noise)(struct random_stream stream, struct noise_batch *batch)
{
    uint32_t counter[4];
    random_counter(&stream, counter);
    for (int i = 0; i < NOISE_BATCH; i += LANES) {
        uvec word[4] = {*(uvec *)(batch->id + i), (uvec){0} + counter[1], (uvec){0} + counter[2],
                        (uvec){0} + counter[3]};
        philox(word, stream.seed);
        vec cosine, sine, length = radius(word[0]);
        direction(word[1], &cosine, &sine);
        *(vec *)(batch->normal[0] + i) = length * cosine;
        *(vec *)(batch->normal[1] + i) = length * sine;
        direction(word[3], &cosine, &sine);
        *(vec *)(batch->normal[2] + i) = radius(word[2]) * cosine;
    }
}
