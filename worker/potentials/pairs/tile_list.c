#include "worker/potentials/pairs/tile_list.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "worker/forces/search.h"

enum { COPY_SLACK = 32, WORD = 64 };

/* The squares of the distances, plus `offset`. */
INLINE vec square_distances(const struct strip *atoms, const struct places *other, vec offset)
{
    vec apart[3];
    separate(atoms, other, apart);
    return vfma(apart[2], apart[2], vfma(apart[1], apart[1], vfma(apart[0], apart[0], offset)));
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

/* The core alone suffices until the atoms move. */
static void begin_slice(struct tile_list *list, size_t slice)
{
    GROW(list->slice, list->slice_room, slice + 1);
    list->slice[slice] = (struct slice){list->rows, list->tiles, 0};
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
    memset(list->listed + list->tiles, 0, LOOK_AHEAD * sizeof *list->listed);
}

INLINE void append_row(struct tile_list *list, const struct places *place, size_t cluster, int strip,
                       struct candidates found, vec cutoff2, vec reach2)
{
    const struct strip atoms = load_strip(&place[cluster], strip);
    uint32_t *core = list->listed + list->tiles, *fringe = list->spare;
    size_t in_core = 0, in_reach = 0;
    for (size_t n = 0; n < found.count; n++) {
        const size_t tag = tag_of(found.cluster[n]);
        const vec r2 = square_distances(&atoms, TAGGED(place, tag), -cutoff2);
        core[in_core] = fringe[in_reach - in_core] = (uint32_t)tag;
        in_core += negative(r2) != 0;
        in_reach += below(r2, reach2 - cutoff2) != 0;
    }
    copy_tags(core + in_core, fringe, in_reach - in_core);
    list->row[list->rows++] =
        (struct row){.own = (uint32_t)tag_of(cluster) + 2 * (uint32_t)strip + ROW_BEGINS,
                     .first = (uint32_t)(list->tiles - list->slice[list->slices].first_tile),
                     .core = (uint32_t)in_core,
                     .fringe = (uint32_t)(in_reach - in_core),
                     .tiles = (uint32_t)in_core};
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
    const vec cutoff2 = square_in_quanta(domain, domain->cutoff * (1 + ROUNDING)),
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
    free(list->in_reach);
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

/* A bit for each of the tiles that is in reach. Looks at up to GROUP - 1 tags past them. */
INLINE uint64_t find_in_reach(const struct strip *atoms, const struct places *place, const uint32_t *tags,
                              size_t count, vec reach2)
{
    enum { GROUP = 4 };
    uint64_t found = 0;
    for (size_t n = (count + GROUP - 1) / GROUP * GROUP; n > 0; n -= GROUP) {
        __builtin_prefetch(TAGGED(place, (size_t)tags[n + LOOK_AHEAD - WORD - GROUP]));
        UNROLL for (size_t back = 1; back <= GROUP; back++)
        {
            const struct places *other = TAGGED(place, (size_t)tags[n - back]);
            found = 2 * found + (negative(square_distances(atoms, other, -reach2)) != 0);
        }
    }
    return count < WORD ? found & (((uint64_t)1 << count) - 1) : found;
}

INLINE void swap_tags(uint32_t *a, uint32_t *b)
{
    const uint32_t tag = *a;
    *a = *b;
    *b = tag;
}

/* Most of the chosen are at the front already, from the last pruning. Returns their number. */
INLINE size_t move_to_front(uint32_t *tags, uint64_t chosen)
{
    const size_t count = (size_t)__builtin_popcountll(chosen);
    uint64_t behind = chosen >> count % WORD << count % WORD, gaps = ~chosen;
    for (; behind != 0 && gaps != 0; behind &= behind - 1, gaps &= gaps - 1)
        swap_tags(&tags[__builtin_ctzll(behind)], &tags[__builtin_ctzll(gaps)]);
    return count;
}

/* Moves the tiles that are in reach to the front of each fringe. All are tested first, since a branch on a
 * fresh result would wait for it. */
static void prune(struct tile_list *list, const struct slice *slice, const struct places *place, vec reach2)
{
    uint32_t *listed = list->listed + slice->first_tile;
    struct row *begin = list->row + slice->first_row, *end = list->row + slice[1].first_row;
    GROW(list->in_reach, list->in_reach_room, SLICE_ROWS + (slice[1].first_tile - slice->first_tile) / WORD);
    uint64_t *word = list->in_reach;
    for (const struct row *row = begin; row < end; row++) {
        const struct strip atoms = load_strip(&place[cluster_of(row->own)], strip_of(row->own));
        const uint32_t *fringe = listed + row->first + row->core;
        for (size_t first = 0, count = row->fringe; first < count; first += WORD)
            *word++ = find_in_reach(&atoms, place, fringe + first,
                                    count - first < WORD ? count - first : WORD, reach2);
    }
    word = list->in_reach;
    for (struct row *row = begin; row < end; row++) {
        uint32_t *fringe = listed + row->first + row->core;
        size_t kept = 0;
        for (size_t first = 0, count = row->fringe; first < count; first += WORD) {
            const size_t found = move_to_front(fringe + first, *word++);
            for (size_t n = 0; first > 0 && n < found; n++)
                swap_tags(&fringe[kept + n], &fringe[first + n]);
            kept += found;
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
