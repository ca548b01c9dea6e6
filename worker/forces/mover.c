/* The loops over ghosts, and the two movers that this copy of the file makes of them and of sweep.h. */
#include "worker/forces/mover.h"

#include "worker/forces/sweep.h"

INLINE void copy_places(const struct domain *domain, const uint32_t *clusters, size_t count,
                        const unsigned __int128 shift[3], void *out, bool tiles)
{
    enum { PARTS = CLUSTER / QUADS };
    uvec by[PARTS];
    for (int n = 0; n < 4 * CLUSTER; n++) {
        const int c = tiles ? n / CLUSTER : n % 4;
        by[n / LANES][n % LANES] = c < 3 ? (ufix)shift[c] : 0;
    }
    const uvec *place = domain->place;
    for (size_t n = 0; n < count; n++) {
        const uvec *from = place + (size_t)clusters[n] * PARTS;
        UNROLL for (size_t k = 0; k < PARTS; k++)((uvec *)out)[n * PARTS + k] = from[k] + by[k];
    }
}

INLINE void take_sums(const struct domain *domain, size_t first, size_t count, void *sums, bool tiles)
{
    const void *force = domain->force;
    for (size_t n = 0; n < count; n++) {
        quad sum[4];
        load_sums(sum, force, first + n, tiles);
        UNROLL for (size_t c = 0; c < 3; c++)((quad *)sums)[3 * n + c] = sum[c];
    }
}

static __attribute__((cold, noinline)) void add_wide_sums(struct patch *patch, size_t cluster,
                                                          const quad *sum)
{
    struct wide_force *wide = wide_entry(&patch->wide, cluster);
    for (int n = 0; n < 3 * CLUSTER; n++)
        wide->axis[n / CLUSTER][n % CLUSTER] += (fix)sum[n / CLUSTER][n % CLUSTER];
}

/* Not zero in the slots that have a sum beyond the limit, which is a power of two. */
INLINE quad excess_over(const quad sum[3], ufix limit)
{
    return ((sum[0] + limit) | (sum[1] + limit) | (sum[2] + limit)) & ~(2 * limit - 1);
}

INLINE bool any_set(quad bits)
{
    bits |= MIX(bits, bits, 2, 3, 0, 1);
    return (bits[0] | bits[1]) != 0;
}

/* A cluster's own sum takes up half the range at most, and its copies share the other half. */
INLINE void add_sums(struct patch *patch, const uint32_t *clusters, size_t count, const void *sums,
                     size_t copies, bool tiles)
{
    const ufix limit = (ufix)PICK(NARROW_SUM, NARROW_SUM * FINER_FORCE) >> (64 - __builtin_clzll(copies | 1));
    quad *force = patch->domain.force;
    for (size_t n = 0; n < count; n++) {
        const quad *from = (const quad *)sums + 3 * n;
        quad sum[4] = {from[0], from[1], from[2], {0}}, *to = force + (size_t)clusters[n] * 4;
        if (UNLIKELY(any_set(excess_over(sum, limit)))) {
            add_wide_sums(patch, clusters[n], from);
            continue;
        }
        if (!tiles)
            transpose_quads(sum);
        UNROLL for (int k = 0; k < 4; k++) to[k] += sum[k];
    }
}

INLINE size_t find_full_sum(const struct domain *domain, bool tiles)
{
    const ufix limit = (ufix)PICK(NARROW_SUM, NARROW_SUM * FINER_FORCE);
    for (size_t cluster = 0; cluster < domain->clusters; cluster++) {
        quad sum[4];
        load_sums(sum, domain->force, cluster, tiles);
        const quad excess = excess_over(sum, limit);
        if (UNLIKELY(any_set(excess)))
            return cluster * CLUSTER + (excess[0] ? 0 : excess[1] ? 1 : excess[2] ? 2 : 3);
    }
    return SIZE_MAX;
}

#define DEFINE_MOVER(name, tiles)                                                                         \
    static double name##_move(struct patch *patch, const struct move *move)                               \
    {                                                                                                     \
        return move_atoms(patch, move, tiles);                                                            \
    }                                                                                                     \
    static double name##_farthest(const struct patch *patch)                                              \
    {                                                                                                     \
        return farthest(patch, tiles);                                                                    \
    }                                                                                                     \
    static void name##_copy(const struct domain *domain, const uint32_t *clusters, size_t count,          \
                            const unsigned __int128 shift[3], void *out)                                  \
    {                                                                                                     \
        copy_places(domain, clusters, count, shift, out, tiles);                                          \
    }                                                                                                     \
    static void name##_take(const struct domain *domain, size_t first, size_t count, void *sums)          \
    {                                                                                                     \
        take_sums(domain, first, count, sums, tiles);                                                     \
    }                                                                                                     \
    static void name##_add(struct patch *patch, const uint32_t *clusters, size_t count, const void *sums, \
                           size_t copies)                                                                 \
    {                                                                                                     \
        add_sums(patch, clusters, count, sums, copies, tiles);                                            \
    }                                                                                                     \
    static size_t name##_full(const struct domain *domain)                                                \
    {                                                                                                     \
        return find_full_sum(domain, tiles);                                                              \
    }                                                                                                     \
    static void name##_read(const struct patch *patch, size_t cluster, __int128 force[3][CLUSTER])        \
    {                                                                                                     \
        read_force(patch, cluster, force, tiles);                                                         \
    }                                                                                                     \
    const struct mover KERNEL(name) = {CLUSTER * sizeof(quad),                                            \
                                       3 * sizeof(quad),                                                  \
                                       name##_move,                                                       \
                                       name##_farthest,                                                   \
                                       name##_copy,                                                       \
                                       name##_take,                                                       \
                                       name##_add,                                                        \
                                       name##_full,                                                       \
                                       name##_read};

DEFINE_MOVER(row_mover, false)
DEFINE_MOVER(tile_mover, true)
