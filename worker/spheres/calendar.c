#include "worker/spheres/calendar.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "worker/spheres/rules.h"
#include "worker/spheres/table.h"

/* A bucket gets between half this many entries and this many. */
#define BUCKET_ENTRIES 64.0
/* Events that follow from others of the same bucket go through the heap, so it holds few of the spheres. */
#define LARGEST_BUCKET_SHARE 0.03
/* The ring spans between this many intervals and twice as many. */
#define RING_INTERVALS 3.0
/* A shadow's age must fit 31 bits. */
#define LONGEST_HORIZON 32.0
/* Waits count from a shadow's clock, which lags by up to an eighth of this. With a nearer horizon every
 * sphere would be due at once, for ever. A faster pace, as in a jam, overflows into the heap. */
#define SHORTEST_INTERVAL 0x1p-21

static double ideal_width(int spheres, double interval)
{
    double share = fmin(BUCKET_ENTRIES / spheres, LARGEST_BUCKET_SHARE);
    return fmin(fmax(fmax(interval, SHORTEST_INTERVAL) * share, 2 * TICK), 1);
}

void calendar_reset(struct calendar *calendar, int64_t now, int spheres, double interval)
{
    calendar->shift = ilogb(ideal_width(spheres, interval) / TICK);
    double width = ldexp(TICK, calendar->shift);
    double span = fmin(RING_INTERVALS * fmax(interval, SHORTEST_INTERVAL), LONGEST_HORIZON);
    int64_t buckets = INT64_C(2) << ilogb(span / width + 4);
    calendar->ring_mask = buckets - 1;
    calendar->horizon = (float)fmin(0.99 * (double)(buckets - 2) * width, LONGEST_HORIZON);
    TABLE_GROW(calendar->bucket, buckets);
    TABLE_GROW(calendar->length, buckets);
    memset(calendar->length, 0, buckets);
    calendar->open_end = ((now >> calendar->shift) + 1) << calendar->shift;
    calendar->open[0] = (struct event){.time = calendar->open_end};
    calendar->next = calendar->open_length = calendar->delayed_count = 0;
    calendar->heap_length = 0;
}

bool calendar_suits(const struct calendar *calendar, int spheres, double interval)
{
    double ratio = ldexp(TICK, calendar->shift) / ideal_width(spheres, interval);
    return ratio > 0.4 && ratio < 1.15;
}

void calendar_free(struct calendar *calendar)
{
    table_free(calendar->bucket);
    table_free(calendar->length);
    free(calendar->heap);
    *calendar = (struct calendar){0};
}

void calendar_push(struct calendar *calendar, struct event event)
{
    size_t k = calendar->heap_length++;
    if (k == calendar->heap_room)
        GROW(calendar->heap, calendar->heap_room, k + 1);
    struct event *heap = calendar->heap;
    for (; k > 0 && is_before(&event, &heap[(k - 1) / 2]); k = (k - 1) / 2)
        heap[k] = heap[(k - 1) / 2];
    heap[k] = event;
}

void calendar_pop(struct calendar *calendar)
{
    size_t length = --calendar->heap_length, k = 0;
    struct event *heap = calendar->heap, last = heap[length];
    for (size_t child = 1; child < length; k = child, child = 2 * k + 1) {
        child += child + 1 < length && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &last))
            break;
        heap[k] = heap[child];
    }
    heap[k] = last;
}
