#include "worker/potentials/pairs/tile_list.h"

#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "worker/forces/search.h"

/* Copies the tags of the tiles that have a pair within reach, and returns how many. `unit` turns an element
 * of `other` into a tag. */
INLINE uint32_t keep_near(uint32_t *out, const struct strip *atoms, const struct places *place,
                          const uint32_t *other, size_t count, size_t unit, vec reach2)
{
    size_t kept = 0;
    for (size_t n = 0; n < count; n++) {
        const size_t tag = other[n] * unit;
        vec apart[3];
        separate(atoms, TAGGED(place, tag), apart);
        out[kept] = (uint32_t)tag;
        kept += below(vdot(apart, apart), reach2) != 0;
    }
    return (uint32_t)kept;
}

static vec square_in_quanta(const struct domain *domain, double length)
{
    const double quanta = length * domain->quanta.length;
    return splat((real)(quanta * quanta));
}

/* ---- Building ---- */

static void begin_slice(struct tile_list *list, size_t slice)
{
    GROW(list->slice, list->slice_room, slice + 1);
    list->slice[slice] = (struct slice){list->rows, list->tiles, -INFINITY};
    list->slices = slice;
}

static void clear(struct tile_list *list)
{
    list->rows = list->tiles = 0;
    begin_slice(list, 0);
}

static void finish(struct tile_list *list)
{
    if (list->rows > list->slice[list->slices].first_row)
        begin_slice(list, list->slices + 1);
    GROW(list->kept, list->kept_room, list->tiles + LOOK_AHEAD);
}

static void append_cluster(struct tile_list *list, const struct places *place, size_t cluster,
                           struct candidates found, vec reach2)
{
    if (list->rows + STRIPS > list->row_room)
        GROW(list->row, list->row_room, list->rows + STRIPS);
    if (list->tiles + STRIPS * found.count >= list->listed_room)
        GROW(list->listed, list->listed_room, list->tiles + STRIPS * found.count + 1);
    UNROLL for (int strip = 0; strip < STRIPS; strip++)
    {
        const struct strip atoms = load_strip(&place[cluster], strip);
        const uint32_t own = (uint32_t)tag_of(cluster) + 2 * (uint32_t)strip + ROW_BEGINS;
        const uint32_t listed = keep_near(list->listed + list->tiles, &atoms, place, found.cluster,
                                          found.count, tag_of(1), reach2);
        list->row[list->rows++] = (struct row){.own = own, .listed = listed};
        list->tiles += listed;
    }
    const struct slice *begun = &list->slice[list->slices];
    if (list->rows - begun->first_row == SLICE_ROWS || list->tiles - begun->first_tile >= SLICE_TILES)
        begin_slice(list, list->slices + 1);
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
    const vec reach2 = square_in_quanta(domain, domain->reach);
    clear(&lists->interior);
    clear(&lists->border);
    for (size_t cluster = 0; cluster < domain->own_clusters; cluster++) {
        const struct candidates found = search_near(domain, cluster);
        append_cluster(has_remote(domain, found) ? &lists->border : &lists->interior, domain->place, cluster,
                       found, reach2);
    }
    finish(&lists->interior);
    finish(&lists->border);
}

static void free_list(struct tile_list *list)
{
    free(list->row);
    free(list->listed);
    free(list->kept);
    free(list->slice);
}

void tile_lists_free(struct tile_lists *lists)
{
    free_list(&lists->interior);
    free_list(&lists->border);
}

/* ---- Pruning ---- */

/* A wider margin keeps more tiles, and lasts longer. The two costs balance at a number of steps that goes as
 * the root of the tiles' range over the distance closed in one step. */
static double best_margin(const struct domain *domain, double each_step)
{
    const double range = domain->cutoff + domain->cluster_width;
    if (!(each_step > 0))
        return 0;
    const double steps = ceil(sqrt(0.15 * range / each_step));
    /* The step that prunes needs no margin, and the atoms may speed up a little. */
    return fmin((steps - 0.8) * each_step, domain->reach - domain->cutoff);
}

static void prune(struct tile_list *list, const struct slice *slice, const struct places *place, vec reach2)
{
    const uint32_t *listed = list->listed + slice->first_tile;
    uint32_t *kept = list->kept + slice->first_tile, count = 0;
    for (struct row *row = list->row + slice->first_row, *end = list->row + slice[1].first_row; row < end;
         row++) {
        const struct strip atoms = load_strip(&place[cluster_of(row->own)], strip_of(row->own));
        row->first = count;
        row->tiles = keep_near(kept + count, &atoms, place, listed, row->listed, 1, reach2);
        count += row->tiles;
        listed += row->listed;
    }
}

struct rows tile_list_rows(struct tile_list *list, size_t number, const struct domain *domain,
                           struct closing closing)
{
    struct slice *slice = &list->slice[number];
    if (!(closing.total <= slice->good_until)) {
        const double margin = best_margin(domain, closing.latest);
        prune(list, slice, domain->place, square_in_quanta(domain, domain->cutoff * (1 + ROUNDING) + margin));
        slice->good_until = closing.total + margin;
    }
    return (struct rows){list->row + slice->first_row, slice[1].first_row - slice->first_row,
                         list->kept + slice->first_tile};
}
