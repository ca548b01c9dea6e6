/* A tree of boxes over the clusters in the order that they have, which keeps near ones together. A packet is
 * a run of up to LANES adjacent clusters, and each node above has LANES children, so one vector tests them
 * all. The tree is walked once for each own packet; its clusters then look only at the packets found. */
#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "worker/forces/search_kind.h"
#include "worker/simd/rows.h"

/* Enough for 2^32 packets. */
enum { MOST_LEVELS = 17 };
/* In reaches from the origin. Beyond this a float is too coarse to promise that clusters are near. */
#define SHARP_RANGE 0x1p14F

/* Floats, from the search's origin and rounded outwards. A whole vector may be read at any box. */
struct boxes {
    float *low[3], *high[3];
    size_t count, room;
};

struct probe {
    vec low[3], high[3];
};

struct search {
    const struct domain *domain;
    enum shell shell;
    float reach2;

    struct boxes clusters, level[MOST_LEVELS]; /* level 0 is the packets */
    int levels;
    uint32_t *first; /* each packet's first cluster, then the number of clusters */
    size_t first_room;

    /* The present own packet, and those near it. */
    size_t packet;
    bool blurred;
    struct boxes around;
    int32_t *around_packet, *chosen, *found;
    size_t around_room, chosen_room, found_room;
};

static void resize(struct boxes *boxes, size_t count)
{
    boxes->count = count;
    if (count + LANES <= boxes->room)
        return;
    /* An odd number of cache lines, so that the six arrays do not compete for the same sets. */
    boxes->room = ((count + count / 8 + LANES) / 32 + 1) * 32 + 16;
    free(boxes->low[0]);
    float *all = allocate(6 * boxes->room, sizeof *all);
    for (size_t c = 0; c < 3; c++) {
        boxes->low[c] = all + 2 * c * boxes->room;
        boxes->high[c] = boxes->low[c] + boxes->room;
    }
}

INLINE struct probe probe_of(const struct boxes *boxes, size_t n)
{
    struct probe probe;
    UNROLL for (int c = 0; c < 3; c++)
    {
        probe.low[c] = splat(boxes->low[c][n]);
        probe.high[c] = splat(boxes->high[c][n]);
    }
    return probe;
}

/* A bit for each box from `first` that is before `end` and within reach. */
INLINE unsigned within_reach(const struct probe *probe, const struct boxes *boxes, size_t first, size_t end,
                             float reach2)
{
    vec gap[3];
    UNROLL for (int c = 0; c < 3; c++)
    {
        const vec ahead = *(const vec *)&boxes->low[c][first] - probe->high[c];
        gap[c] = vmax(vmax(ahead, probe->low[c] - *(const vec *)&boxes->high[c][first]), splat(0));
    }
    const size_t count = end - first < LANES ? end - first : LANES;
    return below(gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2], splat(reach2)) & ((1U << count) - 1);
}

/* ---- The tree ---- */

static void measure_clusters(struct search *search)
{
    const struct domain *domain = search->domain;
    const double *origin = domain->bounds[domain->own_clusters / 2].low;
    resize(&search->clusters, domain->clusters);
    const struct boxes boxes = search->clusters;
    for (size_t n = 0; n < boxes.count; n++) {
        UNROLL for (int c = 0; c < 3; c++)
        {
            const float low = (float)(domain->bounds[n].low[c] - origin[c]);
            const float high = (float)(domain->bounds[n].high[c] - origin[c]);
            boxes.low[c][n] = low - fabsf(low) * 0x1p-22F;
            boxes.high[c][n] = high + fabsf(high) * 0x1p-22F;
        }
    }
}

INLINE void enclose(struct boxes *parents, size_t parent, const struct boxes *boxes, size_t first, size_t end)
{
    float low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t n = first; n < end; n++) {
        UNROLL for (int c = 0; c < 3; c++)
        {
            low[c] = low[c] < boxes->low[c][n] ? low[c] : boxes->low[c][n];
            high[c] = high[c] > boxes->high[c][n] ? high[c] : boxes->high[c][n];
        }
    }
    UNROLL for (int c = 0; c < 3; c++)
    {
        parents->low[c][parent] = low[c];
        parents->high[c][parent] = high[c];
    }
}

/* A packet ends where the next cluster is far off, as at the end of a column. */
static void make_packets(struct search *search)
{
    const struct boxes *clusters = &search->clusters;
    const float gap = (float)fmax(search->domain->reach, 1.5 * search->domain->cluster_width);
    size_t packets = 0, first = 0;
    GROW(search->first, search->first_room, clusters->count + 1);
    while (first < clusters->count) {
        struct probe each;
        UNROLL for (int c = 0; c < 3; c++)
        {
            each.low[c] = *(const vec *)&clusters->low[c][first];
            each.high[c] = *(const vec *)&clusters->high[c][first];
        }
        const unsigned joined = within_reach(&each, clusters, first + 1, clusters->count, gap * gap);
        search->first[packets++] = (uint32_t)first;
        first += 1 + (size_t)__builtin_ctz(~(joined & ALL_LANES >> 1));
    }
    search->first[packets] = (uint32_t)first;
    resize(&search->level[0], packets);
    for (size_t p = 0; p < packets; p++)
        enclose(&search->level[0], p, clusters, search->first[p], search->first[p + 1]);
}

static void index_clusters(struct search *search)
{
    if (search->domain->own_clusters == 0)
        return;
    search->reach2 = (float)(search->domain->reach * search->domain->reach);
    measure_clusters(search);
    make_packets(search);
    for (search->levels = 1; search->level[search->levels - 1].count > LANES; search->levels++) {
        struct boxes *parents = &search->level[search->levels], *children = parents - 1;
        resize(parents, (children->count + LANES - 1) / LANES);
        for (size_t p = 0, first = 0; p < parents->count; p++, first += LANES)
            enclose(parents, p, children, first,
                    first + LANES < children->count ? first + LANES : children->count);
    }
    search->packet = SIZE_MAX;
}

/* ---- Looking ---- */

/* Appends the packets under the nodes of a level from `first`. Each of those nodes spans `span` packets. */
static size_t descend(struct search *search, const struct probe *probe, int level, size_t first, size_t span,
                      size_t count)
{
    const struct boxes *nodes = &search->level[level];
    const size_t least = search->shell == SHELL_HALF ? search->packet : 0;
    unsigned near = within_reach(probe, nodes, first, nodes->count, search->reach2);
    if (level == 0) {
        if (count + LANES > search->around_room)
            GROW(search->around_packet, search->around_room, count + LANES);
        near &= ~0U << (least > first ? least - first : 0);
        pack_indices(search->around_packet + count, LANE_NUMBERS + (int32_t)first, near);
        return count + (size_t)__builtin_popcount(near);
    }
    for (; near != 0; near &= near - 1) {
        const size_t node = first + (size_t)__builtin_ctz(near);
        if ((node + 1) * span > least)
            count = descend(search, probe, level - 1, node * LANES, span / LANES, count);
    }
    return count;
}

static __attribute__((noinline)) void enter_next_packet(struct search *search)
{
    const struct boxes *packets = &search->level[0];
    const struct probe probe = probe_of(packets, ++search->packet);
    const size_t span = (size_t)1 << __builtin_ctz(LANES) * (search->levels - 1);
    const size_t count = descend(search, &probe, search->levels - 1, 0, span, 0);
    resize(&search->around, count);
    GROW(search->around_packet, search->around_room, count + LANES); /* it is read in whole vectors */
    GROW(search->chosen, search->chosen_room, count + LANES);
    GROW(search->found, search->found_room, (count + 1) * LANES + SEARCH_SLACK);
    search->blurred = false;
    for (int c = 0; c < 3; c++) {
        search->blurred |= fabsf(probe.low[c][0]) > SHARP_RANGE * (float)search->domain->reach;
        for (size_t n = 0; n < count; n++) {
            search->around.low[c][n] = packets->low[c][search->around_packet[n]];
            search->around.high[c][n] = packets->high[c][search->around_packet[n]];
        }
    }
}

static __attribute__((cold)) size_t keep_truly_near(struct search *search, size_t cluster, size_t count)
{
    const struct bounds *own = &search->domain->bounds[cluster];
    size_t kept = 0;
    for (size_t n = 0; n < count; n++) {
        const struct bounds *other = &search->domain->bounds[search->found[n]];
        double gap = 0;
        for (int c = 0; c < 3; c++)
            gap = fmax(gap, fmax(other->low[c] - own->high[c], own->low[c] - other->high[c]));
        search->found[kept] = search->found[n];
        kept += gap < search->domain->reach;
    }
    return kept;
}

static struct candidates find_near(struct search *search, size_t cluster)
{
    if (cluster == search->first[search->packet + 1])
        enter_next_packet(search);
    const struct boxes clusters = search->clusters, around = search->around;
    const struct probe probe = probe_of(&clusters, cluster);
    const float reach2 = search->reach2;
    const uint32_t *first = search->first;
    int32_t *chosen = search->chosen, *found = search->found;
    size_t packets = 0, count = 0;
    for (size_t n = 0; n < around.count; n += LANES) {
        const unsigned near = within_reach(&probe, &around, n, around.count, reach2);
        pack_indices(chosen + packets, *(const index_vec *)&search->around_packet[n], near);
        packets += (size_t)__builtin_popcount(near);
    }
    const size_t own = search->packet, at = cluster - first[own];
    const unsigned left_out = search->shell == SHELL_HALF ? (2U << at) - 1 : 1U << at;
    for (size_t n = 0; n < packets; n++) {
        const size_t packet = (size_t)chosen[n], from = first[packet];
        const unsigned near = within_reach(&probe, &clusters, from, first[packet + 1], reach2) &
                              ~(packet == own ? left_out : 0);
        pack_indices(found + count, LANE_NUMBERS + (int32_t)from, near);
        count += (size_t)__builtin_popcount(near);
    }
    if (UNLIKELY(search->blurred))
        count = keep_truly_near(search, cluster, count);
    return (struct candidates){(uint32_t *)found, count};
}

static struct search *open_search(const struct domain *domain, enum shell shell)
{
    struct search *search = allocate(1, sizeof *search);
    search->domain = domain;
    search->shell = shell;
    return search;
}

static void close_search(struct search *search)
{
    for (int level = 0; level < MOST_LEVELS; level++)
        free(search->level[level].low[0]);
    free(search->clusters.low[0]);
    free(search->around.low[0]);
    free(search->first);
    free(search->around_packet);
    free(search->chosen);
    free(search->found);
    free(search);
}

const struct search_kind SIMD(search) = {open_search, close_search, index_clusters, find_near};
