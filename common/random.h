/* Counter-based random numbers (Philox). A draw depends on its key alone, not on who asks or when. */
#ifndef COMMON_RANDOM_H
#define COMMON_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* These feed results: append only. */
enum random_purpose {
    RANDOM_VELOCITY,
    RANDOM_SPECIES,
    RANDOM_POSITION,
    RANDOM_DIAMETER,
    RANDOM_LANGEVIN,
    RANDOM_THERMOSTAT,
    RANDOM_BAROSTAT,
    RANDOM_SAMPLE,
};

struct random_stream {
    uint64_t seed;
    int64_t step;
    uint32_t atom;
    enum random_purpose purpose;
    uint32_t drawn;
};

/* `atom` is an id, or 0 for a draw that belongs to the whole system. */
struct random_stream random_stream(uint64_t seed, enum random_purpose purpose, int32_t atom, int64_t step);
/* Philox's input for the next draw; its first word is the atom. The key is the seed. */
void random_counter(const struct random_stream *stream, uint32_t counter[4]);
uint64_t random_bits(struct random_stream *stream);
/* Strictly between 0 and 1. */
double random_uniform(struct random_stream *stream);
void random_normals(struct random_stream *stream, double *out, int count);
/* The same from each of several streams, into rows `stride` apart. Their work overlaps, so it is faster. */
enum { MOST_STREAMS = 64 };
void random_normals_each(struct random_stream *streams, size_t stream_count, double *out, size_t stride,
                         int count);
/* The sum of the squares of `count` normal numbers, at a cost that does not grow with it. */
double random_chi_squared(struct random_stream *stream, double count);

#endif
