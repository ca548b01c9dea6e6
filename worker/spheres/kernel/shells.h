/* Each sphere stays in a shell, and lists the spheres whose shells are within reach of it. Near the edge of
 * its shell it takes a new one and mends the lists on both sides, so no list is ever rebuilt for all. */
#ifndef WORKER_SPHERES_KERNEL_SHELLS_H
#define WORKER_SPHERES_KERNEL_SHELLS_H

#include "common/memory.h"
#include "worker/spheres/domain.h"

enum { LIST_BUFFER = LONGEST_LIST + 16, PREFETCHED_NEIGHBOURS = 24 };

/* A sphere takes a new shell when it has less than this part of the radius left to go. */
#define SHELL_RESERVE 0.1F

INLINE int32_t *list_of(const struct domain *d, int i)
{
    return record_of(d, (uint32_t)i)->list;
}

INLINE void prefetch_list(const struct domain *d, int i)
{
    __builtin_prefetch(&d->list_length[i]);
    __builtin_prefetch(list_of(d, i));
    __builtin_prefetch(list_of(d, i) + PREFETCHED_NEIGHBOURS - 1);
}

INLINE int64_t shadow_time(const struct domain *d)
{
    return d->now >> SHADOW_SHIFT << SHADOW_SHIFT;
}

INLINE void refresh_shadow(struct domain *d, int i, bool alike)
{
    const struct sphere *s = sphere_of(d, i);
    u32x4 x = fixed_position(&d->tuning, s, shadow_time(d));
    f32x4 v = CONVERT(load3(s->v), f32x4);
    x[3] = (uint32_t)(d->now >> SHADOW_SHIFT);
    v[3] = (float)radius_of(d, i, alike);
    *(u32x4 *)d->shadow[i].x = x;
    *(f32x4 *)d->shadow[i].v = v;
}

INLINE u32x4 centre_of(const struct domain *d, int i)
{
    return *(const u32x4 *)plan_of(d, i)->centre;
}

INLINE f32x4 offset_in_shell(const struct domain *d, int i)
{
    u32x4 offset = *(const u32x4 *)d->shadow[i].x - centre_of(d, i);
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
    f64x4 v = load3(sphere_of(d, i)->v);
    f64x4 ahead = v * (d->tuning.lead * d->tuning.skin / sqrt(dot(v, v) + 1e-300));
    u32x4 centre = fixed_position(&d->tuning, sphere_of(d, i), d->now) + to_fixed(&d->tuning, ahead);
    *(u32x4 *)plan_of(d, i)->centre = PERMUTE(centre, centre_of(d, i), 0, 1, 2, 7);
}

INLINE uint32_t cell_of(const struct domain *d, int i)
{
    struct grid_place place = grid_locate(&d->grid, centre_of(d, i));
    return grid_cell(&d->grid, &place);
}

INLINE int search_cells(struct domain *d, int i, int32_t cells[STENCIL_ROOM])
{
    struct grid_place place = grid_locate(&d->grid, centre_of(d, i));
    int count = grid_cells_around(&d->grid, &place, cells);
    d->tally[TALLY_CELL_SEARCHES]++;
    d->tally[TALLY_CELLS_SEARCHED] += count;
    return count;
}

/* The radius at the largest size, and the shell's. Two spheres are neighbours if these reach each other. */
INLINE float shell_reach(const struct domain *d, int i, bool alike)
{
    return (float)(radius_of(d, i, alike) * d->tuning.largest_size) + d->tuning.skin + 2 * d->tuning.margin;
}

INLINE void enter_cell(struct domain *d, int i, uint32_t cell)
{
    grid_enter(&d->grid, cell, i, centre_of(d, i), shell_reach(d, i, d->tuning.alike));
}

INLINE int sift_cells(struct domain *d, int i, int32_t found[LIST_BUFFER], bool alike)
{
    const struct block *blocks = d->grid.block;
    const uint32_t *next = d->grid.next;
    int32_t queue[STENCIL_ROOM]; /* a ring, in which each block makes way for the next of its chain */
    size_t end = (size_t)search_cells(d, i, queue), length = 0;
    for (size_t k = 0; d->prefetches && k < end; k++) {
        __builtin_prefetch(blocks[queue[k]].x);
        __builtin_prefetch(blocks[queue[k]].slot);
        __builtin_prefetch(&next[queue[k]]);
    }
    u32x4 centre = centre_of(d, i);
    f32x4 unit = *(const f32x4 *)d->tuning.from_fixed;
    float reach = shell_reach(d, i, alike);
    for (size_t k = 0; k < end; k++) {
        uint32_t number = (uint32_t)queue[k % STENCIL_ROOM], more = next[number];
        queue[end % STENCIL_ROOM] = (int32_t)more;
        end += more != 0;
        const struct block *block = &blocks[number];
        f32x8 r[3];
        UNROLL
        for (int axis = 0; axis < 3; axis++)
            r[axis] = CONVERT((i32x8)(centre[axis] - *(const u32x8 *)block->x[axis]), f32x8) * unit[axis];
        i32x8 slot = *(const i32x8 *)block->slot;
        f32x8 range = (alike ? all8(reach) : *(const f32x8 *)d->grid.radius[number]) + reach;
        i32x8 is_near = mad8(r[0], r[0], mad8(r[1], r[1], r[2] * r[2])) < range * range;
        length += (unsigned)pack8(found + length, slot, is_near & (slot > 0));
        if (UNLIKELY(length > LONGEST_LIST)) {
            d->trouble = TROUBLE_CROWDED;
            length = 0;
            break;
        }
    }
    *(i32x8 *)(found + length) = (i32x8){0};
    return (int)length;
}

/* The sphere itself is among them if it is in a cell. `found` is padded with zeros. */
static int find_neighbours(struct domain *d, int i, int32_t found[LIST_BUFFER])
{
    return d->tuning.alike ? sift_cells(d, i, found, true) : sift_cells(d, i, found, false);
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

/* The last neighbour takes the place of j. */
INLINE void remove_neighbour(struct domain *d, int i, int j)
{
    int32_t *list = list_of(d, i);
    int end = --d->list_length[i], last = list[end];
    /* A few vectors too many cost less than a loop whose end is mispredicted. */
    int size = GREATER(end, LESSER(d->list_size, 32));
    for (int k = 0; k < size; k += 8) {
        i32x8 members = *(i32x8 *)(list + k);
        *(i32x8 *)(list + k) = members ^ ((members == j) & (j ^ last));
    }
    list[end] = 0;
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
    if (d->prefetches) {
        for (int k = 0; k < lost_count; k++)
            prefetch_list(d, lost[k]);
        for (int k = 0; k < gained_count; k++) {
            prefetch_list(d, gained[k]);
            __builtin_prefetch(&d->shadow[gained[k]]);
        }
    }
    for (int k = 0; k < gained_count; k++)
        add_neighbour(d, gained[k], i);
    for (int k = 0; k < lost_count; k++)
        remove_neighbour(d, lost[k], i);
    set_list(d, i, found, length);
}

/* For a sphere that is in no cell. Returns the one that it enters. */
static uint32_t enter_shell(struct domain *d, int i)
{
    centre_shell(d, i);
    uint32_t cell = cell_of(d, i);
    if (d->tuning.has_lists)
        renew_list(d, i);
    enter_cell(d, i, cell);
    return cell;
}

static void change_shell(struct domain *d, int i)
{
    uint32_t old_cell = cell_of(d, i);
    grid_leave(&d->grid, old_cell, i);
    d->tally[TALLY_CELL_CROSSINGS] += enter_shell(d, i) != old_cell;
    d->tally[TALLY_LIST_BUILDS] += d->tuning.has_lists;
    struct window_log *log = &d->log;
    if (d->logs && !sphere_of(d, i)->copy) {
        u32x4 centre = centre_of(d, i);
        if (log->move_count == log->move_room)
            GROW(log->moves, log->move_room, log->move_count + 1);
        log->moves[log->move_count++] = (struct move){{centre[0], centre[1], centre[2]}, i};
    }
}

#endif
