#include "worker/potentials/pairs/tile_list.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "worker/forces/search.h"

enum { COPY_SLACK = 32 };

INLINE vec square_distances(const struct strip *atoms, const struct places *other)
{
    vec apart[3];
    separate(atoms, other, apart);
    return vdot(apart, apart);
}

/* Reads and writes up to COPY_SLACK tags too many. */
INLINE void copy_tags(uint32_t *to, const uint32_t *from, size_t count)
{
    size_t n = 0;
    do
        memcpy(to + n, from + n, COPY_SLACK * sizeof *to);
    while ((n += COPY_SLACK) < count);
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
    GROW(list->listed, list->listed_room, list->tiles + LOOK_AHEAD);
}

INLINE void append_row(struct tile_list *list, const struct places *place, size_t cluster, int strip,
                       struct candidates found, vec cutoff2, vec reach2)
{
    const struct strip atoms = load_strip(&place[cluster], strip);
    uint32_t *core = list->listed + list->tiles, *fringe = list->spare;
    size_t in_core = 0, in_reach = 0;
    for (size_t n = 0; n < found.count; n++) {
        const size_t tag = tag_of(found.cluster[n]);
        const vec r2 = square_distances(&atoms, TAGGED(place, tag));
        core[in_core] = fringe[in_reach - in_core] = (uint32_t)tag;
        in_core += below(r2, cutoff2) != 0;
        in_reach += below(r2, reach2) != 0;
    }
    copy_tags(core + in_core, fringe, in_reach - in_core);
    list->row[list->rows++] =
        (struct row){.own = (uint32_t)tag_of(cluster) + 2 * (uint32_t)strip + ROW_BEGINS,
                     .first = (uint32_t)(list->tiles - list->slice[list->slices].first_tile),
                     .core = (uint32_t)in_core,
                     .fringe = (uint32_t)(in_reach - in_core)};
    list->tiles += in_reach;
}

static void append_cluster(struct tile_list *list, const struct places *place, size_t cluster,
                           struct candidates found, vec cutoff2, vec reach2)
{
    const size_t room = list->tiles + STRIPS * found.count + COPY_SLACK;
    if (list->rows + STRIPS > list->row_room)
        GROW(list->row, list->row_room, list->rows + STRIPS);
    if (room > list->listed_room)
        GROW(list->listed, list->listed_room, room);
    if (found.count + COPY_SLACK > list->spare_room)
        GROW(list->spare, list->spare_room, found.count + COPY_SLACK);
    UNROLL for (int strip = 0; strip < STRIPS; strip++)
        append_row(list, place, cluster, strip, found, cutoff2, reach2);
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
    const vec cutoff2 = square_in_quanta(domain, domain->cutoff),
              reach2 = square_in_quanta(domain, domain->reach);
    clear(&lists->interior);
    clear(&lists->border);
    for (size_t cluster = 0; cluster < domain->own_clusters; cluster++) {
        const struct candidates found = search_near(domain, cluster);
        append_cluster(has_remote(domain, found) ? &lists->border : &lists->interior, domain->place, cluster,
                       found, cutoff2, reach2);
    }
    finish(&lists->interior);
    finish(&lists->border);
}

static void free_list(struct tile_list *list)
{
    free(list->row);
    free(list->listed);
    free(list->spare);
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
    const double steps = ceil(sqrt(0.11 * range / each_step));
    /* The step that prunes needs no margin, and the atoms may speed up a little. */
    return fmin((steps - 0.8) * each_step, domain->reach - domain->cutoff);
}

/* Moves the tiles that are in reach to the front of each fringe. */
static void prune(struct tile_list *list, const struct slice *slice, const struct places *place, vec reach2)
{
    uint32_t *listed = list->listed + slice->first_tile, *old = list->spare;
    for (struct row *row = list->row + slice->first_row, *end = list->row + slice[1].first_row; row < end;
         row++) {
        const struct strip atoms = load_strip(&place[cluster_of(row->own)], strip_of(row->own));
        const size_t count = row->fringe;
        uint32_t *fringe = listed + row->first + row->core;
        size_t kept = 0;
        copy_tags(old, fringe, count);
        for (size_t n = 0; n < count; n++) {
            const size_t tag = old[n];
            __builtin_prefetch(TAGGED(place, fringe[n + LOOK_AHEAD]));
            fringe[kept] = fringe[count - 1 - n + kept] = (uint32_t)tag;
            kept += below(square_distances(&atoms, TAGGED(place, tag)), reach2) != 0;
        }
        row->tiles = row->core + (uint32_t)kept;
    }
}

struct rows tile_list_rows(struct tile_list *list, size_t slice, const struct domain *domain,
                           struct closing closing)
{
    struct slice *at = &list->slice[slice];
    if (!(closing.total <= at->good_until)) {
        const double margin = best_margin(domain, closing.latest);
        prune(list, at, domain->place, square_in_quanta(domain, domain->cutoff * (1 + ROUNDING) + margin));
        at->good_until = closing.total + margin;
    }
    return (struct rows){list->row + at->first_row, at[1].first_row - at->first_row,
                         list->listed + at->first_tile};
}
