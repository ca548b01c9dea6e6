/* The pass over the own atoms that gives the kicks, makes a move and writes the places. */
#ifndef WORKER_FORCES_SWEEP_H
#define WORKER_FORCES_SWEEP_H

#include <math.h>
#include <string.h>

#include "worker/forces/mover.h"
#include "worker/forces/triples.h"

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
    for (int c = 0; c < 3; c++)
        for (int slot = 0; slot < CLUSTER; slot++)
            out->part[c][slot] = (double)force[c][slot];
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

#endif
