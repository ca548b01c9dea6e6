/* The force pass of a pair potential. A form's file includes this, and defines the two functions of form.h.
 *
 * The work on one tile is a chain of some 60 cycles, longer than a processor can overlap by itself. So the
 * loop is a pipeline: each turn does one stage for each of several tiles, and runs on from row to row. The
 * rare term that is too large for the sums is added all the same, and taken back afterwards. */
#ifndef WORKER_POTENTIALS_PAIRS_PASS_H
#define WORKER_POTENTIALS_PAIRS_PASS_H

#include "worker/potentials/pairs/singly.h"

/* Tiles in flight, and the age at which each has its stage. One is loaded at age 0, and summed at DEPTH. A
 * form with few operations defines SHORT_TERM: its stages must lie farther apart to cover their latencies. */
#if defined SHORT_TERM && X86_BITS == 512
enum { SQUARE_AGE = 2, KEY_AGE = 4, TERM_AGE = 6, DEPTH = 8 };
#elif defined SHORT_TERM && X86_BITS == 256
enum { SQUARE_AGE = 0, KEY_AGE = 2, TERM_AGE = 4, DEPTH = 6 };
#elif X86_BITS >= 256 || defined NEON
enum { SQUARE_AGE = 1, KEY_AGE = 2, TERM_AGE = 3, DEPTH = 4 };
#else
enum { SQUARE_AGE = 0, KEY_AGE = 1, TERM_AGE = 2, DEPTH = 3 };
#endif
static_assert(SQUARE_AGE < KEY_AGE && KEY_AGE < TERM_AGE, "a turn does the later stages first");

/* Compile-time constants that pick a copy of the loop. */
struct variant {
    int blocks;
    bool energy;
};

/* Exact for 2^15 terms in each lane: `high` restores the bits that `wrapped` loses. */
struct energy_sum {
    uvec wrapped;
    ivec high;
};

INLINE void energy_add(struct energy_sum *sum, vec energy)
{
    const uvec quanta = to_fix(energy);
    COMPUTE_HERE(sum->wrapped += quanta);
    COMPUTE_HERE(sum->high += (ivec)quanta >> 16);
}

INLINE __int128 energy_total(struct energy_sum sum)
{
    const ivec low = (ivec)(sum.wrapped - ((uvec)sum.high << 16));
    __int128 total = 0;
    for (int l = 0; l < LANES; l++)
        total += (__int128)sum.high[l] * 0x10000 + low[l];
    return total;
}

struct flying_tile {
    size_t tag; /* of the other cluster; in a row's first tile, the row's own */
    struct parked_tile *parked;
    vec apart[3], r2, key, factor, size;
};

/* What waits in memory, since a turn reads it only once. */
struct parking {
    struct strip atoms;
    struct coefficients of_strip;
    struct parked_tile {
        vec apart[3], coefficient[MOST_COEFFICIENTS];
    } tile[DEPTH];
} ALIGNED;

/* All of this is meant to live in registers. */
struct pipeline {
    const struct pair_potential *self;
    const struct places *place;
    union forces *force;
    struct flying_tile tile[DEPTH];
    struct parking *parking;

    /* Loading. Past the last row come empty ones, which push the others out. */
    const struct row *row;
    size_t rows, rows_begun;
    const uint32_t *other, *next, *stop;
    bool one_cutoff;

    struct pairing pairing;

    /* Summing. */
    size_t own, rows_ended;
    uvec on_own[3];
    vec largest_size, largest_energy;
    struct energy_sum energy;
    uint32_t *wide_row; /* where to note the next row that has a wide force */
};

/* The clusters of a row lie in a dozen places, more than the processor can follow by itself. */
INLINE void fetch_ahead(const struct pipeline *p)
{
    const size_t tag = p->next[LOOK_AHEAD];
    __builtin_prefetch(TAGGED(p->place, tag));
    __builtin_prefetch(TAGGED(p->force, tag));
}

INLINE int coefficients_used(struct variant variant)
{
    return variant.blocks == 0 ? 0 : variant.energy ? MOST_COEFFICIENTS : FORCE_COEFFICIENTS;
}

INLINE void pick_coefficients(const struct pipeline *p, vec *out, quad species, struct variant variant)
{
    const struct coefficients *of_strip = &p->parking->of_strip;
    UNROLL for (int which = CUTOFF2 + 1; which < coefficients_used(variant); which++)
    {
        out[which] = pick_coefficient(of_strip, species, variant.blocks, which);
    }
    if (variant.blocks > 0 && UNLIKELY(!p->one_cutoff))
        out[CUTOFF2] = pick_coefficient(of_strip, species, variant.blocks, CUTOFF2);
}

INLINE void load_tile(struct pipeline *p, struct flying_tile *tile, struct variant variant)
{
    struct parking *parking = p->parking;
    const struct places *other;
    if (UNLIKELY(p->next == p->stop)) {
        const bool empty = p->rows_begun >= p->rows;
        const struct row *row = &p->row[empty ? 0 : p->rows_begun];
        other = &p->place[cluster_of(row->own)];
        p->rows_begun++;
        p->next = p->other + row->first;
        p->stop = p->next + (empty ? 0 : row->tiles);
        parking->atoms = load_strip(other, strip_of(row->own));
        load_coefficients(&parking->of_strip, p->self, other, strip_of(row->own), variant.blocks,
                          coefficients_used(variant));
        tile->tag = row->own;
        separate(&parking->atoms, other, tile->apart);
        skip_pairs(tile->apart, counted_already(empty ? STRIPS : strip_of(row->own)));
    } else {
        fetch_ahead(p);
        tile->tag = *p->next++;
        other = TAGGED(p->place, tile->tag);
        separate(&parking->atoms, other, tile->apart);
    }
    UNROLL for (int c = 0; c < 3; c++) COMPUTE_HERE(tile->parked->apart[c] = tile->apart[c]);
    pick_coefficients(p, tile->parked->coefficient, *(const quad *)other->species, variant);
    PARK(*parking);
}

INLINE struct pairing pairing_for(const struct pipeline *p, const struct flying_tile *tile)
{
    struct pairing pairing = p->pairing;
    if (pairing.blocks > 0)
        pairing.coefficient = tile->parked->coefficient;
    return pairing;
}

INLINE void end_row(struct pipeline *p)
{
    uvec force[3];
    UNROLL for (int c = 0; c < 3; c++)
    {
        force[c] = to_own_lanes(p->on_own[c], strip_of(p->own));
        p->on_own[c] = (uvec){0};
    }
    add_forces(&p->force[cluster_of(p->own)], force, (ufix)-1);
    *p->wide_row = (uint32_t)p->rows_ended++;
    p->wide_row += below(p->largest_size, splat(p->self->narrow_size)) != ALL_LANES;
    p->largest_size = splat(0);
}

INLINE void sum_tile(struct pipeline *p, const struct flying_tile *tile)
{
    size_t tag = tile->tag;
    if (UNLIKELY(tag & ROW_BEGINS)) {
        end_row(p);
        p->own = tag;
        tag = tag_of(cluster_of(tag));
    }
    uvec force[3];
    COMPUTE_HERE(p->largest_size = vmax(p->largest_size, tile->size));
    UNROLL for (int c = 0; c < 3; c++)
    {
        force[c] = to_fix(tile->factor * tile->parked->apart[c]);
        COMPUTE_HERE(p->on_own[c] += force[c]);
    }
    add_forces(TAGGED(p->force, tag), force, 1);
}

/* One turn: the tile in place `at` leaves, and a new one takes that place. */
INLINE void turn(struct pipeline *p, int at, struct variant variant)
{
#define AGED(age) (&p->tile[(at + DEPTH - (age)) % DEPTH])
    sum_tile(p, AGED(DEPTH));
    load_tile(p, AGED(0), variant);

    struct flying_tile *tile = AGED(TERM_AGE);
    struct pairing pairing = pairing_for(p, tile);
    const struct term term = term_of(&pairing, tile->key);
    COMPUTE_HERE(tile->factor = term.factor);
    tile->size = term.size;
    if (variant.energy) {
        COMPUTE_HERE(p->largest_energy = vmax(p->largest_energy, vabs(term.energy)));
        energy_add(&p->energy, term.energy);
    }

    tile = AGED(KEY_AGE);
    pairing = pairing_for(p, tile);
    COMPUTE_HERE(tile->key = term_key(&pairing, tile->r2));
    COMPUTE_HERE(AGED(SQUARE_AGE)->r2 = vdot(AGED(SQUARE_AGE)->apart, AGED(SQUARE_AGE)->apart));
#undef AGED
}

/* Returns how many rows have to be revisited, and lists them. */
INLINE size_t add_rows(const struct pair_potential *self, struct domain *domain, struct rows slice,
                       uint32_t *revisit, struct variant variant)
{
    const struct row *row = slice.row;
    const size_t rows = slice.count;
    vec alone[MOST_COEFFICIENTS];
    splat_coefficients(alone, self);
    struct parking parking;
    struct pipeline p = {.self = self,
                         .place = domain->place,
                         .force = domain->force,
                         .row = row,
                         .rows = rows,
                         .other = slice.other,
                         .parking = &parking,
                         .one_cutoff = self->one_cutoff,
                         .pairing = pairing_of(self, alone, variant.blocks),
                         .own = row->own,
                         .rows_ended = (size_t)-1,
                         .wide_row = revisit};
    UNROLL for (int at = 0; at < DEPTH; at++)
    {
        p.tile[at] = (struct flying_tile){.tag = tag_of(cluster_of(row->own)),
                                          .parked = &parking.tile[at],
                                          .apart = {splat(FAR_APART)},
                                          .r2 = splat(FAR_APART * FAR_APART)};
        parking.tile[at] = (struct parked_tile){0};
        splat_coefficients(parking.tile[at].coefficient, self);
    }
    while (p.rows_begun <= rows + DEPTH) {
        size_t turns = 0;
        do {
            UNROLL for (int at = 0; at < DEPTH; at++) turn(&p, at, variant);
        } while (p.rows_begun <= rows + DEPTH && (!variant.energy || (turns += DEPTH) < 1 << 14));
        if (variant.energy)
            domain->energy += energy_total(p.energy);
        p.energy = (struct energy_sum){0};
    }
    if (domain->detail != DETAIL_SHARES && below(p.largest_energy, splat(NARROW_ENERGY)) == ALL_LANES)
        return (size_t)(p.wide_row - revisit);
    for (size_t n = 0; n < rows; n++)
        revisit[n] = (uint32_t)n;
    return rows;
}

/* Apart, so that each gets the registers to itself. */
#define DEFINE_VARIANT(name, blocks, energy)                                                               \
    static __attribute__((noinline)) size_t name(const struct pair_potential *self, struct domain *domain, \
                                                 struct rows slice, uint32_t *revisit)                     \
    {                                                                                                      \
        return add_rows(self, domain, slice, revisit, (struct variant){blocks, energy});                   \
    }
DEFINE_VARIANT(add_pure, 0, false)
DEFINE_VARIANT(add_pure_with_energy, 0, true)
DEFINE_VARIANT(add_four_species, 1, false)
DEFINE_VARIANT(add_eight_species, 2, false)
DEFINE_VARIANT(add_mixture, (self->species_count + 3) / 4, false)
DEFINE_VARIANT(add_mixture_with_energy, (self->species_count + 3) / 4, true)

static void add_slice(const struct pair_potential *self, struct domain *domain, struct rows slice)
{
    const int blocks = blocks_of(self);
    typeof(&add_pure) add = blocks == 0 ? add_pure_with_energy : add_mixture_with_energy;
    if (domain->detail == DETAIL_NONE)
        add = blocks == 0   ? add_pure
              : blocks == 1 ? add_four_species
              : blocks == 2 ? add_eight_species
                            : add_mixture;
    uint32_t revisit[SLICE_ROWS + 1];
    for (size_t n = 0, count = add(self, domain, slice, revisit); n < count; n++)
        revisit_row(self, domain, slice.other, slice.row + revisit[n]);
}

static bool pair_interior(void *potential, struct domain *domain, size_t slice)
{
    struct pair_potential *self = potential;
    if (slice >= self->lists.interior.slices)
        return false;
    add_slice(self, domain, tile_list_rows(&self->lists.interior, slice, domain, domain->closing_here));
    return true;
}

static bool pair_compute(void *potential, struct domain *domain)
{
    struct pair_potential *self = potential;
    for (size_t slice = 0; slice < self->lists.border.slices; slice++)
        add_slice(self, domain, tile_list_rows(&self->lists.border, slice, domain, domain->closing));
    return true;
}

/* The fields of a potential_kind that all forms share. */
#define PAIR_POTENTIAL_KIND                                                                \
    .arrangement = ARRANGE_TILES, .shell = SHELL_HALF, .skin = 0.2, .prunes = true,        \
    .close = pair_potential_close, .build = pair_potential_build, .compute = pair_compute, \
    .interior = pair_interior

#endif
