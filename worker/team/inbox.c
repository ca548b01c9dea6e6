#include "worker/team/inbox.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

enum { LARGEST_SPARE = 2 << 20, MOST_SPARES = 16 };

void queue_push(struct parcel_queue *queue, struct parcel *parcel)
{
    parcel->next = NULL;
    *(queue->first != NULL ? &queue->last->next : &queue->first) = parcel;
    queue->last = parcel;
}

struct parcel *queue_pop(struct parcel_queue *queue)
{
    struct parcel *parcel = queue->first;
    if (parcel != NULL)
        queue->first = parcel->next;
    return parcel;
}

void queue_clear(struct parcel_queue *queue)
{
    while (queue->first != NULL)
        free(queue_pop(queue));
}

/* Spares are a stack, so that the one still in cache is used first. */
struct parcel *parcel_new(struct parcel_queue *spares, size_t capacity)
{
    for (struct parcel **link = &spares->first; *link != NULL; link = &(*link)->next) {
        struct parcel *spare = *link;
        if (spare->capacity >= capacity && spare->capacity <= 2 * capacity + 1024) {
            *link = spare->next;
            spare->size = 0;
            return spare;
        }
    }
    capacity += capacity / 8 + 64;
    struct parcel *parcel = allocate_aligned(1, sizeof *parcel + capacity);
    *parcel = (struct parcel){.capacity = capacity};
    return parcel;
}

void parcel_append(struct parcel *parcel, const void *data, size_t size)
{
    REQUIRE(parcel->size + size <= parcel->capacity);
    if (size > 0)
        memcpy(parcel->data + parcel->size, data, size);
    parcel->size += size;
}

void parcel_recycle(struct parcel_queue *spares, struct parcel *parcel)
{
    if (parcel == NULL || parcel->capacity > LARGEST_SPARE) {
        free(parcel);
        return;
    }
    parcel->next = spares->first;
    spares->first = parcel;
    for (int kept = 1; kept < MOST_SPARES && parcel->next != NULL; kept++)
        parcel = parcel->next;
    free(parcel->next);
    parcel->next = NULL;
}

void inbox_add(struct inbox *inbox, struct parcel_queue *spares, const struct fragment_head *head,
               struct reader body)
{
    REQUIRE(head->sequence == inbox->expected && head->channel >= 0 && head->channel < CHANNEL_COUNT);
    inbox->expected++;
    if (inbox->partial == NULL)
        inbox->partial = parcel_new(spares, head->message_size);
    parcel_append(inbox->partial, body.at, body.left);
    if (inbox->partial->size == head->message_size) {
        queue_push(&inbox->ready[head->channel], inbox->partial);
        inbox->partial = NULL;
    }
}

void inbox_clear(struct inbox *inbox)
{
    free(inbox->partial);
    for (int channel = 0; channel < CHANNEL_COUNT; channel++)
        queue_clear(&inbox->ready[channel]);
    *inbox = (struct inbox){0};
}
