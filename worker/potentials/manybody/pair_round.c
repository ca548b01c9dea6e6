#include "worker/potentials/manybody/pair_round.h"

/* Bit 4q + k stands for an atom of a group's cluster k (load_group). */
#define IN_EACH_QUAD(bits) ((bits) * (0x1111U & ALL_LANES))

struct cluster {
    struct centres centres;
    index_vec kind[CLUSTER];
};

/* Of a cluster's first group: without the padding, and each pair within the cluster once. */
INLINE unsigned first_lanes(const int32_t entry[GROUP], int atom, int part)
{
    const unsigned others =
        (entry[1] != entry[0]) << 1 | (entry[2] != entry[0]) << 2 | (entry[3] != entry[0]) << 3;
    const unsigned later = (0x1110U << 4 * atom & 0xffff) >> part * LANES & ALL_LANES;
    return IN_EACH_QUAD(others) | later;
}

INLINE void pack_group(struct pair_round out, size_t end[CLUSTER], const struct cluster *own,
                       const void *place, const int32_t *entry, const int32_t *species, bool is_first,
                       bool alloy)
{
    UNROLL for (int part = 0; part < GROUP_PARTS; part++)
    {
        uvec other[4];
        const index_vec at = load_group(other, place, entry, part),
                        byte = (index_vec){QUAD_NUMBERS} + part * QUADS;
        const index_vec kind = repeat_indices(*(const index_quad *)species) >> byte * 8 & 0xff;
        UNROLL for (int a = 0; a < CLUSTER; a++)
        {
            const vec r2 = squared_distance(other, own->centres.place[a]);
            const unsigned keep =
                below(r2, own->centres.limit2[a]) & (is_first ? first_lanes(entry, a, part) : ~0U);
            pack_indices(out.neighbour + end[a], at, keep);
            pack_reals(out.distance2 + end[a], r2, keep);
            if (alloy)
                pack_indices(out.kind + end[a], kind + own->kind[a], keep);
            end[a] += (size_t)__builtin_popcount(keep);
        }
    }
}

/* Fills an atom's last quad, and names it as the centre of all since `begin`. Returns the new end. */
INLINE size_t close_atom(struct pair_round out, size_t begin, size_t end, int32_t centre, real beyond2,
                         bool alloy)
{
    *(index_quad *)&out.neighbour[end] = centre + (index_quad){0};
    *(real_quad *)&out.distance2[end] = beyond2 - (real_quad){0};
    if (alloy)
        *(index_quad *)&out.kind[end] = (index_quad){0};
    size_t q = begin / 4;
    do {
        UNROLL for (int v = 0; v < 16 / LANES; v++, q += LANES) * (index_vec *)&out.centre[q] =
            centre + (index_vec){0};
    } while (UNLIKELY(4 * q < end));
    return (end + 3) / 4 * 4;
}

INLINE void pack_cluster(const struct pair_packer *packer, const struct domain *domain, size_t cluster,
                         size_t end[CLUSTER], bool alloy)
{
    const struct cluster_list *list = packer->list;
    const struct pair_round out = packer->strands;
    const size_t first = (size_t)list->first[cluster] * GROUP,
                 entries = (size_t)list->first[cluster + 1] * GROUP - first;
    const int32_t *entry = list->entry + first, *species = alloy ? list->species + first : entry;
    const void *place = domain->place;
    const real beyond2 = 2 * packer->cutoff2;
    const size_t begin[CLUSTER] = {end[0], end[1], end[2], end[3]};
    struct cluster own;
    load_centres(&own.centres, domain, cluster, packer->cutoff2);
    if (alloy) {
        UNROLL for (int a = 0; a < CLUSTER; a++) own.kind[a] =
            (*species >> 8 * a & 0xff) * packer->species_count + (index_vec){0};
    }
    pack_group(out, end, &own, place, entry, species, true, alloy);
    for (size_t g = GROUP; g < entries; g += GROUP)
        pack_group(out, end, &own, place, entry + g, species + g, false, alloy);
    UNROLL for (int a = 0; a < CLUSTER; a++) end[a] =
        close_atom(out, begin[a], end[a], *entry + a * ROW_BYTES, beyond2, alloy);
}

INLINE void append_strand(struct pair_round *round, struct pair_round strands, size_t begin, size_t end,
                          bool alloy)
{
    const struct pair_round out = *round;
    for (size_t from = begin, to = out.count; from < end; from += LANES, to += LANES) {
        *(index_vec *)&out.neighbour[to] = *(const index_vec *)&strands.neighbour[from];
        *(index_quad *)&out.centre[to / 4] = *(const index_quad *)&strands.centre[from / 4];
        *(vec *)&out.distance2[to] = *(const vec *)&strands.distance2[from];
        if (alloy)
            *(index_vec *)&out.kind[to] = *(const index_vec *)&strands.kind[from];
    }
    round->count = out.count + end - begin;
}

INLINE void fill_last_vector(struct pair_round *round, real beyond2, bool alloy)
{
    const size_t count = round->count;
    *(index_vec *)&round->neighbour[count] = (index_vec){0};
    *(index_quad *)&round->centre[count / 4] = (index_quad){0};
    *(vec *)&round->distance2[count] = splat(beyond2);
    if (alloy)
        *(index_vec *)&round->kind[count] = (index_vec){0};
    round->count = (count + LANES - 1) / LANES * LANES;
}

INLINE size_t pack(struct pair_packer *packer, const struct domain *domain, size_t cluster,
                   struct pair_round *round, bool alloy)
{
    const size_t room = packer->room, clusters = packer->list->clusters;
    size_t end[CLUSTER] = {0, room, 2 * room, 3 * room};
    while (cluster < clusters && end[0] + end[1] + end[2] + end[3] - 6 * room < ROUND_PAIRS)
        pack_cluster(packer, domain, cluster++, end, alloy);
    round->count = 0;
    UNROLL for (int a = 0; a < CLUSTER; a++) append_strand(round, packer->strands, a * room, end[a], alloy);
    fill_last_vector(round, 2 * packer->cutoff2, alloy);
    return cluster;
}

size_t pair_packer_pack(struct pair_packer *packer, const struct domain *domain, size_t first,
                        struct pair_round *round)
{
    return packer->list->with_species ? pack(packer, domain, first, round, true)
                                      : pack(packer, domain, first, round, false);
}

void pair_packer_fit(struct pair_packer *packer)
{
    const size_t room = pair_round_room(packer->list);
    if (room <= packer->room)
        return;
    pair_packer_free(packer);
    packer->room = room;
    packer->strands = (struct pair_round){.neighbour = allocate_aligned(CLUSTER * room, sizeof(int32_t)),
                                          .centre = allocate_aligned(room, sizeof(int32_t)),
                                          .distance2 = allocate_aligned(CLUSTER * room, sizeof(real)),
                                          .kind = allocate_aligned(CLUSTER * room, sizeof(int32_t))};
}

void pair_packer_free(struct pair_packer *packer)
{
    free(packer->strands.neighbour);
    free(packer->strands.centre);
    free(packer->strands.distance2);
    free(packer->strands.kind);
}
