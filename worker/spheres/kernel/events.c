/* The event loop, compiled for each SIMD level. */
#include <string.h>

#include "worker/simd/targets.h"
#include "worker/spheres/kernel/predict.h"

/* So many terms below the bound fit the narrow sums. */
enum { RECENT_COLLISIONS = 1024 };
#define NARROW_TERM (0x1p50 * SUM_UNIT)

INLINE void file_for_later(struct domain *d, int i)
{
    struct calendar *calendar = &d->calendar;
    int64_t due = plan_of(d, i)->due, bucket = due >> calendar->shift & calendar->ring_mask;
    if (UNLIKELY(calendar->length[bucket] == BUCKET_SIZE))
        calendar_push(calendar, (struct event){.time = due, .i = i, .version_i = sphere_of(d, i)->version});
    else
        calendar_write(calendar, &calendar->bucket[bucket][calendar->length[bucket]++], i);
}

static void file_event(struct domain *d, struct event event)
{
    if (event.time < d->calendar.open_end)
        calendar_push(&d->calendar, event);
    else
        file_for_later(d, event.i);
}

INLINE void plan_and_file(struct domain *d, int i, bool alike)
{
    if (UNLIKELY(!d->tuning.has_lists)) {
        file_event(d, settle(d, i));
        return;
    }
    filter(d, i, alike);
    if (UNLIKELY(plan_of(d, i)->due < d->calendar.open_end))
        file_event(d, refine(d, i, alike));
    else
        file_for_later(d, i);
}

static void schedule_alike(struct domain *d, int i)
{
    plan_and_file(d, i, true);
}

static void schedule_any(struct domain *d, int i)
{
    plan_and_file(d, i, false);
}

/* For a sphere whose shadow is fresh. */
INLINE void schedule(struct domain *d, int i, bool alike)
{
    (alike ? schedule_alike : schedule_any)(d, i);
}

INLINE void upkeep(struct domain *d, int i, bool alike)
{
    refresh_shadow(d, i, alike);
    if (!d->tuning.has_lists || is_near_edge(d, i))
        change_shell(d, i);
}

INLINE void prefetch_sphere(const struct domain *d, int i, bool alike)
{
    __builtin_prefetch(sphere_of(d, i));
    __builtin_prefetch(plan_of(d, i));
    prefetch_list(d, i);
    if (!alike)
        __builtin_prefetch(&d->radius[i]);
}

INLINE void prefetch_neighbours(const struct domain *d, int i)
{
    const int32_t *list = list_of(d, i);
    UNROLL
    for (int k = 0; k < PREFETCHED_NEIGHBOURS; k++)
        __builtin_prefetch(&d->shadow[(uint32_t)list[k]]);
}

struct batch {
    int count;
    int32_t slot[BUCKET_SIZE + 1];
};

/* Without a branch. */
INLINE void batch_add_if(struct batch *batch, int slot, bool wanted)
{
    batch->slot[batch->count] = slot;
    batch->count += wanted;
}

INLINE void prefetch_bucket(const struct domain *d, int64_t number, const struct batch *paired,
                            const struct batch *single, bool alike)
{
    const struct calendar *calendar = &d->calendar;
    for (int k = 0; k < paired->count; k++)
        prefetch_sphere(d, plan_of(d, paired->slot[k])->partner, alike);
    for (int k = 0; k < single->count; k++)
        prefetch_neighbours(d, single->slot[k]);
    int64_t coming = (number + 1) & calendar->ring_mask;
    for (int k = 0, length = calendar->length[coming]; k < length; k++)
        prefetch_sphere(d, calendar->bucket[coming][k], alike);
    for (int k = 0; k < 64; k += 16)
        __builtin_prefetch(&calendar->bucket[(number + 2) & calendar->ring_mask][k]);
}

/* Each pass is a loop over independent spheres with few branches, so their cache misses and roots overlap. */
INLINE void open_next_bucket(struct domain *d, bool alike)
{
    struct calendar *calendar = &d->calendar;
    d->now = calendar->open_end;
    int64_t number = d->now >> calendar->shift, bucket = number & calendar->ring_mask;
    int64_t end = calendar->open_end += INT64_C(1) << calendar->shift;
    struct batch paired, single, later;
    struct event events[BUCKET_SIZE + 1];
    int count = paired.count = single.count = later.count = 0;
    calendar_finish_writes(calendar);

    for (int k = 0, length = calendar->length[bucket]; k < length; k++) {
        int i = calendar->bucket[bucket][k];
        bool is_live = plan_of(d, i)->due >> calendar->shift == number;
        bool is_planned = (plan_of(d, i)->partner != 0) | !d->tuning.has_lists;
        batch_add_if(&paired, i, is_live & is_planned);
        batch_add_if(&single, i, is_live & !is_planned);
    }
    calendar->length[bucket] = 0;
    if (d->prefetches)
        prefetch_bucket(d, number, &paired, &single, alike);
    for (int k = 0; k < single.count; k++)
        upkeep(d, single.slot[k], alike);
    for (int k = 0; k < single.count; k++) {
        int i = single.slot[k];
        filter(d, i, alike);
        batch_add_if(&paired, i, plan_of(d, i)->due < end);
        batch_add_if(&later, i, plan_of(d, i)->due >= end);
    }
    for (int k = 0; k < paired.count; k++) {
        struct event event = events[count] = refine(d, paired.slot[k], alike);
        count += event.time < end;
        batch_add_if(&later, event.i, event.time >= end);
    }
    for (int k = 0; k < later.count; k++)
        file_for_later(d, later.slot[k]);
    calendar_sort(calendar, events, count);
}

INLINE uint32_t log_before(struct domain *d, int i)
{
    struct window_log *log = &d->log;
    if (UNLIKELY(log->length == log->room))
        domain_extend_log(d);
    log->before[log->length] = *sphere_of(d, i);
    log->slot[log->length] = i;
    return (uint32_t)log->length++;
}

INLINE void log_after(struct domain *d, int i, uint32_t entry)
{
    const struct sphere *s = sphere_of(d, i);
    struct news *news = &d->log.news[s->copy];
    news->after[news->length] = *s;
    news->entry[news->length] = entry;
    news->length += s->shared;
}

INLINE i64x4 narrow_terms(f64x4 values)
{
    return (i64x4)(values * (1 / SUM_UNIT) + ROUNDER) - (i64x4)((f64x4){0} + ROUNDER);
}

/* No term of a stress is larger than all of its diagonal. */
INLINE void count_collision(struct domain *d, struct stress stress, bool is_ours)
{
    if (UNLIKELY(any4(stress.diagonal > NARROW_TERM))) {
        if (is_ours)
            add_stress(d->sums, stress);
    } else {
        *(i64x4 *)d->recent_diagonal += narrow_terms(stress.diagonal) & -(int64_t)is_ours;
        *(i64x4 *)d->recent_skew += narrow_terms(stress.skew) & -(int64_t)is_ours;
    }
    d->recent_collisions += is_ours;
    if (UNLIKELY(d->recent_collisions == RECENT_COLLISIONS))
        domain_gather_sums(d);
}

INLINE void check_heat(struct domain *d, const struct sphere *s)
{
    if (UNLIKELY(d->rules.mass[s->species] * dot(load3(s->v), load3(s->v)) > d->hottest))
        d->trouble = TROUBLE_RUNAWAY;
}

static void hit_wall(struct domain *d, int i, int axis)
{
    struct sphere *s = sphere_of(d, i);
    uint32_t entry = d->logs ? log_before(d, i) : 0;
    struct stress flight = flight_stress(&d->rules, s, d->now);
    double momentum = bounce(&d->rules, s, d->image[i], radius_of(d, i, d->tuning.alike), axis, d->now);
    if (!s->copy) {
        add_stress(d->sums, flight);
        d->sums[SUM_WALLS + axis] += sum_term(momentum);
    }
    if (d->logs)
        log_after(d, i, entry);
    check_heat(d, s);
}

INLINE void hit_sphere(struct domain *d, int i, int j, bool alike)
{
    struct sphere *a = sphere_of(d, i), *b = sphere_of(d, j);
    bool logs = d->logs, is_ours = true;
    uint32_t entry = 0;
    if (logs) {
        entry = log_before(d, i);
        log_before(d, j);
        /* The owner of the lower id counts it. */
        is_ours = !((a->id < b->id) & a->copy) & !((a->id > b->id) & b->copy);
    }
    count_collision(d, collide(&d->rules, a, b, d->image[i], d->image[j], pairing_of(d, i, j, alike), d->now),
                    is_ours);
    if (logs) {
        log_after(d, i, entry);
        log_after(d, j, entry + 1);
    }
    if (!alike) {
        check_heat(d, a);
        check_heat(d, b);
    }
}

INLINE void handle(struct domain *d, struct event event, bool alike)
{
    if (sphere_of(d, event.i)->version != event.version_i)
        return;
    REQUIRE(event.time >= d->now);
    d->now = event.time;
    if (UNLIKELY(event.j == 0)) {
        upkeep(d, event.i, alike);
        file_event(d, settle(d, event.i));
        return;
    }
    if (UNLIKELY(event.j < 0)) {
        hit_wall(d, event.i, ~event.j);
    } else if (!UNLIKELY(sphere_of(d, event.j)->version != event.version_j)) {
        hit_sphere(d, event.i, event.j, alike);
        refresh_shadow(d, event.i, alike);
        refresh_shadow(d, event.j, alike);
        schedule(d, event.i, alike);
        schedule(d, event.j, alike);
        return;
    }
    refresh_shadow(d, event.i, alike);
    schedule(d, event.i, alike);
}

INLINE bool run_events(struct domain *d, int64_t end, bool alike)
{
    struct calendar *calendar = &d->calendar;
    while (!UNLIKELY((d->trouble != TROUBLE_NONE) | (d->plans >= d->plans_due))) {
        struct event event = calendar->open[calendar->next];
        bool is_late = calendar->heap_length > 0 && is_before(calendar->heap, &event);
        if (UNLIKELY(is_late))
            event = calendar->heap[0];
        if (UNLIKELY(event.time >= end)) {
            d->now = end;
            return true;
        }
        if (UNLIKELY(is_late)) {
            calendar_pop(calendar);
        } else if (calendar->next == calendar->open_length) {
            open_next_bucket(d, alike);
            continue;
        } else {
            calendar->next++;
            if (d->prefetches) {
                const struct event *soon = &calendar->open[LESSER(calendar->next + 1, calendar->open_length)];
                prefetch_neighbours(d, soon->i);
                prefetch_neighbours(d, soon->j);
            }
        }
        handle(d, event, alike);
    }
    return false;
}

static bool run(struct domain *d, int64_t end)
{
    return d->tuning.alike ? run_events(d, end, true) : run_events(d, end, false);
}

static void index_all(struct domain *d)
{
    for (int i = 1; i < d->slots; i++) {
        centre_shell(d, i);
        enter_cell(d, i, cell_of(d, i));
    }
    for (int i = 1; d->tuning.has_lists && i < d->slots && d->trouble == TROUBLE_NONE; i++) {
        int32_t found[LIST_BUFFER];
        set_list(d, i, found, find_neighbours(d, i, found));
        if (d->trouble == TROUBLE_NONE)
            remove_neighbour(d, i, i);
    }
}

static void plan_one(struct domain *d, int i)
{
    schedule(d, i, d->tuning.alike);
}

static void plan_all(struct domain *d)
{
    for (int i = 1; i < d->slots; i++)
        if (!is_dummy(sphere_of(d, i)))
            refresh_shadow(d, i, d->tuning.alike);
    /* Those with nothing to do before the horizon would all fall into one bucket, so it is varied. */
    float horizon = d->calendar.horizon;
    for (int i = d->slots - 1; i > 0; i--) {
        d->calendar.horizon = horizon * (1 - 0.5F * (float)i / (float)d->slots);
        if (!is_dummy(sphere_of(d, i)))
            plan_one(d, i);
    }
    d->calendar.horizon = horizon;
}

static void place(struct domain *d, int i, bool is_new)
{
    refresh_shadow(d, i, d->tuning.alike);
    f32x4 offset = offset_in_shell(d, i);
    if (is_new)
        enter_shell(d, i);
    else if (!d->tuning.has_lists || rough_dot(offset, offset) > d->tuning.skin * d->tuning.skin)
        change_shell(d, i);
}

static void unlink_sphere(struct domain *d, int i)
{
    grid_leave(&d->grid, cell_of(d, i), i);
    for (int k = 0; d->trouble == TROUBLE_NONE && k < d->list_length[i]; k++)
        remove_neighbour(d, list_of(d, i)[k], i);
    memset(list_of(d, i), 0, d->list_size * sizeof(int32_t));
    d->list_length[i] = 0;
}

const struct sphere_kernel SIMD(sphere_kernel) = {index_all, plan_all, run, place, plan_one, unlink_sphere};
