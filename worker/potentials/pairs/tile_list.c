#include "worker/potentials/pairs/tile_list.h"

#include <stdlib.h>

#include "common/memory.h"
#include "worker/forces/search.h"

static void end_slice(struct tile_list *list)
{
    GROW(list->slice_start, list->slice_room, list->slices + 2);
    if (list->rows > list->slice_start[list->slices])
        list->slice_start[++list->slices] = list->rows;
}

static void clear(struct tile_list *list)
{
    list->rows = list->tiles = list->slices = 0;
    GROW(list->slice_start, list->slice_room, 1);
    list->slice_start[0] = 0;
}

static void append_cluster(struct tile_list *list, const struct places *place, size_t cluster,
                           struct candidates found, vec reach2)
{
    if (list->rows + STRIPS > list->row_room)
        GROW(list->row, list->row_room, list->rows + STRIPS);
    if (list->tiles + STRIPS * found.count >= list->other_room)
        GROW(list->other, list->other_room, list->tiles + STRIPS * found.count + 1);
    UNROLL for (int strip = 0; strip < STRIPS; strip++)
    {
        const struct strip atoms = load_strip(&place[cluster], strip);
        uint32_t *out = list->other + list->tiles;
        size_t kept = 0;
        for (size_t n = 0; n < found.count; n++) {
            const size_t tag = tag_of(found.cluster[n]);
            vec apart[3];
            separate(&atoms, TAGGED(place, tag), apart);
            out[kept] = (uint32_t)tag;
            kept += below(vdot(apart, apart), reach2) != 0;
        }
        const uint32_t own = (uint32_t)tag_of(cluster) + 2 * (uint32_t)strip + ROW_BEGINS;
        list->row[list->rows++] = (struct row){own, (uint32_t)kept, list->tiles};
        list->tiles += kept;
    }
    const size_t begun = list->slice_start[list->slices];
    if (list->rows - begun == SLICE_ROWS || list->tiles - list->row[begun].first >= SLICE_TILES)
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
    free(list->row);
    free(list->other);
    free(list->slice_start);
}

void tile_lists_free(struct tile_lists *lists)
{
    free_list(&lists->interior);
    free_list(&lists->border);
}
