#include "worker/potentials/pairs/tile_list.h"

#include <stdlib.h>

#include "common/memory.h"
#include "worker/forces/search.h"

enum { SLICE_TILES = 4096 };

static void end_slice(struct tile_list *list)
{
    GROW(list->slice, list->slice_room, list->slices + 2);
    list->slice[++list->slices] = (struct slice){list->own_count, list->tiles};
}

static void clear(struct tile_list *list)
{
    list->own_count = list->tiles = list->slices = 0;
    GROW(list->slice, list->slice_room, 1);
    list->slice[0] = (struct slice){0, 0};
}

static void append_cluster(struct tile_list *list, const struct places *place, size_t cluster,
                           struct candidates found, vec reach2)
{
    if (list->own_count == list->own_room)
        GROW(list->own, list->own_room, list->own_count + 1);
    if (list->tiles + STRIPS * found.count >= list->other_room)
        GROW(list->other, list->other_room, list->tiles + STRIPS * found.count + 1);
    struct listed_cluster *own = &list->own[list->own_count++];
    own->cluster = (uint32_t)cluster;
    UNROLL for (int strip = 0; strip < STRIPS; strip++)
    {
        const struct strip atoms = load_strip(&place[cluster], strip);
        uint32_t *out = list->other + list->tiles;
        size_t kept = 0;
        for (size_t n = 0; n < found.count; n++) {
            const uint32_t other = out[kept] = found.cluster[n];
            vec apart[3];
            kept += below(separate(&atoms, &place[other], apart), reach2) != 0;
        }
        own->tiles[strip] = (uint32_t)kept;
        list->tiles += kept;
    }
    const struct slice *begun = &list->slice[list->slices];
    if (list->tiles - begun->first_tile + STRIPS * (list->own_count - begun->first_cluster) >= SLICE_TILES)
        end_slice(list);
}

static bool has_remote(const struct domain *domain, struct candidates found)
{
    bool remote = false;
    for (size_t n = 0; domain->first_remote < domain->clusters && n < found.count; n++)
        remote |= found.cluster[n] >= domain->first_remote;
    return remote;
}

void tile_lists_build(struct tile_lists *lists, struct domain *domain)
{
    const double reach = domain->reach * domain->quanta.length;
    clear(&lists->interior);
    clear(&lists->border);
    for (size_t cluster = 0; cluster < domain->own_clusters; cluster++) {
        const struct candidates found = search_near(domain, cluster);
        append_cluster(has_remote(domain, found) ? &lists->border : &lists->interior, domain->place, cluster,
                       found, splat((real)(reach * reach)));
    }
    end_slice(&lists->interior);
    end_slice(&lists->border);
}

static void free_list(struct tile_list *list)
{
    free(list->own);
    free(list->other);
    free(list->slice);
}

void tile_lists_free(struct tile_lists *lists)
{
    free_list(&lists->interior);
    free_list(&lists->border);
}
