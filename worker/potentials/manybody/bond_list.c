#include "worker/potentials/manybody/bond_list.h"

#include <string.h>

#include "worker/forces/search.h"

/* A key holds species and id exactly. Doubles, because every target can compare vectors of them. */
#define KEYS PICK(LANES / 2, LANES)
typedef double key_vec VECTOR(double, KEYS);
typedef int64_t rank_vec VECTOR(int64_t, KEYS);

struct builder {
    struct bond_list *list;
    struct domain *domain;
    uint32_t *terms; /* on each slot's force */
    real reach2[MAX_SPECIES][MAX_SPECIES], cutoff2[MAX_SPECIES][MAX_SPECIES];

    /* For one cluster; each holds `room` elements, or that many for each of its atoms. */
    size_t room;
    int32_t *cluster, *near;
    real *distance2;
    double *key;
    int64_t *rank;
};

static void free_scratch(struct builder *b)
{
    free(b->cluster);
    free(b->near);
    free(b->distance2);
    free(b->key);
    free(b->rank);
}

static void make_room(struct builder *b, size_t clusters)
{
    const size_t need = (clusters + GROUP) * CLUSTER + LANES;
    if (need <= b->room)
        return;
    free_scratch(b);
    b->room = 2 * need;
    b->cluster = allocate(b->room, sizeof *b->cluster);
    b->near = allocate(CLUSTER * b->room, sizeof *b->near);
    b->distance2 = allocate(CLUSTER * b->room, sizeof *b->distance2);
    b->key = allocate(b->room, sizeof *b->key);
    b->rank = allocate(b->room, sizeof *b->rank);
}

static int species_at(const struct domain *domain, int32_t offset)
{
    return (int)ROW_AT(domain->place, offset)[3];
}

/* Lists the atoms within reach of each atom of a cluster. */
INLINE void find_near(struct builder *b, size_t cluster, size_t count[CLUSTER], bool alloy)
{
    const struct candidates found = search_near(b->domain, cluster);
    const int32_t own = (int32_t)cluster * CLUSTER_BYTES;
    const size_t listed = found.count + 1;
    make_room(b, listed);
    int32_t *clusters = b->cluster, *near = b->near;
    clusters[0] = own;
    for (size_t n = 0; n < found.count; n++)
        clusters[n + 1] = (int32_t)found.cluster[n] * CLUSTER_BYTES;
    *(index_quad *)&clusters[listed] = own + (index_quad){0};

    const double reach = b->domain->reach * b->domain->quanta.length;
    const void *place = b->domain->place;
    const size_t room = b->room;
    real *distance2 = b->distance2;
    struct centres centres;
    load_centres(&centres, b->domain, cluster, (real)(reach * reach));
    size_t end[CLUSTER] = {0, room, 2 * room, 3 * room};
    for (size_t g = 0; g < listed; g += GROUP) {
        const unsigned present = (listed - g < GROUP ? (1U << (listed - g)) - 1 : 0xf) * (0x1111 & ALL_LANES);
        UNROLL for (int part = 0; part < GROUP_PARTS; part++)
        {
            uvec other[4];
            const index_vec at = load_group(other, place, clusters + g, part);
            UNROLL for (int a = 0; a < CLUSTER; a++)
            {
                const unsigned itself = g == 0 && a / QUADS == part ? 1U << (a % QUADS * 4) : 0;
                const vec r2 = squared_distance(other, centres.place[a]);
                const unsigned keep = below(r2, centres.limit2[a]) & present & ~itself;
                pack_indices(near + end[a], at, keep);
                if (alloy)
                    pack_reals(distance2 + end[a], r2, keep);
                end[a] += (size_t)__builtin_popcount(keep);
            }
        }
    }
    UNROLL for (int a = 0; a < CLUSTER; a++) count[a] = end[a] - a * room;
}

/* Some pairs of species have shorter bonds than others. */
static size_t drop_distant(const struct builder *b, int species, int32_t *near, const real *distance2,
                           size_t count)
{
    size_t kept = 0;
    for (size_t n = 0; n < count; n++) {
        const bool keep = distance2[n] < b->reach2[species][species_at(b->domain, near[n])];
        near[kept] = near[n];
        kept += keep;
    }
    return kept;
}

static bool image_is_before(const struct domain *domain, int32_t a, int32_t b)
{
    const int32_t *x = domain->image[slot_of(a) / CLUSTER], *y = domain->image[slot_of(b) / CLUSTER];
    return x[2] != y[2] ? x[2] < y[2] : x[1] != y[1] ? x[1] < y[1] : x[0] < y[0];
}

/* Only in a small box can two copies of one atom be neighbours of another. */
static void rank_copies(struct builder *b, const int32_t *near, size_t count)
{
    for (size_t m = 0; m < count; m++)
        for (size_t n = 0; n < count; n++)
            b->rank[m] += b->key[n] == b->key[m] && image_is_before(b->domain, near[n], near[m]);
}

/* Counts the keys below each, which takes no branches that depend on them. */
INLINE void rank_near(struct builder *b, const int32_t *near, size_t count, bool alloy)
{
    double *key = b->key;
    const int32_t *id = b->domain->id;
    for (size_t n = 0; n < count; n++)
        key[n] = id[slot_of(near[n])] + (alloy ? 0x1p32 * species_at(b->domain, near[n]) : 0);
    for (size_t m = 0; m < count; m += 2 * KEYS) {
        const key_vec *mine = (const key_vec *)&key[m], low = mine[0], high = mine[1];
        rank_vec before_low = {0}, before_high = {0};
        for (size_t n = 0; n < count; n++) {
            before_low -= (rank_vec)(key[n] < low);
            before_high -= (rank_vec)(key[n] < high);
        }
        *(rank_vec *)&b->rank[m] = before_low;
        *(rank_vec *)&b->rank[m + KEYS] = before_high;
    }
}

/* Returns the sum of the ranks. */
INLINE size_t place_by_rank(const int64_t *rank, const int32_t *near, size_t count, int32_t *out)
{
    size_t sum = 0;
    for (size_t n = 0; n < count; n++) {
        out[rank[n]] = near[n];
        sum += (size_t)rank[n];
    }
    return sum;
}

/* Leaves room for a vector past the end. */
static void extend(struct bond_list *list, size_t quads)
{
    GROW(list->neighbour, list->neighbour_room, 4 * (list->quads + quads) + LANES);
    if (list->species_count > 1)
        GROW(list->cutoff2, list->cutoff2_room, 4 * (list->quads + quads) + LANES);
}

INLINE void append_atom(struct builder *b, int32_t centre, const int32_t *near, size_t count, bool alloy)
{
    struct bond_list *list = b->list;
    const size_t quads = (count + 3) / 4;
    int32_t *out = list->neighbour + 4 * list->quads;
    *(index_quad *)&out[count] = centre + (index_quad){0};
    rank_near(b, near, count, alloy);
    if (UNLIKELY(place_by_rank(b->rank, near, count, out) != count * (count - 1) / 2)) {
        rank_copies(b, near, count);
        place_by_rank(b->rank, near, count, out);
    }
    uint32_t *terms = b->terms;
    terms[slot_of(centre)] += (uint32_t)count;
    for (size_t n = 0; n < count; n++)
        terms[slot_of(near[n])]++;
    for (size_t n = 0; alloy && n < 4 * quads; n++)
        list->cutoff2[4 * list->quads + n] =
            b->cutoff2[species_at(b->domain, centre)][species_at(b->domain, out[n])];
    list->quads += quads;
    list->longest = count > list->longest ? count : list->longest;
}

INLINE void append_clusters(struct builder *b, bool alloy)
{
    for (size_t cluster = 0; cluster < b->domain->own_clusters; cluster++) {
        size_t count[CLUSTER];
        find_near(b, cluster, count, alloy);
        extend(b->list, (count[0] + count[1] + count[2] + count[3]) / 4 + CLUSTER);
        for (int a = 0; a < CLUSTER; a++) {
            const int32_t centre = (int32_t)(cluster * CLUSTER + a) * ROW_BYTES;
            int32_t *near = b->near + a * b->room;
            b->list->first[b->list->slots++] = (uint32_t)b->list->quads;
            if (alloy && count[a] > 0)
                count[a] = drop_distant(b, species_at(b->domain, centre), near, b->distance2 + a * b->room,
                                        count[a]);
            if (count[a] > 0)
                append_atom(b, centre, near, count[a], alloy);
        }
    }
}

static void set_reaches(struct builder *b)
{
    const struct domain *domain = b->domain;
    for (int i = 0; i < b->list->species_count; i++)
        for (int j = 0; j < b->list->species_count; j++) {
            const double reach =
                (b->list->cutoff[i][j] + domain->reach - domain->cutoff) * domain->quanta.length;
            b->reach2[i][j] = (real)(reach * reach);
            b->cutoff2[i][j] = bond_cutoff2(b->list, domain, i, j);
        }
}

static void close_list(struct bond_list *list)
{
    REQUIRE(list->quads < UINT32_MAX);
    extend(list, 0);
    list->first[list->slots] = (uint32_t)list->quads;
    memset(list->neighbour + 4 * list->quads, 0, LANES * sizeof *list->neighbour);
    if (list->species_count > 1)
        memset(list->cutoff2 + 4 * list->quads, 0, LANES * sizeof *list->cutoff2);
}

void bond_list_build(struct bond_list *list, struct domain *domain)
{
    const size_t slots = domain->clusters * CLUSTER;
    struct builder b = {.list = list, .domain = domain, .terms = allocate(slots + 1, sizeof *b.terms)};
    list->quads = list->slots = list->longest = 0;
    RESERVE(list->first, list->first_room, domain->own_clusters * CLUSTER + 1);
    set_reaches(&b);
    if (offsets_fit(domain)) {
        if (list->species_count > 1)
            append_clusters(&b, true);
        else
            append_clusters(&b, false);
    }
    close_list(list);
    list->narrow_limit = narrow_limit(b.terms, slots);
    free(b.terms);
    free_scratch(&b);
}

void bond_list_free(struct bond_list *list)
{
    free(list->neighbour);
    free(list->cutoff2);
    free(list->first);
}
