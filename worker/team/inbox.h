/* Puts one member's fragments together into messages, and queues them by channel. */
#ifndef WORKER_TEAM_INBOX_H
#define WORKER_TEAM_INBOX_H

#include "worker/team/mail.h"

/* Small enough that even a slow link shows progress several times a second. */
enum { FRAGMENT_BYTES = 256 << 10 };

struct fragment_head {
    int32_t epoch, from, channel;
    uint32_t sequence; /* counts the fragments from one member to another */
    uint64_t message_size;
};

struct parcel {
    struct parcel *next;
    size_t size, capacity;
    alignas(64) uint8_t data[];
};

struct parcel_queue {
    struct parcel *first, *last;
};

/* An empty parcel, from among `spares` if one fits. */
struct parcel *parcel_new(struct parcel_queue *spares, size_t capacity);
void parcel_append(struct parcel *parcel, const void *data, size_t size);
void parcel_recycle(struct parcel_queue *spares, struct parcel *parcel); /* accepts NULL */
void queue_push(struct parcel_queue *queue, struct parcel *parcel);
struct parcel *queue_pop(struct parcel_queue *queue); /* NULL if empty */
void queue_clear(struct parcel_queue *queue);

struct inbox {
    uint32_t expected; /* the next sequence number */
    struct parcel *partial;
    struct parcel_queue ready[CHANNEL_COUNT];
};

/* Takes the fragment that is next in sequence. */
void inbox_add(struct inbox *inbox, struct parcel_queue *spares, const struct fragment_head *head,
               struct reader body);
void inbox_clear(struct inbox *inbox);

#endif
