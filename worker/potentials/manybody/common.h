/* What the many-body kernels share. Slots are named by the offsets of their rows (rows.h). */
#ifndef WORKER_POTENTIALS_MANYBODY_COMMON_H
#define WORKER_POTENTIALS_MANYBODY_COMMON_H

#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "worker/potentials/potential.h"
#include "worker/potentials/shares.h"
#include "worker/simd/elementary.h"
#include "worker/simd/rows.h"

#define CLUSTER_BYTES (CLUSTER * ROW_BYTES)
/* A group is four clusters, and fills this many vectors. */
#define GROUP_PARTS (CLUSTER / QUADS)
enum { GROUP = 4 };

/* Makes room for `need` elements of an array that holds vectors. Its contents are lost if it has to grow. */
#define RESERVE(array, capacity, need) ((array) = reserve(array, &(capacity), need, sizeof *(array)))

static inline void *reserve(void *old, size_t *capacity, size_t need, size_t size)
{
    if (need <= *capacity)
        return old;
    free(old);
    *capacity = need + need / 4;
    return allocate_aligned(*capacity, size);
}

/* In mixed precision, a quantum of force is 1 / `per_force` eV/A, and one of energy 2^-30 eV. A kcal/mol is
 * about a sixteenth of an eV. */
static inline void choose_quanta(const struct job *job, struct domain *domain, double per_force)
{
    const double scale = job->units == UNITS_REAL ? 0x1p-4 : 1;
    domain->quanta.force = scale * PICK(per_force, per_force * FINER_FORCE);
    domain->quanta.energy = scale * PICK(0x1p30, 0x1p42);
}

/* No narrow sum of forces can wrap while each term stays below this. The wide path gives the same sum, so it
 * may depend on the lists. */
static inline real narrow_limit(const uint32_t *terms, size_t slots)
{
    uint32_t most = 1;
    for (size_t slot = 0; slot < slots; slot++)
        most = terms[slot] > most ? terms[slot] : most;
    return (real)(0.99 * PICK(NARROW_SUM, NARROW_SUM * FINER_FORCE) / most);
}

static inline bool offsets_fit(struct domain *domain)
{
    const size_t most = INT32_MAX / CLUSTER_BYTES - 1;
    if (domain->clusters > most)
        domain_fail(domain, "one task holds more than %zu atoms and ghosts; use more tasks", most * CLUSTER);
    return domain->clusters <= most;
}

/* For a stream that comes from a far cache, in a loop too long for the processor to look ahead by itself. */
INLINE void fetch_ahead(const void *at)
{
    __builtin_prefetch((const void *)((uintptr_t)at + 1024)); /* NOLINT(performance-no-int-to-ptr) */
}

static inline size_t slot_of(int32_t offset)
{
    return (uint32_t)offset / ROW_BYTES;
}

/* The quad that each lane belongs to. */
#if LANES == 4
#define QUAD_NUMBERS 0, 0, 0, 0
#elif LANES == 8
#define QUAD_NUMBERS 0, 0, 0, 0, 1, 1, 1, 1
#else
#define QUAD_NUMBERS 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3
#endif

INLINE index_vec repeat_indices(index_quad q)
{
#if LANES == 4
    return q;
#elif LANES == 8
    return (index_vec)_mm256_broadcastsi128_si256((__m128i)q);
#else
    return (index_vec)in_every_quad((quad)q);
#endif
}

/* The places of LANES atoms of a group, as columns; returns their offsets. Lane 4q + k holds an atom of the
 * group's cluster k. */
INLINE index_vec load_group(uvec column[4], const void *place, const int32_t cluster[GROUP], int part)
{
    UNROLL for (int k = 0; k < GROUP; k++) column[k] = ((const uvec *)&ROW_AT(place, cluster[k]))[part];
    transpose(column);
    const index_quad first = *(const index_quad *)cluster;
    return repeat_indices(first) + ((index_vec){QUAD_NUMBERS} + part * QUADS) * ROW_BYTES;
}

/* In quanta, from one atom to LANES others. */
INLINE vec squared_distance(const uvec other[4], const uvec centre[3])
{
    vec d[3];
    UNROLL for (int c = 0; c < 3; c++) d[c] = to_real(other[c] - centre[c]);
    return vdot(d, d);
}

/* The coordinates of a cluster's atoms, each in every lane, and how far each sees: an empty slot, nowhere. */
struct centres {
    uvec place[CLUSTER][3];
    vec limit2[CLUSTER];
};

INLINE void load_centres(struct centres *centres, const struct domain *domain, size_t cluster, real limit2)
{
    const ufix(*row)[4] = (const ufix(*)[4])domain->place + cluster * CLUSTER;
    UNROLL for (int a = 0; a < CLUSTER; a++)
    {
        UNROLL for (int c = 0; c < 3; c++) centres->place[a][c] = row[a][c] + (uvec){0};
        centres->limit2[a] = splat(domain->id[cluster * CLUSTER + a] != 0 ? limit2 : 0);
    }
}

#endif
