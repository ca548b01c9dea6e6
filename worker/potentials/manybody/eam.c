/* The pass of the embedded-atom method, and the embedding between its two sweeps. */
#include "worker/potentials/manybody/eam.h"

#include <string.h>

/* Slopes are kept for as many pairs as a large cache holds. The rest are found again, which takes about as
 * long as fetching them from memory would. */
enum { KEPT_PAIRS = 1 << 21 };

/* ---- Between the sweeps ---- */

static void gather_densities(struct eam *self, const struct domain *domain)
{
    long_quad *density = (long_quad *)self->density;
    uvec *narrow = self->narrow;
    for (size_t cluster = 0, clusters = domain->clusters; cluster < clusters; cluster++) {
        density[cluster] += __builtin_convertvector((signed_quad)sum_of_quads(narrow[cluster]), long_quad);
        narrow[cluster] = (uvec){0};
    }
}

static __attribute__((noinline)) void add_embedding_energy(struct domain *domain, size_t cluster,
                                                           const double_quad *energy)
{
    for (size_t slot = cluster * CLUSTER; slot < (cluster + 1) * CLUSTER && domain->id[slot] != 0; slot++) {
        const __int128 quanta = nearest_or_zero((*energy)[slot % CLUSTER] * domain->quanta.energy);
        domain->energy += quanta;
        if (domain->detail == DETAIL_SHARES)
            domain->shares[slot].energy += 2 * quanta;
    }
}

static void embed_own(struct eam *self, struct domain *domain)
{
    const struct eam_tables tables = self->tables;
    const double to_density = 1 / tables.density_quanta, to_force = domain->quanta.force * to_density;
    const struct places *place = domain->place;
    const long_quad *density = (const long_quad *)self->density;
    real_quad *out = (real_quad *)self->embedding_slope;
    const bool with_energy = domain->detail != DETAIL_NONE;
    for (size_t cluster = 0, own = domain->own_clusters; cluster < own; cluster++) {
        const signed_quad species = *(const signed_quad *)place[cluster].species, filled = species >= 0;
        const struct embedding f =
            eam_embed(&tables, __builtin_convertvector(species & filled, index_quad),
                      __builtin_convertvector(density[cluster], double_quad) * to_density);
        out[cluster] =
            (real_quad)((signed_quad) __builtin_convertvector(f.slope * to_force, real_quad) & filled);
        if (UNLIKELY(with_energy))
            add_embedding_energy(domain, cluster, (double_quad[]){f.value});
    }
}

static bool embed(struct eam *self, struct domain *domain)
{
    gather_densities(self, domain);
    if (!domain_sum_back(domain, self->density))
        return false;
    embed_own(self, domain);
    if (!domain_copy_out(domain, self->embedding_slope, sizeof(real)))
        return false;
    const size_t slots = domain->clusters * CLUSTER;
    vec steepest = *(vec *)&self->embedding_slope[slots] = splat(0);
    for (size_t slot = 0; slot < slots; slot += LANES)
        steepest = vmax(steepest, vmin(vabs(*(const vec *)&self->embedding_slope[slot]), splat(INFINITY)));
    self->steepest_embedding = largest_lane(steepest, 0);
    return true;
}

/* ---- The pass ---- */

/* The slices of both lists are numbered in one run. */
static struct rows rows_of(struct eam *self, const struct domain *domain, size_t slice)
{
    struct tile_lists *lists = &self->lists;
    if (slice < lists->interior.slices)
        return tile_list_rows(&lists->interior, slice, domain, domain->closing_here);
    return tile_list_rows(&lists->border, slice - lists->interior.slices, domain, domain->closing);
}

/* For the slices whose slopes are not kept. Each round goes to the same place. */
static void sweep_unkept(struct eam *self, struct domain *domain, size_t first, const struct packed *spare,
                         enum duty duty)
{
    for (size_t slice = first; slice < self->lists.interior.slices + self->lists.border.slices; slice++)
        for (struct rows rows = rows_of(self, domain, slice); rows.count > 0;) {
            struct packed end = *spare;
            eam_round(self, domain, &rows, &end, duty);
            if (duty == KEEP_SLOPES)
                eam_add_forces(self, domain, spare, &end);
        }
}

static bool compute(void *potential, struct domain *domain)
{
    struct eam *self = potential;
    const size_t slices = self->lists.interior.slices + self->lists.border.slices;
    struct packed end = self->store;
    size_t kept = 0;
    memset(self->density, 0, domain->clusters * CLUSTER * sizeof *self->density);
    GROW(self->slice_end, self->slice_room, slices);
    for (; kept < slices && end.slope[0] - self->store.slope[0] < KEPT_PAIRS; kept++) {
        for (struct rows rows = rows_of(self, domain, kept); rows.count > 0;)
            eam_round(self, domain, &rows, &end, SUM_DENSITIES | KEEP_SLOPES);
        self->slice_end[kept] = end;
        end.steepest_phi = end.steepest_rho = 0;
    }
    sweep_unkept(self, domain, kept, &end, SUM_DENSITIES);
    if (!embed(self, domain))
        return false;
    /* The slopes that were written last are the likeliest to be still in a cache. */
    for (size_t slice = kept; slice-- > 0;)
        eam_add_forces(self, domain, slice > 0 ? &self->slice_end[slice - 1] : &self->store,
                       &self->slice_end[slice]);
    sweep_unkept(self, domain, kept, &end, KEEP_SLOPES);
    return true;
}

/* ---- Lists and memory ---- */

static void free_rounds(struct eam *self)
{
    const struct packed *store = &self->store;
    const struct round *round = &self->round;
    void *arrays[] = {store->row,      store->other,     store->lanes,    store->slope[0], store->slope[1],
                      store->slope[2], round->distance2, round->t,        round->inverse,  round->kind,
                      round->row,      round->value[0],  round->value[1], round->value[2]};
    for (size_t n = 0; n < COUNT_OF(arrays); n++)
        free(arrays[n]);
}

/* Pages of the store that no pair reaches take no memory, though they may be huge ones. */
static void make_room_for_rounds(struct eam *self, size_t longest_row)
{
    const size_t row_pairs = (longest_row + 2) * LANES;
    if (ROUND_PAIRS + row_pairs <= self->round_room)
        return;
    free_rounds(self);
    const size_t room = self->round_room = ROUND_PAIRS + 2 * row_pairs;
    const size_t stored = KEPT_PAIRS + (size_t)(SLICE_TILES + SLICE_ROWS) * LANES + (STRIPS + 1) * room;
    self->store.row = allocate_aligned(stored, sizeof *self->store.row);
    self->store.other = allocate_aligned(stored, sizeof *self->store.other);
    self->store.lanes = allocate_aligned(stored, sizeof *self->store.lanes);
    for (int f = R_PHI; f <= RHO_AT_J; f++) {
        self->store.slope[f] = allocate_aligned(stored, sizeof(real));
        self->round.value[f] = allocate_aligned(room, sizeof(real));
    }
    self->round.distance2 = allocate_aligned(room, sizeof(real));
    self->round.t = allocate_aligned(room, sizeof(real));
    self->round.inverse = allocate_aligned(room, sizeof(real));
    self->round.kind = allocate_aligned(room, sizeof(fix));
    self->round.row = allocate_aligned(room, sizeof(int32_t));
}

static void free_clusters(struct eam *self)
{
    free(self->narrow);
    free(self->density);
    free(self->embedding_slope);
}

static void make_room_for_clusters(struct eam *self, size_t clusters)
{
    if (clusters >= self->cluster_room) {
        free_clusters(self);
        const size_t room = self->cluster_room = clusters + clusters / 8 + 1;
        self->narrow = allocate_aligned(room, sizeof *self->narrow);
        self->density = allocate_aligned(room * CLUSTER, sizeof *self->density);
        self->embedding_slope = allocate_aligned(room * CLUSTER + LANES, sizeof *self->embedding_slope);
    }
    memset(self->narrow, 0, clusters * sizeof *self->narrow);
}

/* Adds to each cluster the most terms that one of its atoms can get, and returns the most tiles of a row. */
static size_t count_terms(const struct tile_list *list, uint32_t *terms)
{
    size_t longest = 0;
    for (const struct slice *slice = list->slice; slice < list->slice + list->slices; slice++) {
        const uint32_t *tag = list->listed + slice->first_tile;
        for (size_t row = slice->first_row; row < slice[1].first_row; row++)
            for (const uint32_t *end = tag + listed_in(&list->row[row]); tag < end; tag++)
                terms[cluster_of(*tag)] += QUADS;
    }
    for (size_t first = 0; first < list->rows; first += STRIPS) {
        uint32_t most = 0;
        for (size_t row = first; row < first + STRIPS; row++)
            most = listed_in(&list->row[row]) > most ? listed_in(&list->row[row]) : most;
        terms[cluster_of(list->row[first].own)] += CLUSTER * (most + 1);
        longest = most > longest ? most : longest;
    }
    return longest;
}

static void build(void *potential, struct domain *domain)
{
    struct eam *self = potential;
    tile_lists_build(&self->lists, domain);
    uint32_t *terms = allocate(domain->clusters, sizeof *terms);
    const size_t inside = count_terms(&self->lists.interior, terms);
    const size_t at_border = count_terms(&self->lists.border, terms);
    self->narrow_force = narrow_limit(terms, domain->clusters);
    /* A density's sum may use all of a `fix`, since those of ghosts are added in 64 bits. */
    self->narrow_density = PICK(2 * self->narrow_force, fmin(0x1p12 * self->narrow_force, 0x1p50));
    free(terms);
    make_room_for_rounds(self, inside > at_border ? inside : at_border);
    make_room_for_clusters(self, domain->clusters);
}

static void *open_eam(const struct job *job, struct domain *domain, struct error *err)
{
    (void)err;
    struct eam *self = allocate(1, sizeof *self);
    const double cutoff = domain->cutoff * domain->quanta.length;
    choose_quanta(job, domain, EAM_PER_FORCE);
    eam_tables_init(&self->tables, job, domain->quanta);
    self->alloy = job->species_count > 1;
    self->cutoff2 = (real)(cutoff * cutoff);
    return self;
}

static void close_eam(void *potential)
{
    struct eam *self = potential;
    eam_tables_free(&self->tables);
    tile_lists_free(&self->lists);
    free_rounds(self);
    free_clusters(self);
    free(self->slice_end);
    free(self);
}

const struct potential_kind KERNEL(eam) = {
    .arrangement = ARRANGE_TILES,
    .shell = SHELL_HALF,
    .skin = 0.2,
    .prunes = true,
    .open = open_eam,
    .close = close_eam,
    .build = build,
    .compute = compute,
};
