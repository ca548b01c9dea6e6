/* A queue of records in shared memory, for one writer and one reader. Either may be killed at any moment and
 * replaced: a record is there whole or not at all. All zeros is an empty ring. */
#ifndef WORKER_TEAM_RING_H
#define WORKER_TEAM_RING_H

#include <stdatomic.h>

#include "common/bytes.h"

enum { RING_BYTES = 4 << 20 };

struct ring {
    alignas(128) _Atomic uint64_t written;
    uint64_t recent_largest;
    alignas(128) _Atomic uint64_t read;
    alignas(128) uint8_t data[RING_BYTES];
};

/* Appends a record made of two parts. False if there is no room now. */
bool ring_write(struct ring *ring, const void *head, size_t head_size, const void *body, size_t body_size);
/* The oldest record, if any. It stays until ring_drop. */
bool ring_peek(struct ring *ring, struct reader *record);
void ring_drop(struct ring *ring);

#endif
