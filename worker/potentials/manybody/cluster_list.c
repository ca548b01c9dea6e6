#include "worker/potentials/manybody/cluster_list.h"

#include <string.h>

#include "worker/forces/search.h"

typedef uint8_t byte_quad __attribute__((vector_size(4), may_alias));
typedef uint32_t offset_vec VECTOR(uint32_t, LANES);

struct builder {
    struct cluster_list *list;
    struct domain *domain;
    uint32_t *terms; /* on each slot's force */
    size_t entries;

    /* For each candidate of one cluster. A byte of `pairs` counts those of one of its atoms. */
    int32_t *candidate, *pairs;
    size_t candidate_room, pairs_room;
};

/* Also adds the pairs to the terms of the cluster's own atoms. */
static void count_pairs(struct builder *b, size_t cluster, size_t candidates)
{
    const double reach = b->domain->reach * b->domain->quanta.length;
    const void *place = b->domain->place;
    const int32_t *candidate = b->candidate;
    int32_t *pairs = b->pairs;
    struct centres centres;
    load_centres(&centres, b->domain, cluster, (real)(reach * reach));
    uvec own[CLUSTER] = {{0}};
    for (size_t g = 0; g < candidates; g += GROUP) {
        uvec bytes = {0};
        UNROLL for (int part = 0; part < GROUP_PARTS; part++)
        {
            uvec other[4], count = {0};
            load_group(other, place, candidate + g, part);
            UNROLL for (int a = 0; a < CLUSTER; a++)
            {
                const uvec near = (uvec)(squared_distance(other, centres.place[a]) < centres.limit2[a]);
                count -= near;
                own[a] -= near;
            }
            bytes += count << ((uvec){QUAD_NUMBERS} + part * QUADS) * 8;
        }
        *(index_quad *)&pairs[g] = __builtin_convertvector(sum_of_quads(bytes), index_quad);
    }
    UNROLL for (int a = 0; a < CLUSTER; a++)
    {
        const quad sum = sum_of_quads(own[a]);
        b->terms[cluster * CLUSTER + a] += (uint32_t)(sum[0] + sum[1] + sum[2] + sum[3]) + CLUSTER;
    }
}

/* Keeps the candidates that have pairs, in place, and returns how many. */
static size_t keep_candidates(struct builder *b, size_t candidates)
{
    int32_t *candidate = b->candidate;
    const byte_quad *pairs = (const byte_quad *)b->pairs;
    uint32_t *terms = b->terms;
    size_t kept = 0;
    for (size_t n = 0; n < candidates; n++) {
        const int32_t offset = candidate[n];
        const byte_quad count = pairs[n];
        *(index_quad *)&terms[slot_of(offset)] += __builtin_convertvector(count, index_quad);
        candidate[kept] = offset;
        kept += (int32_t)count != 0;
    }
    return kept;
}

static void append_cluster(struct builder *b, size_t cluster)
{
    const struct candidates found = search_near(b->domain, cluster);
    const index_quad own = (int32_t)cluster * CLUSTER_BYTES + (index_quad){0};
    int32_t *candidate = RESERVE(b->candidate, b->candidate_room, found.count + LANES);
    RESERVE(b->pairs, b->pairs_room, found.count + GROUP);
    for (size_t n = 0; n < found.count; n += LANES)
        *(index_vec *)&candidate[n] = (index_vec)(*(const offset_vec *)&found.cluster[n] * CLUSTER_BYTES);
    *(index_quad *)&candidate[found.count] = own;
    count_pairs(b, cluster, found.count);
    const size_t kept = keep_candidates(b, found.count), entries = (kept / GROUP + 1) * GROUP;

    struct cluster_list *list = b->list;
    if (b->entries + entries > list->entry_room)
        GROW(list->entry, list->entry_room, b->entries + entries);
    *(index_quad *)&list->entry[b->entries] = own;
    b->entries += entries;
    memcpy(list->entry + b->entries - kept, candidate, kept * sizeof *candidate);
    list->first[++list->clusters] = (uint32_t)(b->entries / GROUP);
    list->longest = entries > list->longest ? entries : list->longest;
}

static void note_species(struct cluster_list *list, const struct domain *domain, size_t entries)
{
    int32_t *of_cluster = allocate(domain->clusters + 1, sizeof *of_cluster);
    const fix(*row)[4] = domain->place;
    for (size_t slot = 0; slot < domain->clusters * CLUSTER; slot++)
        if (domain->id[slot] != 0)
            of_cluster[slot / CLUSTER] |= (int32_t)row[slot][3] << slot % CLUSTER * 8;
    RESERVE(list->species, list->species_room, entries + 1);
    for (size_t n = 0; n < entries; n++)
        list->species[n] = of_cluster[slot_of(list->entry[n]) / CLUSTER];
    free(of_cluster);
}

void cluster_list_build(struct cluster_list *list, struct domain *domain)
{
    const size_t slots = domain->clusters * CLUSTER, own = offsets_fit(domain) ? domain->own_clusters : 0;
    struct builder b = {.list = list, .domain = domain, .terms = allocate(slots + 1, sizeof *b.terms)};
    RESERVE(list->first, list->first_room, own + 1);
    list->first[0] = 0;
    list->clusters = list->longest = 0;
    for (size_t cluster = 0; cluster < own; cluster++)
        append_cluster(&b, cluster);
    REQUIRE(b.entries / GROUP < UINT32_MAX);
    if (list->with_species)
        note_species(list, domain, b.entries);
    list->narrow_limit = narrow_limit(b.terms, slots);
    free(b.terms);
    free(b.candidate);
    free(b.pairs);
}

void cluster_list_free(struct cluster_list *list)
{
    free(list->entry);
    free(list->species);
    free(list->first);
}
