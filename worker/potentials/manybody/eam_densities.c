/* One round of the embedded-atom method: packing, looking up, and summing the densities. Each step is a short
 * loop of its own, which a processor overlaps better than one long one. */
#include "worker/potentials/manybody/eam.h"

/* In quanta: at least 128 times the end of F's table. */
#define LARGEST_DENSITY PICK(0x1p43, 0x1p53)

/* What the packing loop keeps in registers. */
struct packer {
    real *distance2;
    fix *kind;
    uint32_t *other;
    uint16_t *lanes;
    size_t pairs, tiles;
    vec cutoff2;
    uvec own_kind;
};

INLINE void pack_tile(struct packer *p, const struct places *other, size_t tag, const vec apart[3],
                      bool alloy)
{
    const vec r2 = vdot(apart, apart);
    const unsigned lanes = below(r2, p->cutoff2);
    pack_reals(p->distance2 + p->pairs, r2, lanes);
    if (alloy)
        pack_reals((real *)p->kind + p->pairs,
                   (vec)(p->own_kind + in_every_quad(*(const quad *)other->species)), lanes);
    p->pairs += (size_t)__builtin_popcount(lanes);
    p->other[p->tiles] = (uint32_t)tag;
    p->lanes[p->tiles] = (uint16_t)lanes;
    p->tiles += lanes != 0;
}

/* Returns the number of pairs. The rest of their last vector lies beyond the cutoff. */
INLINE size_t pack(const struct eam *self, const struct places *place, struct rows *rows, struct packed *end,
                   bool alloy)
{
    struct packer p = {self->round.distance2, self->round.kind, end->other, end->lanes,
                       .cutoff2 = splat(self->cutoff2)};
    const struct row *row = rows->row, *last = row + rows->count;
    struct packed_row *out = end->row;
    for (; row < last && p.pairs < ROUND_PAIRS; row++) {
        const struct places *own = &place[cluster_of(row->own)];
        const int strip = strip_of(row->own);
        const struct strip atoms = load_strip(own, strip);
        const size_t before = p.tiles;
        vec apart[3];
        p.own_kind =
            one_to_a_quad((const ufix *)own->species, strip * QUADS) * (ufix)self->tables.species_count;
        separate(&atoms, own, apart);
        skip_pairs(apart, counted_already(strip));
        pack_tile(&p, own, tag_of(cluster_of(row->own)), apart, alloy);
        for (const uint32_t *tag = rows->other + row->first, *stop = tag + row->tiles; tag < stop; tag++) {
            const size_t other = *tag;
            separate(&atoms, TAGGED(place, other), apart);
            pack_tile(&p, TAGGED(place, other), other, apart, alloy);
        }
        *out = (struct packed_row){row->own, (uint32_t)(p.tiles - before)};
        out += p.tiles > before;
    }
    *(vec *)&p.distance2[p.pairs] = 2 * p.cutoff2;
    *(ivec *)&p.kind[p.pairs] = (ivec){0};
    *rows = (struct rows){row, (size_t)(last - row), rows->other};
    end->row = out;
    end->other += p.tiles;
    end->lanes += p.tiles;
    return p.pairs;
}

INLINE void locate(const struct eam *self, const struct domain *domain, size_t pairs, bool alloy)
{
    const real to_length = (real)(1 / domain->quanta.length), cutoff2 = self->cutoff2;
    const real per_step = self->tables.per_step;
    const int intervals = self->tables.intervals;
    const struct round round = self->round;
    for (size_t k = 0; k < pairs; k += LANES) {
        const vec r2 = *(const vec *)&round.distance2[k], r = vsqrt(r2) * to_length;
        index_vec interval = eam_locate(r, r2 < cutoff2, per_step, intervals, (vec *)&round.t[k]);
        if (alloy)
            interval += __builtin_convertvector(*(const ivec *)&round.kind[k], index_vec) * intervals;
        *(index_vec *)&round.row[k] = interval * ((alloy ? 3 : 2) * ROW_BYTES);
        *(vec *)&round.inverse[k] = 1 / r;
    }
}

/* Returns whether every density is narrow. */
INLINE bool look_up(const struct eam *self, const struct domain *domain, struct packed *at, size_t pairs,
                    bool slopes, bool alloy)
{
    const real_quad *rows = self->tables.rows;
    const real per_step = self->tables.per_step, to_length = (real)(1 / domain->quanta.length);
    const struct round round = self->round;
    const struct packed out = *at;
    const bool energy = domain->detail != DETAIL_NONE;
    const vec limit = splat(self->narrow_density);
    unsigned narrow = ALL_LANES;
    vec steepest_phi = {0}, steepest_rho = {0};
    for (size_t k = 0; k < pairs; k += LANES) {
        const vec t = *(const vec *)&round.t[k], over_r = *(const vec *)&round.inverse[k];
        const vec over_quanta = over_r * to_length;
        vec value[3], by_t[3];
        UNROLL for (int f = R_PHI; f <= RHO_AT_I + alloy; f++) if (slopes) fetch_ahead(out.slope[f] + k);
        eam_look_up(rows, round.row + k, t, slopes ? R_PHI : RHO_AT_I, RHO_AT_I + alloy, value, by_t);
        if (slopes) {
            const vec phi = value[R_PHI] * over_r;
            const vec by_r = vfma(by_t[R_PHI], splat(per_step), -phi) * over_r;
            *(vec *)&out.slope[R_PHI][k] = by_r * over_quanta;
            steepest_phi = vmax(steepest_phi, vmin(vabs(by_r), splat(INFINITY)));
            if (UNLIKELY(energy))
                *(vec *)&round.value[R_PHI][k] = phi;
        }
        UNROLL for (int f = RHO_AT_I; f <= RHO_AT_I + alloy; f++)
        {
            if (slopes) {
                *(vec *)&out.slope[f][k] = by_t[f] * (over_quanta * per_step);
                steepest_rho = vmax(steepest_rho, vabs(by_t[f]));
            }
            *(vec *)&round.value[f][k] = value[f];
            narrow &= below(vabs(value[f]), limit);
        }
    }
    at->steepest_phi = largest_lane(steepest_phi, at->steepest_phi);
    at->steepest_rho = largest_lane(steepest_rho * per_step, at->steepest_rho);
    return narrow == ALL_LANES;
}

INLINE void sum_densities(const struct eam *self, const struct packed *begin, const struct packed *end,
                          bool alloy)
{
    const real *at_i = self->round.value[RHO_AT_I], *at_j = self->round.value[RHO_AT_J];
    const uint32_t *other = begin->other;
    const uint16_t *lanes = begin->lanes;
    uvec *narrow = self->narrow;
    size_t pair = 0, tile = 0;
    for (const struct packed_row *row = begin->row, *last = end->row; row < last; row++) {
        uvec on_own = {0};
        for (const size_t stop = tile + row->tiles; tile < stop; tile++) {
            const unsigned kept = lanes[tile];
            const uvec term = to_fix(unpack_reals(at_i + pair, kept));
            on_own += term;
            *TAGGED(narrow, other[tile]) += alloy ? to_fix(unpack_reals(at_j + pair, kept)) : term;
            pair += (size_t)__builtin_popcount(kept);
        }
        narrow[cluster_of(row->own)] += to_own_lanes(on_own, strip_of(row->own));
    }
}

/* ---- One pair at a time ---- */

typedef void pair_visitor(const struct eam *self, struct domain *domain, size_t pair, size_t i, size_t j);

static __attribute__((noinline)) void visit_pairs(const struct eam *self, struct domain *domain,
                                                  const struct packed *begin, const struct packed *end,
                                                  pair_visitor *visit)
{
    size_t pair = 0, tile = 0;
    for (const struct packed_row *row = begin->row; row < end->row; row++)
        for (const size_t stop = tile + row->tiles; tile < stop; tile++)
            for (unsigned lanes = begin->lanes[tile]; lanes != 0; lanes &= lanes - 1)
                visit(self, domain, pair++, own_slot(row->own, __builtin_ctz(lanes)),
                      other_slot(begin->other[tile], __builtin_ctz(lanes)));
}

/* Takes a wide term out of the round. It adds the same integer that to_fix would give. */
static void widen_density(const struct eam *self, struct domain *domain, size_t pair, size_t i, size_t j)
{
    real *at_i = &self->round.value[RHO_AT_I][pair], *at_j = &self->round.value[RHO_AT_I + self->alloy][pair];
    const double here = fabs((double)*at_i), there = fabs((double)*at_j);
    if (here < self->narrow_density && there < self->narrow_density)
        return;
    if (here < LARGEST_DENSITY && there < LARGEST_DENSITY) {
        self->density[i] += (int64_t)nearest_wide(*at_i);
        self->density[j] += (int64_t)nearest_wide(*at_j);
    } else {
        domain_too_close(domain, i, j);
    }
    *at_i = *at_j = 0;
}

static __int128 pair_energy(const struct eam *self, const struct domain *domain, size_t pair)
{
    return nearest_or_zero(self->round.value[R_PHI][pair] * (domain->quanta.energy / domain->quanta.force));
}

static void share_energy(const struct eam *self, struct domain *domain, size_t pair, size_t i, size_t j)
{
    const __int128 energy = pair_energy(self, domain, pair);
    domain->shares[i].energy += energy;
    domain->shares[j].energy += energy;
}

static __attribute__((noinline)) void add_energies(const struct eam *self, struct domain *domain,
                                                   size_t pairs)
{
    __int128 sum = 0;
    for (size_t pair = 0; pair < pairs; pair++)
        sum += pair_energy(self, domain, pair);
    domain->energy += sum;
}

/* ---- The round ---- */

INLINE void do_round(struct eam *self, struct domain *domain, struct rows *rows, struct packed *end,
                     unsigned duties, bool alloy)
{
    const struct packed begin = *end;
    const size_t pairs = pack(self, domain->place, rows, end, alloy);
    locate(self, domain, pairs, alloy);
    const bool narrow = duties & KEEP_SLOPES ? look_up(self, domain, end, pairs, true, alloy)
                                             : look_up(self, domain, end, pairs, false, alloy);
    for (int f = R_PHI; f <= RHO_AT_J; f++)
        end->slope[f] += pairs;
    if (duties & KEEP_SLOPES && domain->detail != DETAIL_NONE)
        add_energies(self, domain, pairs);
    if (duties & KEEP_SLOPES && domain->detail == DETAIL_SHARES)
        visit_pairs(self, domain, &begin, end, share_energy);
    if (duties & SUM_DENSITIES && UNLIKELY(!narrow))
        visit_pairs(self, domain, &begin, end, widen_density);
    if (duties & SUM_DENSITIES)
        sum_densities(self, &begin, end, alloy);
}

void eam_round(struct eam *self, struct domain *domain, struct rows *rows, struct packed *end,
               unsigned duties)
{
    if (self->alloy)
        do_round(self, domain, rows, end, duties, true);
    else
        do_round(self, domain, rows, end, duties, false);
}
