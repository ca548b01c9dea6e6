/* The embedded-atom method (Daw and Baskes, Phys. Rev. B 29, 6443; Finnis and Sinclair, Phil. Mag. A 50, 45).
 *
 * E = sum_i F(rho_i) + sum_pairs phi(r), with rho_i = sum_j rho(r_ij)
 *
 * The first sweep sums the densities, and keeps the pairs and their slopes. Once each atom has its F', the
 * second is one flat loop over those pairs. Only as many are kept as a large cache holds; the rest are found
 * again, which takes about as long as fetching them from memory would. */
#include <string.h>

#include "worker/potentials/manybody/eam_tables.h"
#include "worker/potentials/manybody/pair_round.h"

enum { KEPT_PAIRS = 1 << 21 };

/* In quanta. A term below the first fits a `fix`. The second is at least 128 times the end of F's table. */
#define NARROW_DENSITY PICK(0x1.fp30, 0x1p49)
#define LARGEST_DENSITY PICK(0x1p43, 0x1p49)

/* Pairs in quads, as in a round. Each function's slope is divided by r in quanta. */
struct sloped_pairs {
    size_t count;
    int32_t *neighbour, *centre;
    real *slope[3];
};

struct eam {
    struct eam_tables tables;
    struct cluster_list list;
    struct pair_packer packer;

    /* The places after the kept pairs serve the rounds that are not kept. */
    struct sloped_pairs store;
    size_t round_room;

    /* For one round. */
    struct pair_round round;
    real *t, *inverse;
    int32_t *row;
    fix *term[2];

    /* For each slot. */
    int64_t *density;
    real *embedding_slope;
    size_t density_room, embedding_slope_room;
};

/* What a sweep does with a round. */
struct duties {
    bool densities, slopes, alloy;
};

static struct sloped_pairs pairs_from(struct sloped_pairs pairs, size_t first)
{
    pairs.neighbour += first;
    pairs.centre += first / 4;
    for (int f = R_PHI; f <= RHO_AT_J; f++)
        pairs.slope[f] += first;
    return pairs;
}

/* ---- One round ---- */

INLINE void locate_pairs(const struct eam *self, const struct domain *domain, bool alloy)
{
    const real to_length = (real)(1 / domain->quanta.length), cutoff2 = self->packer.cutoff2;
    const real per_step = self->tables.per_step;
    const int intervals = self->tables.intervals;
    const struct pair_round round = self->round;
    real *t = self->t, *inverse = self->inverse;
    int32_t *row = self->row;
    for (size_t k = 0; k < round.count; k += LANES) {
        const vec r2 = *(const vec *)&round.distance2[k], r = vsqrt(r2) * to_length;
        index_vec interval = eam_locate(r, r2 < cutoff2, per_step, intervals, (vec *)&t[k]);
        if (alloy)
            interval += *(const index_vec *)&round.kind[k] * intervals;
        *(index_vec *)&row[k] = interval * ((alloy ? 3 : 2) * ROW_BYTES);
        *(vec *)&inverse[k] = 1 / r;
    }
}

static __attribute__((noinline)) void add_pair_energies(const struct eam *self, struct domain *domain,
                                                        size_t k, const vec *phi)
{
    const double to_quanta = domain->quanta.energy / domain->quanta.force;
    __int128 sum = 0;
    for (size_t l = 0; l < LANES; l++) {
        const __int128 energy = nearest_or_zero((*phi)[l] * to_quanta);
        sum += energy;
        if (domain->detail == DETAIL_SHARES) {
            domain->shares[slot_of(self->round.centre[(k + l) / 4])].energy += energy;
            domain->shares[slot_of(self->round.neighbour[k + l])].energy += energy;
        }
    }
    domain->energy += sum;
}

/* The wide path: the same integers as to_fix gives, straight into the sums. */
static __attribute__((cold, noinline)) void add_wide_densities(const struct eam *self, struct domain *domain,
                                                               size_t k, const vec at[2])
{
    for (size_t l = 0; l < LANES; l++) {
        const size_t i = slot_of(self->round.centre[(k + l) / 4]), j = slot_of(self->round.neighbour[k + l]);
        if (fabs((double)at[0][l]) < LARGEST_DENSITY && fabs((double)at[1][l]) < LARGEST_DENSITY) {
            self->density[i] += (int64_t)nearest_wide(at[0][l]);
            self->density[j] += (int64_t)nearest_wide(at[1][l]);
        } else {
            domain_too_close(domain, i, j);
        }
    }
}

INLINE void look_up_pairs(const struct eam *self, struct domain *domain, struct sloped_pairs out,
                          struct duties does)
{
    const real_quad *rows = self->tables.rows;
    const real per_step = self->tables.per_step, to_length = (real)(1 / domain->quanta.length);
    const real *along = self->t, *inverse = self->inverse;
    const int32_t *row = self->row;
    fix *const term[2] = {self->term[0], self->term[1]};
    const bool energy = domain->detail != DETAIL_NONE;
    for (size_t k = 0, count = self->round.count; k < count; k += LANES) {
        const vec t = *(const vec *)&along[k], over_r = *(const vec *)&inverse[k],
                  over_quanta = over_r * to_length;
        vec value[3], by_t[3];
        UNROLL for (int f = does.slopes ? R_PHI : RHO_AT_I; f <= RHO_AT_I + does.alloy; f++) value[f] =
            eam_look_up(rows, f, row + k, t, &by_t[f]);
        if (does.slopes) {
            const vec phi = value[R_PHI] * over_r, scale = over_quanta * per_step;
            *(vec *)&out.slope[R_PHI][k] = vfma(by_t[R_PHI], splat(per_step), -phi) * over_r * over_quanta;
            UNROLL for (int f = RHO_AT_I; f <= RHO_AT_I + does.alloy; f++) * (vec *)&out.slope[f][k] =
                by_t[f] * scale;
            if (UNLIKELY(energy))
                add_pair_energies(self, domain, k, (vec[]){phi});
        }
        if (!does.densities)
            continue;
        vec at_i = value[RHO_AT_I], at_j = value[RHO_AT_I + does.alloy];
        vec size = vabs(at_i);
        if (does.alloy)
            size += vabs(at_j);
        if (UNLIKELY(below(size, splat(NARROW_DENSITY)) != ALL_LANES)) {
            add_wide_densities(self, domain, k, (vec[]){at_i, at_j});
            at_i = at_j = splat(0);
        }
        *(uvec *)&term[0][k] = to_fix(at_i);
        if (does.alloy)
            *(uvec *)&term[1][k] = to_fix(at_j);
    }
}

INLINE void sum_densities(const struct eam *self, bool alloy)
{
#define DENSITY(offset) (*(int64_t *)(density + (uint32_t)(offset) / (ROW_BYTES / sizeof(int64_t))))
    char *density = (char *)self->density;
    const fix *at_i = self->term[0], *at_j = self->term[alloy];
    const int32_t *neighbour = self->round.neighbour, *centre = self->round.centre;
    for (size_t k = 0, count = self->round.count; k < count; k += 4) {
        int64_t own = 0;
        UNROLL for (size_t l = 0; l < 4; l++)
        {
            const int64_t here = at_i[k + l], there = at_j[k + l];
            own += here;
            DENSITY(neighbour[k + l]) += there;
        }
        DENSITY(centre[k / 4]) += own;
    }
#undef DENSITY
}

/* Returns the cluster after the round's last. */
INLINE size_t do_round(struct eam *self, struct domain *domain, size_t first, struct sloped_pairs *out,
                       struct duties does)
{
    self->round.neighbour = out->neighbour;
    self->round.centre = out->centre;
    const size_t next = pair_packer_pack(&self->packer, domain, first, &self->round);
    out->count = self->round.count;
    locate_pairs(self, domain, does.alloy);
    look_up_pairs(self, domain, *out, does);
    if (does.densities)
        sum_densities(self, does.alloy);
    return next;
}

/* ---- Between the sweeps ---- */

/* Leaves F' in place of each species, so that the second sweep needs one load for each neighbour. */
static bool embed(struct eam *self, struct domain *domain)
{
    if (!domain_sum_back(domain, self->density))
        return false;
    const struct eam_tables tables = self->tables;
    const double to_density = 1 / tables.density_quanta, to_force = domain->quanta.force * to_density;
    const fix(*row)[4] = domain->place;
    const bool want_energy = domain->detail != DETAIL_NONE;
    for (size_t slot = 0, own = domain->own_clusters * CLUSTER; slot < own; slot++) {
        const int species = (int)row[slot][3];
        double slope = 0;
        const double energy =
            eam_embed(&tables, species < 0 ? 0 : species, (double)self->density[slot] * to_density, &slope);
        self->embedding_slope[slot] = (real)(slope * to_force);
        if (UNLIKELY(want_energy) && species >= 0) {
            const __int128 quanta = nearest_or_zero(energy * domain->quanta.energy);
            domain->energy += quanta;
            if (domain->detail == DETAIL_SHARES)
                domain->shares[slot].energy += 2 * quanta;
        }
    }
    if (!domain_copy_out(domain, self->embedding_slope, sizeof(real)))
        return false;
    real_quad *place = domain->place;
    const real *slope = self->embedding_slope;
    for (size_t slot = 0, slots = domain->clusters * CLUSTER; slot < slots; slot++)
        memcpy((real *)&place[slot] + 3, &slope[slot], sizeof *slope);
    return true;
}

/* ---- Forces ---- */

/* One pair at a time, for the wide path and for per-atom stress. Gives the same forces as the vectors. */
static __attribute__((noinline)) void add_forces_singly(struct domain *domain,
                                                        const struct sloped_pairs *pairs, size_t k,
                                                        const vec *slopes, bool wide)
{
    const double to_energy = domain->quanta.energy / (domain->quanta.force * domain->quanta.length);
    for (size_t l = 0; l < LANES; l++) {
        const int32_t centre = pairs->centre[(k + l) / 4], neighbour = pairs->neighbour[k + l];
        const size_t i = slot_of(centre), j = slot_of(neighbour);
        if (i == j)
            continue;
        const signed_quad apart =
            (signed_quad)(ROW_AT(domain->place, neighbour) - ROW_AT(domain->place, centre));
        const real_quad d = __builtin_convertvector(apart, real_quad), f = d * (*slopes)[l];
        if (wide)
            domain_add_wide(domain, i, j, (double[]){f[0], f[1], f[2]});
        for (int t = 0; t < 6 && domain->detail == DETAIL_SHARES; t++) {
            const __int128 virial = nearest_or_zero(-to_energy * d[tensor_axis(t, 0)] * f[tensor_axis(t, 1)]);
            domain->shares[i].virial[t] += virial;
            domain->shares[j].virial[t] += virial;
        }
    }
}

/* Works on rows without transposing them: only the four F' of a quad are brought into one vector. */
INLINE void add_forces(const struct eam *self, struct domain *domain, const struct sloped_pairs *from,
                       bool alloy)
{
    const struct sloped_pairs pairs = *from;
    const vec limit2 = splat(self->list.narrow_limit * self->list.narrow_limit);
    const uvec coordinates = (uvec)(LANE_NUMBERS % 4 < 3);
    const bool shares = domain->detail == DETAIL_SHARES;
    const void *place = domain->place;
    void *force = domain->force;
    for (size_t k = 0; k < pairs.count; k += LANES) {
        const uvec centre = load_quads(place, pairs.centre + k / 4, 1);
        uvec m[4], total = {0};
        UNROLL for (int l = 0; l < 4; l++) m[l] = load_quads(place, pairs.neighbour + k + l, 4);
        const uvec low = SHUFFLE(m[0], m[1], 2, LANES + 2, 3, LANES + 3),
                   high = SHUFFLE(m[2], m[3], 2, LANES + 2, 3, LANES + 3);
        const vec own = (vec)SHUFFLE(centre, centre, 3, 3, 3, 3),
                  other = (vec)SHUFFLE(low, high, 2, 3, LANES + 2, LANES + 3);
        const vec by_phi = *(const vec *)&pairs.slope[R_PHI][k],
                  at_i = *(const vec *)&pairs.slope[RHO_AT_I][k];
        /* No FMA between the two embedding terms: the result must not depend on which atom is the centre. */
        vec s;
        if (alloy)
            s = by_phi + (own * at_i + other * *(const vec *)&pairs.slope[RHO_AT_J][k]);
        else
            s = vfma(own + other, at_i, by_phi);
        vec f[4] = {SHUFFLE(s, s, 0, 0, 0, 0), SHUFFLE(s, s, 1, 1, 1, 1), SHUFFLE(s, s, 2, 2, 2, 2),
                    SHUFFLE(s, s, 3, 3, 3, 3)};
        UNROLL for (int l = 0; l < 4; l++) f[l] *= to_real((m[l] - centre) & coordinates);
        const bool wide = below(vfma(f[3], f[3], vdot(f, f)), limit2) != ALL_LANES;
        if (UNLIKELY(wide || shares)) {
            add_forces_singly(domain, from, k, (vec[]){s}, wide);
            if (wide)
                continue;
        }
        UNROLL for (int l = 0; l < 4; l++)
        {
            const uvec q = to_fix(f[l]);
            total += q;
            add_quads(force, pairs.neighbour + k + l, 4, q, -1);
        }
        add_quads(force, pairs.centre + k / 4, 1, total, 1);
    }
}

/* ---- The pass ---- */

INLINE bool sweep_twice(struct eam *self, struct domain *domain, bool alloy)
{
    const size_t clusters = self->list.clusters;
    size_t cluster = 0;
    memset(self->density, 0, domain->clusters * CLUSTER * sizeof *self->density);
    for (self->store.count = 0; cluster < clusters && self->store.count < KEPT_PAIRS;) {
        struct sloped_pairs round = pairs_from(self->store, self->store.count);
        cluster = do_round(self, domain, cluster, &round, (struct duties){true, true, alloy});
        self->store.count += round.count;
    }
    const size_t first_unkept = cluster;
    struct sloped_pairs unkept = pairs_from(self->store, self->store.count);
    while (cluster < clusters)
        cluster = do_round(self, domain, cluster, &unkept, (struct duties){true, false, alloy});

    if (!embed(self, domain))
        return false;

    add_forces(self, domain, &self->store, alloy);
    for (cluster = first_unkept; cluster < clusters;) {
        cluster = do_round(self, domain, cluster, &unkept, (struct duties){false, true, alloy});
        add_forces(self, domain, &unkept, alloy);
    }
    return true;
}

static bool compute(void *potential, struct domain *domain)
{
    struct eam *self = potential;
    return self->list.with_species ? sweep_twice(self, domain, true) : sweep_twice(self, domain, false);
}

static void free_rounds(struct eam *self)
{
    void *arrays[] = {self->store.neighbour, self->store.centre,
                      self->store.slope[0],  self->store.slope[1],
                      self->store.slope[2],  self->round.distance2,
                      self->round.kind,      self->t,
                      self->inverse,         self->row,
                      self->term[0],         self->term[1]};
    for (size_t n = 0; n < COUNT_OF(arrays); n++)
        free(arrays[n]);
}

/* Pages of the store that no pair reaches take no memory. */
static void make_room_for_rounds(struct eam *self)
{
    if (pair_round_room(&self->list) <= self->round_room)
        return;
    free_rounds(self);
    const size_t room = self->round_room = pair_round_room(&self->list) + ROUND_SLACK;
    const size_t stored = KEPT_PAIRS + 2 * room;
    self->store.neighbour = allocate_aligned(stored, sizeof(int32_t));
    self->store.centre = allocate_aligned(stored / 4, sizeof(int32_t));
    for (int f = R_PHI; f <= RHO_AT_J; f++)
        self->store.slope[f] = allocate_aligned(stored, sizeof(real));
    self->round.distance2 = allocate_aligned(room, sizeof(real));
    self->round.kind = allocate_aligned(room, sizeof(int32_t));
    self->t = allocate_aligned(room, sizeof(real));
    self->inverse = allocate_aligned(room, sizeof(real));
    self->row = allocate_aligned(room, sizeof(int32_t));
    for (int end = 0; end < 2; end++)
        self->term[end] = allocate_aligned(room, sizeof(fix));
}

static void build(void *potential, struct domain *domain)
{
    struct eam *self = potential;
    cluster_list_build(&self->list, domain);
    pair_packer_fit(&self->packer);
    make_room_for_rounds(self);
    RESERVE(self->density, self->density_room, (domain->clusters + 1) * CLUSTER);
    RESERVE(self->embedding_slope, self->embedding_slope_room, (domain->clusters + 1) * CLUSTER);
}

static void *open_eam(const struct job *job, struct domain *domain, struct error *err)
{
    (void)err;
    struct eam *self = allocate(1, sizeof *self);
    const double cutoff = domain->cutoff * domain->quanta.length;
    choose_quanta(job, domain);
    eam_tables_init(&self->tables, job, domain->quanta);
    self->list.with_species = job->species_count > 1;
    self->packer = (struct pair_packer){
        .list = &self->list, .species_count = job->species_count, .cutoff2 = (real)(cutoff * cutoff)};
    return self;
}

static void close_eam(void *potential)
{
    struct eam *self = potential;
    eam_tables_free(&self->tables);
    cluster_list_free(&self->list);
    pair_packer_free(&self->packer);
    free_rounds(self);
    free(self->density);
    free(self->embedding_slope);
    free(self);
}

const struct potential_kind KERNEL(eam) = {
    .arrangement = ARRANGE_ROWS,
    .shell = SHELL_HALF,
    .skin = 0.2,
    .open = open_eam,
    .close = close_eam,
    .build = build,
    .compute = compute,
};
