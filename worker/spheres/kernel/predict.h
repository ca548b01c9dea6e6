/* Two ways to plan a sphere whose shadow is fresh: the filter, which gives lower bounds from floats, and
 * `settle`, which tries the exact formula on every candidate. */
#ifndef WORKER_SPHERES_KERNEL_PREDICT_H
#define WORKER_SPHERES_KERNEL_PREDICT_H

#include "worker/spheres/kernel/shells.h"

INLINE struct pairing pairing_of(const struct domain *d, int i, int j, bool alike)
{
    return (struct pairing){radius_of(d, i, alike) + radius_of(d, j, alike), alike};
}

INLINE int64_t after_shadow(const struct domain *d, float wait)
{
    return GREATER(shadow_time(d) + (int64_t)(wait * (float)(1 / TICK)), d->now);
}

/* One half of eight shadows, transposed: position and clock, or velocity and radius. */
INLINE void gather(const struct shadow *shadow, const int32_t *slot, int half, f32x8 out[4])
{
    f32x8 row[4];
    UNROLL
    for (int k = 0; k < 4; k++)
        row[k] = join8(((const f32x4 *)&shadow[(uint32_t)slot[k]])[half],
                       ((const f32x4 *)&shadow[(uint32_t)slot[k + 4]])[half]);
    f32x8 low_01 = PERMUTE(row[0], row[1], 0, 8, 1, 9, 4, 12, 5, 13);
    f32x8 high_01 = PERMUTE(row[0], row[1], 2, 10, 3, 11, 6, 14, 7, 15);
    f32x8 low_23 = PERMUTE(row[2], row[3], 0, 8, 1, 9, 4, 12, 5, 13);
    f32x8 high_23 = PERMUTE(row[2], row[3], 2, 10, 3, 11, 6, 14, 7, 15);
    out[0] = PERMUTE(low_01, low_23, 0, 1, 8, 9, 4, 5, 12, 13);
    out[1] = PERMUTE(low_01, low_23, 2, 3, 10, 11, 6, 7, 14, 15);
    out[2] = PERMUTE(high_01, high_23, 0, 1, 8, 9, 4, 5, 12, 13);
    out[3] = PERMUTE(high_01, high_23, 2, 3, 10, 11, 6, 7, 14, 15);
}

enum { NO_HIT = 0x7f000000 /* the bits of a huge float */, PLACE_MASK = 255 };

/* When `own` may meet each of eight others, as the bits of floats. Spheres that are swollen by the margin
 * meet sooner than the real ones by more than any rounding here, so each time is a lower bound. */
INLINE i32x8 rough_waits(const struct domain *d, const struct shadow *own, const int32_t *others, bool alike)
{
    f32x8 x[4], v[4], r[3], w[3], margin = all8(d->tuning.margin);
    f32x4 own_v = *(const f32x4 *)own->v;
    gather(d->shadow, others, 0, x);
    gather(d->shadow, others, 1, v);
    f32x8 age = CONVERT((i32x8)(own->clock - (u32x8)x[3]), f32x8) * (float)(TICK * (1 << SHADOW_SHIFT));
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        f32x8 apart = CONVERT((i32x8)((u32x8)x[axis] - own->x[axis]), f32x8);
        r[axis] = mad8(apart, all8(d->tuning.from_fixed[axis]), v[axis] * age);
        w[axis] = v[axis] - own->v[axis];
    }
    f32x8 rw = mad8(r[0], w[0], mad8(r[1], w[1], r[2] * w[2]));
    f32x8 ww = mad8(w[0], w[0], mad8(w[1], w[1], w[2] * w[2]));
    f32x8 grazing = mad8(ww, margin, margin * (1 + rough_dot(own_v, own_v)));
    f32x8 contact = v[3] + (own->radius + margin);
    if (!alike) {
        f32x8 reach = v[3] + own->radius, swell = reach * (float)d->rules.growth;
        contact = mad8(reach, all8((float)size_at(&d->rules, shadow_time(d))), margin);
        rw = mad8(contact, -swell, rw);
        ww = mad8(swell, -swell, ww);
    }
    f32x8 gap = mad8(r[0], r[0], mad8(r[1], r[1], mad8(r[2], r[2], -contact * contact)));
    f32x8 discriminant = mad8(rw, rw, -ww * gap);
    i32x8 hit = ((discriminant >= 0) | (gap <= 0)) & (rw < grazing);
    f32x8 wait = gap / (sqrt8((f32x8)((i32x8)discriminant & INT32_MAX)) - rw);
    return max8((i32x8)wait & (gap > 0), ~hit & NO_HIT);
}

/* Finds one candidate, a lower bound on its time, and a lower bound for all the others. */
INLINE void filter(struct domain *d, int i, bool alike)
{
    const int32_t *list = list_of(d, i);
    i32x8 first = (i32x8){0} + NO_HIT, second = first;
    for (int k = 0, length = d->list_length[i]; k < length; k += 8) {
        i32x8 key = (rough_waits(d, &d->shadow[i], list + k, alike) & ~PLACE_MASK) | (EIGHT_PLACES + k);
        second = min8(second, max8(first, key));
        first = min8(first, key);
    }
    i32x8 best = least8(first), winner = first == best;
    i32x8 rest = least8((second & winner) | (first & ~winner));
    float shell = shell_wait(d, i);
    float soonest = ((f32x8)(best & ~PLACE_MASK))[0], others = ((f32x8)(rest & ~PLACE_MASK))[0];
    struct sphere_plan *plan = plan_of(d, i);
    plan->partner = list[best[0] & PLACE_MASK] & -(soonest < shell);
    plan->due = after_shadow(d, LESSER(soonest, shell));
    plan->limit = after_shadow(d, LESSER(others, shell));
    if (UNLIKELY(d->rules.has_walls)) {
        for (int axis = 0; axis < 3; axis++)
            if (d->rules.walled[axis])
                plan->limit =
                    LESSER(plan->limit, wall_time(&d->rules, sphere_of(d, i), radius_of(d, i, alike), axis));
        plan->due = LESSER(plan->due, plan->limit);
    }
    d->plans++;
}

/* Replaces the bound on the planned partner by the exact time. The partner may have collided since. */
INLINE struct event refine(struct domain *d, int i, bool alike)
{
    struct sphere_plan *plan = plan_of(d, i);
    const struct sphere *a = sphere_of(d, i), *b = sphere_of(d, plan->partner);
    int64_t t = pair_time(&d->rules, a, b, pairing_of(d, i, plan->partner, alike), d->now);
    int32_t keep = -(t < plan->limit);
    plan->due = LESSER(t, plan->limit);
    plan->partner &= keep;
    return (struct event){plan->due, (a->id ^ b->id) & keep, i, plan->partner, a->version, b->version, 0};
}

/* Until the sphere is a margin outside its cell, so that rounding cannot put it back there. */
static double cell_wait(const struct domain *d, int i)
{
    const struct grid *grid = &d->grid;
    struct grid_place place = grid_locate(grid, centre_of(d, i));
    f64x4 x = grid_coordinates(grid, fixed_position(&d->tuning, sphere_of(d, i), d->now), place.shifted);
    double wait = d->calendar.horizon;
    for (int axis = 0; axis < 3; axis++) {
        double per_length = grid->per_fixed[axis] * d->tuning.to_fixed[axis];
        double speed = sphere_of(d, i)->v[axis] * per_length, offset = x[axis] - (place.at[axis] + 0.5);
        int cells = grid->cells[axis], period = grid->period[axis];
        bool is_endless = cells == 1 || (period == 0 && place.at[axis] == (speed > 0 ? cells - 1 : 0));
        if (speed == 0 || is_endless)
            continue;
        if (2 * fabs(offset) > period)
            offset -= copysign(period, offset);
        wait = LESSER((copysign(0.5 + d->tuning.margin * per_length, speed) - offset) / speed, wait);
    }
    return GREATER(wait, 0.0);
}

struct earliest {
    struct event event;
    int64_t runner_up;
};

INLINE void consider(struct earliest *best, int64_t time, uint32_t tie, int j)
{
    if (time > best->runner_up)
        return;
    struct event event = {.time = time, .tie = tie, .j = j};
    bool wins = is_before(&event, &best->event);
    best->runner_up = wins ? best->event.time : time;
    if (wins)
        best->event = event;
}

INLINE void consider_pairs(const struct domain *d, int i, const int32_t *others, int count,
                           struct earliest *best)
{
    const struct sphere *a = sphere_of(d, i);
    for (int k = 0; k < count; k++) {
        int j = others[k];
        const struct sphere *b = sphere_of(d, j);
        if (j != i)
            consider(best, pair_time(&d->rules, a, b, pairing_of(d, i, j, d->tuning.alike), d->now),
                     a->id ^ b->id, j);
    }
}

/* The sphere's next event, exactly: for near ties, for walls, and for a search without lists. */
static struct event settle(struct domain *d, int i)
{
    int64_t look_again = after_shadow(d, shell_wait(d, i));
    if (!d->tuning.has_lists)
        look_again = LESSER(look_again, d->now + (int64_t)(cell_wait(d, i) / TICK));
    look_again = GREATER(look_again, d->now + 1);
    struct earliest best = {{.time = look_again}, look_again};
    for (int axis = 0; axis < 3; axis++)
        if (d->rules.walled[axis])
            consider(&best, wall_time(&d->rules, sphere_of(d, i), radius_of(d, i, d->tuning.alike), axis),
                     WALL_TIE + axis, ~axis);
    if (d->tuning.has_lists) {
        consider_pairs(d, i, list_of(d, i), d->list_length[i], &best);
    } else {
        int32_t cells[STENCIL_ROOM];
        for (int k = 0, count = search_cells(d, i, cells); k < count; k++) {
            uint32_t block = (uint32_t)cells[k];
            for (int left = (int)d->grid.length[block]; left > 0; left -= 8, block = d->grid.next[block])
                consider_pairs(d, i, d->grid.block[block].slot, LESSER(left, 8), &best);
        }
    }
    struct event event = best.event;
    struct sphere_plan *plan = plan_of(d, i);
    plan->partner = GREATER(event.j, 0);
    plan->due = event.time;
    plan->limit = event.j > 0 ? best.runner_up : event.time;
    event.i = i;
    event.version_i = sphere_of(d, i)->version;
    event.version_j = sphere_of(d, plan->partner)->version;
    d->plans++;
    return event;
}

#endif
