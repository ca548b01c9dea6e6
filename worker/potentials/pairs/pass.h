/* The force pass of a pair potential. A form's file includes this, and defines the two functions below.
 *
 * A strip's tiles go through two loops, which overlap better than one long one: the first finds separations
 * and starts the slow division or root, and the second makes and sums the forces. Neither has a branch. The
 * rare term too large for the sums is added all the same, and is taken back afterwards. */
#ifndef WORKER_POTENTIALS_PAIRS_PASS_H
#define WORKER_POTENTIALS_PAIRS_PASS_H

#include "worker/potentials/pairs/pair_potential.h"
#include "worker/potentials/shares.h"
#include "worker/simd/rows.h"

/* The coefficients of a strip's atoms. A block has those against four species, in each atom's quad. */
struct coefficients {
    vec block[MOST_COEFFICIENTS][MAX_SPECIES / 4];
} __attribute__((aligned(sizeof(vec))));

/* Tells a form about the pairs of one tile. */
struct pairing {
    const struct coefficients *of_strip;
    const fix *species; /* of the other cluster */
    int blocks;         /* 0 if there is only one species */
    vec constant[3];
    const void *table;
};

/* In quanta. All are zero beyond the cutoff, and none is NaN. */
struct term {
    vec factor; /* the force over the separation */
    vec size;   /* below narrow_size only if the force is below NARROW_FORCE */
    vec energy;
};

/* What the first loop hands to the second. `r2` is in quanta, and may be anything from 0 to infinity. */
INLINE vec term_key(const struct pairing *pairing, vec r2);
INLINE struct term term_of(const struct pairing *pairing, vec key);

INLINE vec coefficient(const struct pairing *pairing, int which)
{
    const vec *block = pairing->of_strip->block[which];
    if (pairing->blocks == 0)
        return block[0];
    const ivec species = (ivec)in_every_quad(*(const quad *)pairing->species);
    vec value = pick_in_quads(block[0], species);
    for (int b = 1; b < pairing->blocks; b++)
        value = choose(species >= 4 * b, pick_in_quads(block[b], species), value);
    return value;
}

/* ---- One strip ---- */

/* Tiles between the two loops, so few that they stay in the first cache. */
enum { BATCH = 64 };

struct staged_tile {
    vec apart[3], key;
} __attribute__((aligned(sizeof(vec))));

/* Tile 0 is against the strip's own cluster, and is live only in the first batch. */
struct batch {
    uint32_t cluster;
    int strip;
    const uint32_t *other; /* of tiles 1 to `count` */
    size_t count;
    struct staged_tile tile[1 + BATCH];
};

/* Exact for 2^15 terms in each lane: `high` restores the bits that `wrapped` loses. */
struct energy_sum {
    uvec wrapped;
    ivec high;
};

INLINE void energy_add(struct energy_sum *sum, vec energy)
{
    const uvec quanta = to_fix(energy);
    sum->wrapped += quanta;
    sum->high += (ivec)quanta >> 16;
}

INLINE __int128 energy_total(struct energy_sum sum)
{
    const ivec low = (ivec)(sum.wrapped - ((uvec)sum.high << 16));
    __int128 total = 0;
    for (int l = 0; l < LANES; l++)
        total += (__int128)sum.high[l] * 0x10000 + low[l];
    return total;
}

INLINE void load_coefficients(struct coefficients *out, const struct pair_potential *self,
                              const struct places *own, int strip, int blocks)
{
    int32_t row[QUADS];
    UNROLL for (int q = 0; q < QUADS; q++)
    {
        const fix species = own->species[strip * QUADS + q];
        row[q] = (int32_t)(species < 0 ? 0 : species) * MAX_SPECIES * (int32_t)sizeof(real);
    }
    UNROLL for (int which = 0; which < MOST_COEFFICIENTS; which++)
    {
        if (blocks == 0)
            out->block[which][0] = splat(self->coefficient[which][0][0]);
        for (int b = 0; b < blocks; b++)
            out->block[which][b] = (vec)load_quads(&self->coefficient[which][0][4 * b], row, 1);
    }
}

INLINE struct pairing pairing_of(const struct pair_potential *self, const struct coefficients *of_strip,
                                 int blocks)
{
    return (struct pairing){
        .of_strip = of_strip,
        .blocks = blocks,
        .constant = {splat(self->constant[0]), splat(self->constant[1]), splat(self->constant[2])},
        .table = self->table};
}

INLINE int blocks_of(const struct pair_potential *self)
{
    return self->species_count == 1 ? 0 : (self->species_count + 3) / 4;
}

/* Moves a pair's force from the narrow sums to the wide ones. */
static void widen(struct domain *domain, size_t i, size_t j, const vec force[3], int lane)
{
    struct forces *narrow = domain->force;
    for (int c = 0; c < 3; c++) {
        const ufix added = to_fix(force[c])[lane];
        narrow[i / CLUSTER].axis[c][i % CLUSTER] -= added;
        narrow[j / CLUSTER].axis[c][j % CLUSTER] += added;
    }
    domain_add_wide(domain, i, j, (double[]){force[0][lane], force[1][lane], force[2][lane]});
}

static void share(struct domain *domain, size_t i, size_t j, __int128 energy, const vec apart[3],
                  const vec force[3], int lane)
{
    const double to_energy = domain->quanta.energy / (domain->quanta.force * domain->quanta.length);
    domain->shares[i].energy += energy;
    domain->shares[j].energy += energy;
    for (int t = 0; t < 6; t++) {
        const __int128 virial =
            nearest_or_zero(to_energy * apart[tensor_axis(t, 0)][lane] * force[tensor_axis(t, 1)][lane]);
        domain->shares[i].virial[t] += virial;
        domain->shares[j].virial[t] += virial;
    }
}

/* Goes over a batch again, for what is done pair by pair: terms too large for the sums, and shares. */
static __attribute__((noinline)) void revisit(const struct pair_potential *self, struct domain *domain,
                                              const struct batch *batch)
{
    const struct places *place = domain->place;
    struct coefficients of_strip;
    load_coefficients(&of_strip, self, &place[batch->cluster], batch->strip, blocks_of(self));
    struct pairing pairing = pairing_of(self, &of_strip, blocks_of(self));
    for (size_t k = 0; k <= batch->count; k++) {
        const size_t other = k == 0 ? batch->cluster : batch->other[k - 1];
        const vec *apart = batch->tile[k].apart;
        pairing.species = place[other].species;
        const struct term term = term_of(&pairing, batch->tile[k].key);
        const unsigned wide = ~below(term.size, splat(self->narrow_size)) & ALL_LANES;
        unsigned lanes = wide;
        if (domain->detail != DETAIL_NONE)
            lanes |= ~below(vabs(term.energy), splat(NARROW_ENERGY)) & ALL_LANES;
        if (domain->detail == DETAIL_SHARES)
            lanes |= below(splat(0), vabs(term.factor) + vabs(term.energy));
        for (; lanes != 0; lanes &= lanes - 1) {
            const int lane = __builtin_ctz(lanes);
            const size_t i = (size_t)batch->cluster * CLUSTER + (size_t)(batch->strip * QUADS + lane / 4);
            const size_t j = other * CLUSTER + (size_t)lane % 4;
            const vec force[3] = {term.factor * apart[0], term.factor * apart[1], term.factor * apart[2]};
            const __int128 energy = nearest_or_zero(term.energy[lane]);
            if (wide >> lane & 1)
                widen(domain, i, j, force, lane);
            if (domain->detail != DETAIL_NONE)
                domain->energy += energy - (fix)to_fix(term.energy)[lane];
            if (domain->detail == DETAIL_SHARES)
                share(domain, i, j, energy, apart, force, lane);
        }
    }
}

/* Compile-time constants that pick a copy of the loops. */
struct variant {
    int blocks;
    bool energy;
};

struct strip_sums {
    uvec force[3];
    vec largest_size, largest_energy;
    struct energy_sum energy;
};

INLINE void stage_tile(struct staged_tile *out, const struct strip *atoms, struct pairing *pairing,
                       const struct places *other, ivec skipped)
{
    pairing->species = other->species;
    out->key = term_key(pairing, choose(skipped, splat(0x1p120), separate(atoms, other, out->apart)));
}

INLINE void add_tile(struct strip_sums *sums, const struct staged_tile *tile, struct pairing *pairing,
                     const struct places *other, struct forces *on_other, bool with_energy)
{
    pairing->species = other->species;
    const struct term term = term_of(pairing, tile->key);
    sums->largest_size = vmax(sums->largest_size, term.size);
    if (with_energy) {
        sums->largest_energy = vmax(sums->largest_energy, vabs(term.energy));
        energy_add(&sums->energy, term.energy);
    }
    UNROLL for (int c = 0; c < 3; c++)
    {
        const uvec force = to_fix(term.factor * tile->apart[c]);
        sums->force[c] += force;
        on_other->axis[c] -= force;
    }
}

/* Sums each quad, and keeps the sum in the lane of that quad's atom. */
INLINE uvec to_own_lanes(uvec force, int strip)
{
    force += SHUFFLE(force, force, 2, 3, 0, 1);
    return (force + SHUFFLE(force, force, 1, 0, 3, 2)) & (uvec)(LANE_NUMBERS % 4 == strip_atoms(strip));
}

INLINE void add_batch(const struct pair_potential *self, struct domain *domain, struct batch *batch,
                      bool first, struct energy_sum *energy, struct variant variant)
{
    const struct places *place = domain->place, *own = &place[batch->cluster];
    struct forces *force = domain->force, *on_own = &force[batch->cluster];
    const uint32_t *other = batch->other;
    const size_t count = batch->count;
    const int strip = batch->strip;
    struct coefficients of_strip;
    load_coefficients(&of_strip, self, own, strip, variant.blocks);
    struct pairing pairing = pairing_of(self, &of_strip, variant.blocks);

    const struct strip atoms = load_strip(own, strip);
    stage_tile(&batch->tile[0], &atoms, &pairing, own, (LANE_NUMBERS % 4 <= strip_atoms(strip)) | -!first);
    for (size_t k = 0; k < count; k++)
        stage_tile(&batch->tile[k + 1], &atoms, &pairing, &place[other[k]], (ivec){0});

    struct strip_sums sums = {.energy = *energy};
    add_tile(&sums, &batch->tile[0], &pairing, own, on_own, variant.energy);
    for (size_t k = 0; k < count; k++) {
        const size_t cluster = other[k];
        add_tile(&sums, &batch->tile[k + 1], &pairing, &place[cluster], &force[cluster], variant.energy);
    }
    UNROLL for (int c = 0; c < 3; c++) on_own->axis[c] += to_own_lanes(sums.force[c], strip);
    *energy = sums.energy;

    unsigned narrow = below(sums.largest_size, splat(self->narrow_size));
    if (variant.energy)
        narrow &= domain->detail == DETAIL_SHARES ? 0 : below(sums.largest_energy, splat(NARROW_ENERGY));
    if (UNLIKELY(narrow != ALL_LANES))
        revisit(self, domain, batch);
}

/* ---- The pass ---- */

INLINE void add_slice_as(const struct pair_potential *self, struct domain *domain,
                         const struct tile_list *list, size_t slice, struct variant variant)
{
    enum { MOST_BATCHES = (1 << 15) / (1 + BATCH) };
    struct batch batch;
    struct energy_sum energy = {0};
    int batches = 0;
    batch.other = list->other + list->slice[slice].first_tile;
    const struct listed_cluster *end = list->own + list->slice[slice + 1].first_cluster;
    for (const struct listed_cluster *own = list->own + list->slice[slice].first_cluster; own < end; own++)
        for (int strip = 0; strip < STRIPS; strip++) {
            size_t left = own->tiles[strip];
            batch.cluster = own->cluster;
            batch.strip = strip;
            do {
                batch.count = left < BATCH ? left : BATCH;
                add_batch(self, domain, &batch, left == own->tiles[strip], &energy, variant);
                batch.other += batch.count;
                left -= batch.count;
                if (variant.energy && ++batches % MOST_BATCHES == 0) {
                    domain->energy += energy_total(energy);
                    energy = (struct energy_sum){0};
                }
            } while (left > 0);
        }
    if (variant.energy)
        domain->energy += energy_total(energy);
}

static void add_slice(const struct pair_potential *self, struct domain *domain, const struct tile_list *list,
                      size_t slice)
{
    const int blocks = blocks_of(self);
    if (domain->detail != DETAIL_NONE && blocks == 0)
        add_slice_as(self, domain, list, slice, (struct variant){0, true});
    else if (domain->detail != DETAIL_NONE)
        add_slice_as(self, domain, list, slice, (struct variant){blocks, true});
    else if (blocks == 0)
        add_slice_as(self, domain, list, slice, (struct variant){0, false});
    else if (blocks == 1)
        add_slice_as(self, domain, list, slice, (struct variant){1, false});
    else if (blocks == 2)
        add_slice_as(self, domain, list, slice, (struct variant){2, false});
    else
        add_slice_as(self, domain, list, slice, (struct variant){blocks, false});
}

static bool pair_interior(void *potential, struct domain *domain, size_t slice)
{
    const struct pair_potential *self = potential;
    if (slice >= self->lists.interior.slices)
        return false;
    add_slice(self, domain, &self->lists.interior, slice);
    return true;
}

static bool pair_compute(void *potential, struct domain *domain)
{
    const struct pair_potential *self = potential;
    for (size_t slice = 0; slice < self->lists.border.slices; slice++)
        add_slice(self, domain, &self->lists.border, slice);
    return true;
}

/* The fields of a potential_kind that all forms share. */
#define PAIR_POTENTIAL_KIND                                                                        \
    .arrangement = ARRANGE_TILES, .shell = SHELL_HALF, .skin = 0.1, .close = pair_potential_close, \
    .build = pair_potential_build, .compute = pair_compute, .interior = pair_interior

#endif
