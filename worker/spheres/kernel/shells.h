/* Each sphere stays in a shell, and lists the spheres whose shells are within reach of it. Near the edge of
 * its shell it takes a new one and mends the lists on both sides, so no list is ever rebuilt for all. */
#ifndef WORKER_SPHERES_KERNEL_SHELLS_H
#define WORKER_SPHERES_KERNEL_SHELLS_H

#include "common/memory.h"
#include "worker/spheres/domain.h"

enum { LIST_BUFFER = LONGEST_LIST + 16, BLOCKS_AT_ONCE = 4 * MOST_CELLS_AROUND };

/* A sphere takes a new shell when it has less than this part of the radius left to go. */
#define SHELL_RESERVE 0.1F

INLINE int32_t *list_of(const struct domain *d, int i)
{
    return d->list + (size_t)i * d->list_size;
}

INLINE double radius_of(const struct domain *d, int i, bool alike)
{
    return alike ? d->common_radius : d->radius[i];
}

INLINE int64_t shadow_time(const struct domain *d)
{
    return d->now >> SHADOW_SHIFT << SHADOW_SHIFT;
}

INLINE void refresh_shadow(struct domain *d, int i, bool alike)
{
    const struct sphere *s = &d->sphere[i];
    u32x4 x = fixed_position(&d->tuning, s, shadow_time(d));
    f32x4 v = CONVERT(load3(s->v), f32x4);
    x[3] = (uint32_t)(d->now >> SHADOW_SHIFT);
    v[3] = (float)radius_of(d, i, alike);
    *(u32x4 *)d->shadow[i].x = x;
    *(f32x4 *)d->shadow[i].v = v;
}

INLINE f32x4 offset_in_shell(const struct domain *d, int i)
{
    u32x4 offset = *(const u32x4 *)d->shadow[i].x - *(const u32x4 *)d->plan[i].centre;
    return CONVERT((i32x4)offset, f32x4) * *(const f32x4 *)d->tuning.from_fixed;
}

/* From the shadow's clock until the sphere leaves its shell, and at most the calendar's horizon. */
INLINE float shell_wait(const struct domain *d, int i)
{
    const float at_rest = 1e-30F;
    f32x4 r = offset_in_shell(d, i), v = *(const f32x4 *)d->shadow[i].v;
    float rv = rough_dot(r, v), vv = rough_dot(v, v) + at_rest;
    float room = d->tuning.skin * d->tuning.skin - rough_dot(r, r);
    return LESSER((sqrtf(fabsf(rv * rv + vv * room)) - rv) / vv, d->calendar.horizon);
}

INLINE bool is_near_edge(const struct domain *d, int i)
{
    f32x4 v = *(const f32x4 *)d->shadow[i].v;
    float wait = shell_wait(d, i), reserve = SHELL_RESERVE * d->tuning.skin;
    return wait * wait * rough_dot(v, v) < reserve * reserve && wait < d->calendar.horizon;
}

/* Centres the shell a little ahead of the sphere. */
INLINE void centre_shell(struct domain *d, int i)
{
    f64x4 v = load3(d->sphere[i].v);
    f64x4 ahead = v * (d->tuning.lead * d->tuning.skin / sqrt(dot(v, v) + 1e-300));
    u32x4 centre = fixed_position(&d->tuning, &d->sphere[i], d->now) + to_fixed(&d->tuning, ahead);
    for (int axis = 0; axis < 3; axis++)
        d->plan[i].centre[axis] = centre[axis];
}

INLINE int search_cells(struct domain *d, int i, uint32_t cells[MOST_CELLS_AROUND])
{
    int count = grid_cells_around(&d->grid, d->plan[i].centre, cells);
    d->tally[TALLY_CELL_SEARCHES]++;
    d->tally[TALLY_CELLS_SEARCHED] += count;
    return count;
}

/* Appends to `found`, and stops once that is too long. */
INLINE int sift_blocks(const struct domain *d, int i, const uint32_t *blocks, int count, int32_t *found,
                       int length)
{
    const struct block *all = d->grid.block;
    u32x4 centre = *(const u32x4 *)d->plan[i].centre;
    f32x4 unit = *(const f32x4 *)d->tuning.from_fixed;
    float range = d->tuning.range;
    for (int k = 0; d->prefetches && k < count; k++) {
        __builtin_prefetch(all[blocks[k]].x);
        __builtin_prefetch(all[blocks[k]].slot);
    }
    for (int k = 0; k < count && length <= LONGEST_LIST; k++) {
        const struct block *block = &all[blocks[k]];
        f32x8 r[3];
        UNROLL
        for (int axis = 0; axis < 3; axis++)
            r[axis] = CONVERT((i32x8)(*(const u32x8 *)block->x[axis] - centre[axis]), f32x8) * unit[axis];
        i32x8 slot = *(const i32x8 *)block->slot;
        i32x8 near = mad8(r[0], r[0], mad8(r[1], r[1], r[2] * r[2])) < range * range;
        length += pack8(found + length, slot, near & (slot > 0) & (slot != i));
    }
    return length;
}

/* `found` is padded with zeros. */
static int find_neighbours(struct domain *d, int i, int32_t found[LIST_BUFFER])
{
    uint32_t cells[MOST_CELLS_AROUND], blocks[BLOCKS_AT_ONCE + 2 * MOST_CELLS_AROUND];
    int count = 0, length = 0;
    for (int k = 0, cell_count = search_cells(d, i, cells); k < cell_count; k++) {
        struct cell cell = d->grid.cell[cells[k]];
        blocks[count] = cells[k];
        blocks[count + 1] = cell.more;
        count += (cell.length > 0) + (cell.length > 8);
        for (uint32_t more = 1; UNLIKELY(8 * (more + 1) < cell.length); more++) {
            if (count >= BLOCKS_AT_ONCE) {
                length = sift_blocks(d, i, blocks, count, found, length);
                count = 0;
            }
            blocks[count++] = cell.more + more;
        }
    }
    length = sift_blocks(d, i, blocks, count, found, length);
    if (UNLIKELY(length > LONGEST_LIST)) {
        d->trouble = TROUBLE_CROWDED;
        length = 0;
    }
    *(i32x8 *)(found + length) = (i32x8){0};
    return length;
}

INLINE void add_neighbour(struct domain *d, int i, int j)
{
    if (UNLIKELY(d->list_length[i] == d->list_size)) {
        if (d->list_size == LONGEST_LIST) {
            d->trouble = TROUBLE_CROWDED;
            return;
        }
        domain_widen_lists(d);
    }
    list_of(d, i)[d->list_length[i]++] = j;
}

INLINE void remove_neighbour(struct domain *d, int i, int j)
{
    int32_t *list = list_of(d, i);
    int last = --d->list_length[i], place = 0;
    for (int k = 0; k < d->list_size; k += 8) {
        unsigned match = lane_set(*(i32x8 *)(list + k) == j);
        place += (k + __builtin_ctz(match | 256)) & -(match != 0);
    }
    list[place] = list[last];
    list[last] = 0;
}

/* The members of `a` that `b` lacks. Both are padded with zeros. */
INLINE int difference(const int32_t *a, int a_length, const int32_t *b, int b_length, int32_t *out)
{
    int length = 0;
    for (int k = 0; k < a_length; k += 8) {
        i32x8 members = *(const i32x8 *)(a + k), common = members == 0;
        for (int m = 0; m < b_length; m += 8) {
            UNROLL
            for (int lane = 0; lane < 8; lane++)
                common |= members == b[m + lane];
        }
        length += pack8(out + length, members, ~common);
    }
    return length;
}

INLINE void set_list(struct domain *d, int i, const int32_t *found, int length)
{
    while (UNLIKELY(length > d->list_size))
        domain_widen_lists(d);
    int32_t *list = list_of(d, i);
    for (int k = 0; k < d->list_size; k += 8)
        *(i32x8 *)(list + k) = *(const i32x8 *)(found + k) & (EIGHT_PLACES + k < length);
    d->list_length[i] = (uint8_t)length;
}

static void renew_list(struct domain *d, int i)
{
    int32_t found[LIST_BUFFER], lost[LIST_BUFFER], gained[LIST_BUFFER];
    int length = find_neighbours(d, i, found);
    /* The lists may no longer be symmetric. */
    if (UNLIKELY(d->trouble != TROUBLE_NONE))
        return;
    int lost_count = difference(list_of(d, i), d->list_length[i], found, length, lost);
    int gained_count = difference(found, length, list_of(d, i), d->list_length[i], gained);
    for (int k = 0; k < gained_count; k++)
        add_neighbour(d, gained[k], i);
    for (int k = 0; k < lost_count; k++)
        remove_neighbour(d, lost[k], i);
    set_list(d, i, found, length);
}

/* For a sphere that is in no cell. */
static void enter_shell(struct domain *d, int i)
{
    centre_shell(d, i);
    if (d->tuning.has_lists)
        renew_list(d, i);
    grid_enter(&d->grid, i, d->plan[i].centre);
}

static void change_shell(struct domain *d, int i)
{
    const uint32_t *centre = d->plan[i].centre;
    size_t old_cell = grid_cell_of(&d->grid, centre);
    grid_leave(&d->grid, i, centre);
    enter_shell(d, i);
    d->tally[TALLY_CELL_CROSSINGS] += grid_cell_of(&d->grid, centre) != old_cell;
    d->tally[TALLY_LIST_BUILDS] += d->tuning.has_lists;
    struct window_log *log = &d->log;
    if (d->logs && !d->sphere[i].copy) {
        if (log->move_count == log->move_room)
            GROW(log->moves, log->move_room, log->move_count + 1);
        log->moves[log->move_count++] = (struct move){{centre[0], centre[1], centre[2]}, i};
    }
}

#endif
