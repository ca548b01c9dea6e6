/* The priority queue. A ring of buckets holds spheres by the time at which they are due. Nothing is ever
 * removed: entries that have gone stale are skipped. Only the open bucket is sorted, and a small heap takes
 * the events that are found after it was opened, and whatever overflows the other buckets. */
#ifndef WORKER_SPHERES_CALENDAR_H
#define WORKER_SPHERES_CALENDAR_H

#include <stddef.h>

#include "worker/spheres/lanes.h"

enum { BUCKET_SIZE = 112, DELAYED_WRITES = 128 };

struct event {
    int64_t time;
    uint32_t tie;
    int32_t i, j; /* slots. j < 0 is the wall of axis ~j, and j = 0 means: look again */
    uint32_t version_i, version_j, unused;
};

struct calendar {
    int32_t (*bucket)[BUCKET_SIZE];
    uint8_t *length;
    int64_t ring_mask, open_end;
    int shift;     /* a bucket spans 2^shift ticks */
    float horizon; /* nothing may be filed further ahead */
    struct event open[BUCKET_SIZE + 1];
    int next, open_length;
    struct delayed_write {
        int32_t *entry, slot;
    } delayed[DELAYED_WRITES];
    int delayed_count;
    struct event *heap;
    size_t heap_length, heap_room;
};

/* Empties it, and sizes it for so many spheres, each of which is planned once in `interval`. */
void calendar_reset(struct calendar *calendar, int64_t now, int spheres, double interval);
/* Whether a reset would choose much the same size. */
bool calendar_suits(const struct calendar *calendar, int spheres, double interval);
void calendar_free(struct calendar *calendar);
void calendar_push(struct calendar *calendar, struct event event);
void calendar_pop(struct calendar *calendar);

/* By time, then by tie. `b` is not at NEVER. */
INLINE bool is_before(const struct event *a, const struct event *b)
{
    return a->time < b->time + (a->tie < b->tie);
}

INLINE void calendar_finish_writes(struct calendar *calendar)
{
    for (int k = 0, count = calendar->delayed_count; k < count; k++)
        *calendar->delayed[k].entry = calendar->delayed[k].slot;
    calendar->delayed_count = 0;
}

/* A store that misses the cache holds up all later ones, so it waits until its line has been fetched. */
INLINE void calendar_write(struct calendar *calendar, int32_t *entry, int32_t slot)
{
    if (UNLIKELY(calendar->delayed_count == DELAYED_WRITES))
        calendar_finish_writes(calendar);
    __builtin_prefetch(entry);
    calendar->delayed[calendar->delayed_count++] = (struct delayed_write){entry, slot};
}

/* Ranks each event by counting the short keys below its own, then mends what those got wrong. */
INLINE void calendar_sort(struct calendar *calendar, const struct event *events, int count)
{
    int32_t key[BUCKET_SIZE + 8], rank[BUCKET_SIZE + 8]; /* a key is 24 bits of time and 7 of place */
    struct event *open = calendar->open;
    for (int k = 0; k < count; k++)
        key[k] = (int32_t)((uint64_t)events[k].time << (64 - calendar->shift) >> 40 << 7) | k;
    for (int k = 0; k < 8; k++)
        key[count + k] = INT32_MAX;
    for (int k = 0; k < count; k += 8) {
        i32x8 own = *(i32x8 *)(key + k), below = {0};
        for (int m = 0; m < count; m += 4)
            below -= (own > key[m]) + (own > key[m + 1]) + (own > key[m + 2]) + (own > key[m + 3]);
        *(i32x8 *)(rank + k) = below;
    }
    for (int k = 0; k < count; k++)
        open[rank[k]] = events[k];
    for (int k = 1; k < count; k++)
        for (int m = k; UNLIKELY(m > 0 && is_before(&open[m], &open[m - 1])); m--) {
            struct event earlier = open[m];
            open[m] = open[m - 1];
            open[m - 1] = earlier;
        }
    open[count] = (struct event){.time = calendar->open_end}; /* marks the end */
    calendar->open_length = count;
    calendar->next = 0;
}

#endif
