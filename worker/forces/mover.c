/* A cluster's four rows are three vectors of doubles, so kicks and drifts work on the columns as they are. */
#include "worker/forces/mover.h"

#include <math.h>
#include <string.h>

#include "worker/simd/simd.h"

#define MIX __builtin_shufflevector

typedef uint64_t word_quad VECTOR(uint64_t, 4);

/* Either twelve numbers in the order of the rows, or x, y and z. */
struct triple {
    double_quad part[3];
};

INLINE struct triple to_axes(struct triple rows)
{
    const double_quad xy = MIX(rows.part[0], rows.part[1], 0, 1, 6, 7);
    const double_quad zx = MIX(rows.part[0], rows.part[2], 2, 3, 4, 5);
    const double_quad yz = MIX(rows.part[1], rows.part[2], 0, 1, 6, 7);
    return (struct triple){{MIX(xy, zx, 0, 5, 2, 7), MIX(xy, yz, 1, 4, 3, 6), MIX(zx, yz, 0, 5, 2, 7)}};
}

INLINE struct triple to_rows(struct triple axes)
{
    const double_quad xy = MIX(axes.part[0], axes.part[1], 0, 4, 2, 6);
    const double_quad zx = MIX(axes.part[2], axes.part[0], 0, 5, 2, 7);
    const double_quad yz = MIX(axes.part[1], axes.part[2], 1, 5, 3, 7);
    return (struct triple){{MIX(xy, zx, 0, 1, 4, 5), MIX(yz, xy, 0, 1, 6, 7), MIX(zx, yz, 2, 3, 6, 7)}};
}

/* Empty slots repeat the last row. */
INLINE struct triple load_rows(vector3 *row, int count)
{
    const double_quad *whole = (const double_quad *)row;
    if (!UNLIKELY(count < CLUSTER))
        return (struct triple){{whole[0], whole[1], whole[2]}};
    const double *a = row[0], *b = row[count > 1], *c = row[count - 1];
    return (struct triple){{{a[0], a[1], a[2], b[0]}, {b[1], b[2], c[0], c[1]}, {c[2], c[0], c[1], c[2]}}};
}

INLINE void store_rows(vector3 *row, int count, struct triple rows)
{
    if (!UNLIKELY(count < CLUSTER)) {
        UNROLL for (int k = 0; k < 3; k++)((double_quad *)row)[k] = rows.part[k];
        return;
    }
    UNROLL for (int n = 0; n < 9; n++) if (n < 3 * count) row[n / 3][n % 3] = rows.part[n / 4][n % 4];
}

/* Bit l is set where lane l is negative, as a comparison that holds is. */
INLINE unsigned lanes_of(long_quad holds)
{
#if X86_BITS >= 256
    return (unsigned)_mm256_movemask_pd((__m256d)holds);
#else
    return (unsigned)((holds[0] < 0) | (holds[1] < 0) << 1 | (holds[2] < 0) << 2 | (holds[3] < 0) << 3);
#endif
}

INLINE double_quad to_doubles(quad q)
{
#if defined DOUBLE
    return (double_quad)(q + (quad)(DOUBLE_ROUNDER - (double_quad){0})) - DOUBLE_ROUNDER;
#elif X86_BITS >= 256
    return _mm256_cvtepi32_pd((__m128i)q);
#else
    return __builtin_convertvector((signed_quad)q, double_quad);
#endif
}

/* The low bits of the nearest integer, for a position in quanta. */
INLINE quad quantise(double_quad x)
{
#if X86_BITS == 512 && !defined DOUBLE
    return (quad)_mm256_cvtepi64_epi32(_mm256_cvtpd_epi64(x));
#else
    const double_quad rounder = DOUBLE_ROUNDER - (double_quad){0}, turns = x + 0x1p32 * DOUBLE_ROUNDER;
    const word_quad low = (word_quad)(x - (turns - 0x1p32 * DOUBLE_ROUNDER) + rounder);
    return __builtin_convertvector(PICK(low, low - (word_quad)rounder + ((word_quad)turns << 32)), quad);
#endif
}

INLINE void transpose_quads(quad m[4])
{
    const quad a = MIX(m[0], m[1], 0, 4, 1, 5), b = MIX(m[0], m[1], 2, 6, 3, 7);
    const quad c = MIX(m[2], m[3], 0, 4, 1, 5), d = MIX(m[2], m[3], 2, 6, 3, 7);
    m[0] = MIX(a, c, 0, 1, 4, 5);
    m[1] = MIX(a, c, 2, 3, 6, 7);
    m[2] = MIX(b, d, 0, 1, 4, 5);
    m[3] = MIX(b, d, 2, 3, 6, 7);
}

/* ---- The two arrangements ---- */

/* Quads in a cluster's force, and in its sum. */
/* Gives x, y and z. */
INLINE void load_sums(quad sum[4], const void *force, size_t cluster, bool tiles)
{
    UNROLL for (size_t k = 0; k < 4; k++) sum[k] = ((const quad *)force)[4 * cluster + k];
    if (tiles)
        sum[2] += sum[3];
    else
        transpose_quads(sum);
}

INLINE void clear_sums(void *force, size_t cluster)
{
    uvec *sums = (uvec *)((quad *)force + 4 * cluster);
    UNROLL for (int k = 0; k < 4 / QUADS; k++) sums[k] = (uvec){0};
}

INLINE void read_force(const struct patch *patch, size_t cluster, __int128 force[3][CLUSTER], bool tiles)
{
    const struct wide_force *wide = wide_find(&patch->wide, cluster);
    quad sum[4];
    load_sums(sum, patch->domain.force, cluster, tiles);
    UNROLL for (int c = 0; c < 3; c++) UNROLL for (int l = 0; l < CLUSTER; l++) force[c][l] = (fix)sum[c][l];
    for (int n = 0; UNLIKELY(wide != NULL) && n < 3 * CLUSTER; n++)
        force[n / CLUSTER][n % CLUSTER] += wide->axis[n / CLUSTER][n % CLUSTER];
}

/* ---- Moves ---- */

/* Copies of what the loop reads, which its stores could otherwise alias. */
struct sweep {
    struct patch *patch;
    struct move move;
    struct frame frame;
    vector3 *position, *velocity;
    quad *place, *anchor;
    void *force;
    double kick[2], per_length, cutoff2;
    int kicks;
    bool any_wide, alike;
    double_quad per_mass; /* if all are alike */
};

static __attribute__((cold, noinline)) void read_wide(const struct patch *patch, size_t cluster,
                                                      struct triple *out)
{
    __int128 force[3][CLUSTER];
    patch->mover->read_force(patch, cluster, force);
    for (int n = 0; n < 3 * CLUSTER; n++)
        out->part[n / CLUSTER][n % CLUSTER] = (double)force[n / CLUSTER][n % CLUSTER];
}

/* Returns the new velocities. */
INLINE struct triple kick(const struct sweep *s, const struct home *home, size_t cluster, int count,
                          bool tiles)
{
    struct triple velocity = load_rows(s->velocity + home->first_row, count), push;
    if (s->kicks == 0)
        return velocity;
    quad sum[4];
    load_sums(sum, s->force, cluster, tiles);
    UNROLL for (int c = 0; c < 3; c++) push.part[c] = to_doubles(sum[c]);
    if (s->any_wide && UNLIKELY(s->patch->wide.number[cluster] != 0)) {
        struct triple whole;
        read_wide(s->patch, cluster, &whole);
        push = whole;
    }
    const double *table = s->patch->per_mass;
    const uint8_t *inertia = home->inertia;
    const double_quad per_mass =
        s->alike ? s->per_mass
                 : (double_quad){table[inertia[0]], table[inertia[1]], table[inertia[2]], table[inertia[3]]};
    UNROLL for (int c = 0; c < 3; c++) push.part[c] *= per_mass;
    push = to_rows(push);
    UNROLL for (int k = 0; k < 3; k++) velocity.part[k] += s->kick[0] * push.part[k];
    if (s->kicks == 2) {
        UNROLL for (int k = 0; k < 3; k++) velocity.part[k] += s->kick[1] * push.part[k];
    }
    store_rows(s->velocity + home->first_row, count, velocity);
    return velocity;
}

static __attribute__((cold, noinline)) void find_runaway(struct patch *patch, const struct home *home,
                                                         vector3 *along, double factor)
{
    for (size_t row = home->first_row; row < home->first_row + home->count; row++) {
        const double x = factor * along[row][0], y = factor * along[row][1], z = factor * along[row][2];
        const double step2 = x * x + y * y + z * z;
        if (!(step2 < patch->domain.cutoff * patch->domain.cutoff))
            patch_run_away(patch, row, sqrt(step2));
    }
}

INLINE double_quad larger(double_quad a, double_quad b)
{
#if X86_BITS >= 256
    return _mm256_max_pd(a, b);
#else
    const long_quad first = a > b;
    return (double_quad)((first & (long_quad)a) | (~first & (long_quad)b));
#endif
}

INLINE double largest_root(double_quad squares)
{
    return sqrt(fmax(fmax(squares[0], squares[1]), fmax(squares[2], squares[3])));
}

INLINE double_quad square_lengths(struct triple axes)
{
    return axes.part[0] * axes.part[0] + axes.part[1] * axes.part[1] + axes.part[2] * axes.part[2];
}

/* Returns the squares of the steps. */
INLINE double_quad drift(const struct sweep *s, const struct home *home, int count, struct triple along)
{
    struct triple position = load_rows(s->position + home->first_row, count), step;
    UNROLL for (int k = 0; k < 3; k++)
    {
        step.part[k] = s->move.factor * along.part[k];
        position.part[k] += step.part[k];
    }
    store_rows(s->position + home->first_row, count, position);
    const double_quad step2 = square_lengths(to_axes(step));
    if (UNLIKELY(lanes_of(step2 < s->cutoff2) != 0xf))
        find_runaway(s->patch, home, s->move.along, s->move.factor);
    return step2;
}

INLINE struct triple strain_of(const struct move *move, struct triple axes)
{
    struct triple change;
    UNROLL for (int c = 0; c < 3; c++)
    {
        change.part[c] = axes.part[c] * move->strain[c][c];
        UNROLL for (int from = c + 1; from < 3; from++) change.part[c] +=
            axes.part[from] * move->strain[from][c];
    }
    return change;
}

INLINE void stretch(const struct sweep *s, const struct home *home, int count)
{
    struct triple position = to_axes(load_rows(s->position + home->first_row, count)), inside;
    UNROLL for (int c = 0; c < 3; c++) inside.part[c] = position.part[c] - s->move.origin[c];
    const struct triple change = strain_of(&s->move, inside);
    UNROLL for (int c = 0; c < 3; c++) position.part[c] += change.part[c] + s->move.shift[c];
    store_rows(s->position + home->first_row, count, to_rows(position));
}

INLINE struct triple keep_inside(const struct sweep *s, struct home *home, int count, struct triple position)
{
    const struct frame *frame = &s->frame;
    struct triple depth = position;
    if (frame->tilted) {
        depth.part[0] += frame->slant[0][1] * position.part[1] + frame->slant[0][2] * position.part[2];
        depth.part[1] += frame->slant[1][2] * position.part[2];
    }
    /* Signs combine faster than comparisons do. */
    long_quad outside = {0};
    UNROLL for (int c = 0; c < 3; c++) outside |=
        (long_quad)(depth.part[c] - frame->low[c]) | (long_quad)(frame->high[c] - depth.part[c]);
    const unsigned lanes = lanes_of(outside);
    if (!UNLIKELY(lanes != 0))
        return position;
    for (int slot = 0; slot < count; slot++)
        if (lanes >> slot & 1)
            patch_meet_faces(s->patch, home, slot, &s->move);
    return to_axes(load_rows(s->position + home->first_row, count));
}

INLINE quad from_bytes(const int8_t four[CLUSTER])
{
#if X86_BITS >= 256
    int32_t word;
    memcpy(&word, four, sizeof word);
    return (quad)PICK(_mm_cvtepi8_epi32, _mm256_cvtepi8_epi64)(_mm_cvtsi32_si128(word));
#else
    return (quad)(signed_quad){four[0], four[1], four[2], four[3]};
#endif
}

/* Gives x, y, z and species. */
INLINE void find_places(quad place[4], const struct sweep *s, const struct home *home, struct triple position)
{
    UNROLL for (int c = 0; c < 3; c++) place[c] = quantise(position.part[c] * s->per_length);
    place[3] = from_bytes(home->species);
    place[1] ^= place[3] & (ufix)1 << PICK(31, 63);
    if (UNLIKELY(home->lapped)) {
        UNROLL for (int edge = 0; edge < 3; edge++) UNROLL for (int c = 0; c <= edge; c++) place[c] +=
            from_bytes(home->lap[edge]) * (ufix)s->frame.edge[edge][c];
    }
}

/* From the anchors to the places that are stored. */
INLINE struct triple way_gone(const quad *places, const quad *anchors, size_t cluster, bool tiles)
{
    quad place[4];
    struct triple gone;
    UNROLL for (int k = 0; k < 4; k++) place[k] = places[4 * cluster + k];
    if (!tiles)
        transpose_quads(place);
    UNROLL for (int c = 0; c < 3; c++) gone.part[c] = to_doubles(place[c] - anchors[3 * cluster + c]);
    return gone;
}

/* The way that an atom has gone by itself stretches with the box. */
INLINE void carry_anchors(const struct sweep *s, size_t cluster, const quad place[4], bool tiles)
{
    const struct triple gone = way_gone(s->place, s->anchor, cluster, tiles),
                        change = strain_of(&s->move, gone);
    UNROLL for (int c = 0; c < 3; c++) s->anchor[3 * cluster + c] =
        place[c] - quantise(gone.part[c] + change.part[c]);
}

INLINE double farthest(const struct patch *patch, bool tiles)
{
    double_quad most = {0};
    for (size_t cluster = 0; cluster < patch->domain.own_clusters; cluster++)
        most = larger(most, square_lengths(way_gone(patch->domain.place, patch->anchor, cluster, tiles)));
    return largest_root(most) / patch->domain.quanta.length;
}

/* Changes velocities and positions. Returns the squares of the steps, if there are any. */
INLINE double_quad advance(const struct sweep *s, const struct home *home, size_t cluster,
                           enum move_kind kind, bool tiles)
{
    const int count = home->count;
    if (kind == MOVE_DRIFT)
        return drift(s, home, count, kick(s, home, cluster, count, tiles));
    if (kind == MOVE_AFFINE)
        stretch(s, home, count);
    else if (s->kicks > 0)
        kick(s, home, cluster, count, tiles);
    if (kind == MOVE_ALONG)
        return drift(s, home, count, load_rows(s->move.along + home->first_row, count));
    return (double_quad){0};
}

INLINE void write_places(const struct sweep *s, struct home *home, size_t cluster, enum move_kind kind,
                         bool tiles)
{
    struct triple position = to_axes(load_rows(s->position + home->first_row, home->count));
    if (kind != MOVE_NONE && kind != MOVE_ANCHOR)
        position = keep_inside(s, home, home->count, position);
    quad place[4];
    find_places(place, s, home, position);
    if (kind == MOVE_AFFINE)
        carry_anchors(s, cluster, place, tiles);
    else
        clear_sums(s->force, cluster);
    if (kind == MOVE_ANCHOR) {
        UNROLL for (int c = 0; c < 3; c++) s->anchor[3 * cluster + c] = place[c];
    }
    if (!tiles)
        transpose_quads(place);
    UNROLL for (int k = 0; k < 4; k++) s->place[4 * cluster + k] = place[k];
}

INLINE double sweep(struct patch *patch, const struct move *move, enum move_kind kind, bool tiles)
{
    const struct atom_view atoms = atoms_view(&patch->atoms);
    struct sweep s = {.patch = patch,
                      .move = *move,
                      .frame = patch->frame,
                      .position = atoms.position,
                      .velocity = atoms.velocity,
                      .place = patch->domain.place,
                      .anchor = patch->anchor,
                      .force = patch->domain.force,
                      .kick = {patch->kick[0], patch->kick[1]},
                      .per_length = patch->domain.quanta.length,
                      .cutoff2 = patch->domain.cutoff * patch->domain.cutoff,
                      .kicks = patch->kicks,
                      .any_wide = patch->wide.count > 0,
                      .alike = patch->setup->job->species_count == 1 && patch->held_groups == 0,
                      .per_mass = patch->per_mass[0] - (double_quad){0}};
    if (kind == MOVE_DRIFT)
        s.move.along = atoms.velocity;
    struct home *home = patch->home;
    double_quad most = {0};
    /* Two short loops overlap their turns better than a long one. A block stays in the first cache. */
    enum { BLOCK = 32 };
    for (size_t first = 0, own = patch->domain.own_clusters; first < own; first += BLOCK) {
        const size_t end = first + BLOCK < own ? first + BLOCK : own;
        for (size_t cluster = first; cluster < end; cluster++)
            most = larger(most, advance(&s, &home[cluster], cluster, kind, tiles));
        for (size_t cluster = first; kind != MOVE_KICK && cluster < end; cluster++)
            write_places(&s, &home[cluster], cluster, kind, tiles);
    }
    return largest_root(most);
}

INLINE double move_atoms(struct patch *patch, const struct move *move, bool tiles)
{
    /* The usual move has a loop of its own. */
    return move->kind == MOVE_DRIFT ? sweep(patch, move, MOVE_DRIFT, tiles)
                                    : sweep(patch, move, move->kind, tiles);
}

/* ---- Ghosts ---- */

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

/* A cluster's own sum takes up half the range at most, and its copies share the other half. */
INLINE void add_sums(struct patch *patch, const uint32_t *clusters, size_t count, const void *sums,
                     size_t copies, bool tiles)
{
    const ufix limit = (ufix)PICK(NARROW_SUM, NARROW_SUM * FINER_FORCE) >> (64 - __builtin_clzll(copies | 1));
    quad *force = patch->domain.force;
    for (size_t n = 0; n < count; n++) {
        const quad *from = (const quad *)sums + 3 * n;
        quad sum[4] = {from[0], from[1], from[2], {0}}, *to = force + (size_t)clusters[n] * 4;
        quad excess = ((sum[0] + limit) | (sum[1] + limit) | (sum[2] + limit)) & ~(2 * limit - 1);
        excess |= MIX(excess, excess, 2, 3, 0, 1);
        if (UNLIKELY((excess[0] | excess[1]) != 0)) {
            add_wide_sums(patch, clusters[n], from);
            continue;
        }
        if (!tiles)
            transpose_quads(sum);
        UNROLL for (int k = 0; k < 4; k++) to[k] += sum[k];
    }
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
    static void name##_read(const struct patch *patch, size_t cluster, __int128 force[3][CLUSTER])        \
    {                                                                                                     \
        read_force(patch, cluster, force, tiles);                                                         \
    }                                                                                                     \
    const struct mover KERNEL(name) = {CLUSTER * sizeof(quad),                                            \
                                       4 * sizeof(quad),                                                  \
                                       3 * sizeof(quad),                                                  \
                                       name##_move,                                                       \
                                       name##_farthest,                                                   \
                                       name##_copy,                                                       \
                                       name##_take,                                                       \
                                       name##_add,                                                        \
                                       name##_read};

DEFINE_MOVER(row_mover, false)
DEFINE_MOVER(tile_mover, true)
