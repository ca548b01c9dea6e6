#include "worker/potentials/manybody/three_body.h"

#include <string.h>

#include "worker/potentials/manybody/bond_list.h"

/* Time and memory grow with the square of an atom's bonds. Dense matter has about ten. */
enum { MOST_BONDS = 1024 };
/* A round's buffers stay in the first cache. */
enum { ROUND_ATOMS = 96 };
/* Neighbours are queued this many at a time: a fixed length saves a mispredicted branch. */
enum { BLOCK = 16 };
enum { QUEUE_BITS = 11, QUEUES = 1 << QUEUE_BITS };
/* A key has a bit for each bond, at its number plus its species, and the centre's species on top. */
enum { KEY_BITS = 59 };
static_assert(MAX_SPECIES <= 1 << (64 - KEY_BITS), "a species must fit on top of a key");

typedef int32_t eight_indices VECTOR(int32_t, 8);

/* Atoms of one make-up, waiting for the lanes to fill. */
struct queue {
    uint64_t key; /* 0 if unused */
    int filled, bonds, species, blocks;
    uint8_t *bond_species;
    int32_t (*neighbour)[LANES][BLOCK];
    int32_t centre[LANES];
};

struct three_body {
    struct three_body_model model;
    struct bond_list list;

    struct queue queue[QUEUES], lone;
    uint16_t used[QUEUES];
    int used_count;

    /* For one round. */
    uint32_t *keep, *end;
    int32_t *near, *centre; /* the second of each quad */
    size_t centre_room, keep_room, end_room, near_room;
    /* For one star. */
    struct bond *bond;
    struct bond_share *share;
    vec *scratch;
    int bond_room;
};

/* ---- Per-atom energy and stress ---- */

void share_pair_term(const struct star *star, int j, vec energy, vec by_length)
{
    const vec *u = star->bond[j].direction;
    star->share[j].energy += energy / 2;
    for (int t = 0; t < 6; t++) {
        const vec half = by_length * star->bond[j].r * u[tensor_axis(t, 0)] * u[tensor_axis(t, 1)] / 2;
        star->share[j].virial[t] -= half;
        star->share[star->bonds].virial[t] -= half;
    }
}

void share_angle_term(const struct star *star, int j, int k, vec energy, vec by_cosine, vec by_j, vec by_k)
{
    const vec *u = star->bond[j].direction, *v = star->bond[k].direction, turn = by_cosine * vdot(u, v);
    const vec along_u = by_j * star->bond[j].r - turn, along_v = by_k * star->bond[k].r - turn;
    star->share[j].energy += energy / 3;
    star->share[k].energy += energy / 3;
    for (int t = 0; t < 6; t++) {
        const int a = tensor_axis(t, 0), b = tensor_axis(t, 1);
        const vec third =
            (along_u * u[a] * u[b] + along_v * v[a] * v[b] + by_cosine * (u[a] * v[b] + v[a] * u[b])) / 3;
        star->share[j].virial[t] -= third;
        star->share[k].virial[t] -= third;
        star->share[star->bonds].virial[t] -= third;
    }
}

/* The centre keeps the energy that the others do not get, so that the shares add up exactly. */
static void add_shares(struct domain *domain, const struct queue *queue, const struct star *star, int lane,
                       __int128 energy)
{
    const double halves = 2 * domain->quanta.energy;
    __int128 left = 2 * energy;
    for (int s = 0; s <= star->bonds; s++) {
        const bool is_centre = s == star->bonds;
        const int32_t offset = is_centre ? queue->centre[lane] : queue->neighbour[s / BLOCK][lane][s % BLOCK];
        struct share *share = &domain->shares[slot_of(offset)];
        const __int128 part = is_centre ? left : nearest_or_zero(star->share[s].energy[lane] * halves);
        share->energy += part;
        left -= part;
        for (int t = 0; t < 6; t++)
            share->virial[t] += nearest_or_zero(star->share[s].virial[t][lane] * halves);
    }
}

static void add_energies(struct domain *domain, const struct queue *queue, const struct star *star,
                         vec energies)
{
    for (int lane = 0; lane < queue->filled; lane++) {
        const __int128 energy = nearest_or_zero(energies[lane] * domain->quanta.energy);
        domain->energy += energy;
        if (star->share != NULL)
            add_shares(domain, queue, star, lane, energy);
    }
}

/* ---- One vector of atoms ---- */

INLINE const int32_t *neighbours_in(const struct queue *queue, unsigned bond)
{
    return &queue->neighbour[bond / BLOCK][0][bond % BLOCK];
}

INLINE void measure_bonds(const struct domain *domain, const struct queue *queue, struct bond *restrict bond)
{
    const void *place = domain->place;
    const real to_length = (real)(1 / domain->quanta.length);
    uvec centre[4], other[4];
    load_columns(centre, place, queue->centre, 1);
    for (int s = 0, bonds = queue->bonds; s < bonds; s++) {
        vec d[3];
        load_columns(other, place, neighbours_in(queue, s), BLOCK);
        UNROLL for (int c = 0; c < 3; c++) d[c] = to_real(other[c] - centre[c]) * to_length;
        const vec r = vsqrt(vdot(d, d)), inverse = 1 / r;
        bond[s].r = r;
        bond[s].inverse = inverse;
        UNROLL for (int c = 0; c < 3; c++)
        {
            bond[s].direction[c] = d[c] * inverse;
            bond[s].angular[c] = (vec){0};
        }
    }
}

static __attribute__((cold, noinline)) void add_wide_forces(struct domain *domain, const struct queue *queue,
                                                            int bond, const vec f[3])
{
    for (int l = 0; l < queue->filled; l++)
        domain_add_wide(domain, slot_of(queue->centre[l]), slot_of(neighbours_in(queue, bond)[l * BLOCK]),
                        (double[]){f[0][l], f[1][l], f[2][l]});
}

/* Each bond yields one integer force, for its centre and against its far end. */
INLINE void add_forces(struct domain *domain, const struct queue *queue, const struct bond *bond, real limit)
{
    void *force = domain->force;

    const vec scale = choose(LANE_NUMBERS < queue->filled, splat((real)domain->quanta.force), (vec){0});
    uvec total[4] = {{0}}, rows[4];
    for (int s = 0, bonds = queue->bonds; s < bonds; s++) {
        const struct bond *b = &bond[s];
        const int32_t *near = neighbours_in(queue, s);
        const vec across = b->inverse * scale,
                  along = vfma(-vdot(b->angular, b->direction), across, b->radial * scale);
        vec f[3];
        UNROLL for (int c = 0; c < 3; c++) f[c] = vfma(along, b->direction[c], across * b->angular[c]);
        if (UNLIKELY(below(vdot(f, f), splat(limit * limit)) != ALL_LANES)) {
            add_wide_forces(domain, queue, s, (vec[]){f[0], f[1], f[2]});
            continue;
        }
        UNROLL for (int c = 0; c < 3; c++) rows[c] = to_fix(f[c]);
        rows[3] = (uvec){0};
        transpose(rows);
        UNROLL for (int k = 0; k < 4; k++)
        {
            total[k] += rows[k];
            add_quads(force, near + k * BLOCK, 4 * BLOCK, rows[k], -1);
        }
    }
    UNROLL for (int k = 0; k < 4; k++) add_quads(force, queue->centre + k, 4, total[k], 1);
}

static void run_queue(struct three_body *self, struct domain *domain, struct queue *queue)
{
    /* Spare lanes repeat the first, and their results are dropped. */
    for (int l = queue->filled; l < LANES; l++) {
        queue->centre[l] = queue->centre[0];
        for (int block = 0; block * BLOCK < queue->bonds; block++)
            memcpy(queue->neighbour[block][l], queue->neighbour[block][0], sizeof queue->neighbour[0][0]);
    }
    struct star star = {queue->species, queue->bonds, queue->bond_species, self->bond, self->scratch, NULL};
    if (domain->detail == DETAIL_SHARES)
        star.share = memset(self->share, 0, ((size_t)star.bonds + 1) * sizeof *star.share);
    measure_bonds(domain, queue, self->bond);
    const vec energies = self->model.evaluate(self->model.parameters, &star);
    if (domain->detail != DETAIL_NONE)
        add_energies(domain, queue, &star, energies);
    add_forces(domain, queue, self->bond, self->list.narrow_limit);
    queue->filled = 0;
}

/* ---- Queues ---- */

static void free_star(struct three_body *self)
{
    free(self->bond);
    free(self->share);
    free(self->scratch);
}

static void make_room_for_star(struct three_body *self, int bonds)
{
    if (bonds <= self->bond_room)
        return;
    free_star(self);
    self->bond_room = bonds + BLOCK;
    const size_t room = (size_t)self->bond_room, by_bond = self->model.scratch_by_bond;
    self->bond = allocate_aligned(room, sizeof *self->bond);
    self->share = allocate_aligned(room + 1, sizeof *self->share);
    self->scratch = allocate_aligned(room * (by_bond + room * self->model.scratch_by_angle), sizeof(vec));
}

static void dedicate(struct three_body *self, const struct domain *domain, struct queue *queue,
                     int32_t centre, const int32_t *near, int bonds)
{
    if (queue->blocks * BLOCK < bonds) {
        queue->blocks = (bonds + BLOCK - 1) / BLOCK;
        free(queue->neighbour);
        queue->neighbour = allocate_aligned((size_t)queue->blocks, sizeof *queue->neighbour);
        queue->bond_species = reallocate(queue->bond_species, (size_t)queue->blocks, BLOCK);
    }
    queue->bonds = bonds;
    queue->species = (int)ROW_AT(domain->place, centre)[3];
    for (int s = 0; s < bonds; s++)
        queue->bond_species[s] = (uint8_t)ROW_AT(domain->place, near[s])[3];
    make_room_for_star(self, bonds);
}

/* Returns how many now wait. */
INLINE int join(struct queue *queue, int32_t centre, const int32_t *near, int bonds)
{
    const int lane = queue->filled++;
    int32_t (*neighbour)[LANES][BLOCK] = queue->neighbour;
    queue->centre[lane] = centre;
    memcpy(neighbour[0][lane], near, BLOCK * sizeof *near);
    for (int block = 1; UNLIKELY(block * BLOCK < bonds); block++)
        memcpy(neighbour[block][lane], near + block * BLOCK, BLOCK * sizeof *near);
    return lane + 1;
}

static void empty_queues(struct three_body *self, struct domain *domain)
{
    while (self->used_count > 0) {
        struct queue *queue = &self->queue[self->used[--self->used_count]];
        if (queue->filled > 0)
            run_queue(self, domain, queue);
        queue->key = 0;
    }
}

INLINE size_t home_of(uint64_t key)
{
    return key * 0x9e3779b97f4a7c15 >> (64 - QUEUE_BITS);
}

static struct queue *find_queue(struct three_body *self, struct domain *domain, uint64_t key, int32_t centre,
                                const int32_t *near, int bonds)
{
    if (self->used_count == QUEUES / 2)
        empty_queues(self, domain);
    size_t at = home_of(key);
    while (self->queue[at].key != key && self->queue[at].key != 0)
        at = (at + 1) % QUEUES;
    struct queue *queue = &self->queue[at];
    if (queue->key == 0) {
        queue->key = key;
        self->used[self->used_count++] = (uint16_t)at;
        dedicate(self, domain, queue, centre, near, bonds);
    }
    return queue;
}

/* For an atom with more bonds than a key can describe. */
static __attribute__((cold)) void run_alone(struct three_body *self, struct domain *domain, int32_t centre,
                                            const int32_t *near, int bonds)
{
    if (bonds > MOST_BONDS) {
        domain_fail(domain,
                    "atom %d has %d neighbours within the cutoff, and the limit is %d; check the units of "
                    "the structure",
                    domain->id[slot_of(centre)], bonds, MOST_BONDS);
        return;
    }
    dedicate(self, domain, &self->lone, centre, near, bonds);
    join(&self->lone, centre, near, bonds);
    run_queue(self, domain, &self->lone);
}

INLINE void enqueue(struct three_body *self, struct domain *domain, int32_t centre, const int32_t *near,
                    int bonds, bool alloy)
{
    if (UNLIKELY(bonds > (alloy ? KEY_BITS - self->list.species_count : MOST_BONDS))) {
        run_alone(self, domain, centre, near, bonds);
        return;
    }
    uint64_t key = (uint64_t)bonds;
    if (alloy) {
        key = (uint64_t)ROW_AT(domain->place, centre)[3] << KEY_BITS;
        for (int s = 0; s < bonds; s++)
            key |= (uint64_t)1 << (s + ROW_AT(domain->place, near[s])[3]);
    }
    struct queue *queue = &self->queue[home_of(key)];
    if (UNLIKELY(queue->key != key))
        queue = find_queue(self, domain, key, centre, near, bonds);
    if (join(queue, centre, near, bonds) == LANES)
        run_queue(self, domain, queue);
}

/* ---- The sweep ---- */

/* Packs the entries of some quads that are within the cutoff into `near`; end[q] gets where quad q - 1 ends.
 * Both loops are flat: no branch depends on how many neighbours an atom has. */
INLINE void pack_round(struct three_body *self, const struct domain *domain, size_t first, size_t quads,
                       bool alloy)
{
    const int32_t *list = self->list.neighbour + 4 * first, *centres = self->centre;
    const real *cutoffs2 = alloy ? self->list.cutoff2 + 4 * first : NULL;
    vec cutoff2 = splat(bond_cutoff2(&self->list, domain, 0, 0));
    const size_t vectors = (quads + QUADS - 1) / QUADS;
    const void *place = domain->place;
    uint32_t *keep = self->keep, *end = self->end;
    for (size_t v = 0; v < vectors; v++) {
        fetch_ahead(list + v * LANES);
        if (alloy)
            fetch_ahead(cutoffs2 + v * LANES);
        const uvec centre = load_quads(place, centres + v * QUADS, 1), origin[3] = {{0}};
        uvec d[4];
        UNROLL for (int k = 0; k < 4; k++) d[k] = load_quads(place, list + v * LANES + k, 4) - centre;
        transpose(d);
        index_vec own = *(const index_vec *)&centres[v * QUADS];
        own = __builtin_shufflevector(own, own, QUAD_NUMBERS);
        const ivec is_neighbour = __builtin_convertvector(*(const index_vec *)&list[v * LANES] != own, ivec);
        if (alloy)
            cutoff2 = *(const vec *)&cutoffs2[v * LANES];
        keep[v] = below(squared_distance(d, origin), (vec)((ivec)cutoff2 & is_neighbour));
    }
    int32_t *near = self->near;
    end[0] = 0;
    for (size_t v = 0, n = 0; v < vectors; v++) {
        const unsigned bits = keep[v];
        pack_indices(near + n, *(const index_vec *)&list[v * LANES], bits);
        UNROLL for (int q = 0; q < QUADS; q++) end[v * QUADS + q + 1] =
            (uint32_t)n + (uint32_t)__builtin_popcount(bits & ((16U << 4 * q) - 1));
        n += (size_t)__builtin_popcount(bits);
    }
}

/* Past the last quad comes slot 0, which has a place if any has. */
INLINE void name_centres(int32_t *centre, const uint32_t *first, size_t begin, size_t stop)
{
    const size_t base = first[begin];
    for (size_t slot = begin; slot < stop; slot++) {
        const size_t end = first[slot + 1] - base;
        size_t q = first[slot] - base;
        do {
            *(eight_indices *)&centre[q] = (int32_t)slot * ROW_BYTES + (eight_indices){0};
        } while (UNLIKELY((q += 8) < end));
    }
    *(index_quad *)&centre[first[stop] - base] = (index_quad){0};
}

INLINE void sweep(struct three_body *self, struct domain *domain, bool alloy)
{
    const size_t slots = self->list.slots;
    const uint32_t *first = self->list.first, *end = self->end;
    const int32_t *near = self->near;
    for (size_t begin = 0; begin < slots; begin += ROUND_ATOMS) {
        const size_t stop = begin + ROUND_ATOMS < slots ? begin + ROUND_ATOMS : slots, base = first[begin];
        name_centres(self->centre, first, begin, stop);
        pack_round(self, domain, base, first[stop] - base, alloy);
        for (size_t slot = begin, from = 0; slot < stop; slot++) {
            const size_t to = end[first[slot + 1] - base];
            if (to > from)
                enqueue(self, domain, (int32_t)slot * ROW_BYTES, near + from, (int)(to - from), alloy);
            from = to;
        }
    }
    empty_queues(self, domain);
}

bool three_body_compute(void *self, struct domain *domain)
{
    if (((struct three_body *)self)->list.species_count > 1)
        sweep(self, domain, true);
    else
        sweep(self, domain, false);
    return true;
}

void three_body_build(void *potential, struct domain *domain)
{
    struct three_body *self = potential;
    bond_list_build(&self->list, domain);
    const size_t quads = ROUND_ATOMS * (self->list.longest / 4 + 1) + LANES;
    RESERVE(self->keep, self->keep_room, quads);
    RESERVE(self->centre, self->centre_room, quads + LANES + 8);
    RESERVE(self->end, self->end_room, quads);
    RESERVE(self->near, self->near_room, 4 * quads + BLOCK);
}

void *three_body_open(const struct three_body_model *model, const struct job *job, struct domain *domain)
{
    struct three_body *self = allocate(1, sizeof *self);
    self->model = *model;
    self->list.species_count = job->species_count;
    memcpy(self->list.cutoff, model->cutoff, sizeof model->cutoff);
    double longest = 0;
    for (int i = 0; i < job->species_count; i++)
        for (int j = 0; j < job->species_count; j++)
            longest = fmax(longest, model->cutoff[i][j]);
    if (longest > 0)
        domain->cutoff = fmin(domain->cutoff, longest);
    choose_quanta(job, domain, 0x1p20);
    return self;
}

void three_body_close(void *potential)
{
    struct three_body *self = potential;
    for (int q = 0; q <= QUEUES; q++) {
        struct queue *queue = q < QUEUES ? &self->queue[q] : &self->lone;
        free(queue->neighbour);
        free(queue->bond_species);
    }
    free_star(self);
    free(self->keep);
    free(self->centre);
    free(self->end);
    free(self->near);
    bond_list_free(&self->list);
    free(self->model.parameters);
    free(self);
}
