#include "worker/team/ring.h"

#include <string.h>

enum { ALIGNMENT = 64, LEAST_LAP = 64 << 10 };

/* In place of a record's size: the next one is at the start. */
static const uint64_t WRAP = UINT64_MAX;

static uint64_t footprint(uint64_t size)
{
    return (sizeof size + size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static uint64_t size_at(const struct ring *ring, uint64_t position)
{
    uint64_t size;
    memcpy(&size, ring->data + position % RING_BYTES, sizeof size);
    return size;
}

bool ring_write(struct ring *ring, const void *head, size_t head_size, const void *body, size_t body_size)
{
    uint64_t written = atomic_load_explicit(&ring->written, memory_order_relaxed);
    uint64_t used = written - atomic_load(&ring->read), offset = written % RING_BYTES;
    uint64_t size = head_size + body_size, need = footprint(size);
    if (need > ring->recent_largest)
        ring->recent_largest = need;
    /* Turning back early keeps the ring in cache, and most of its pages untouched. */
    bool wrap = offset + need > RING_BYTES || (used == 0 && offset >= LEAST_LAP + 3 * ring->recent_largest);
    uint64_t skipped = wrap ? RING_BYTES - offset : 0;
    if (used + skipped + need > RING_BYTES)
        return false;
    if (wrap) {
        memcpy(ring->data + offset, &WRAP, sizeof WRAP);
        ring->recent_largest -= ring->recent_largest / 16;
        offset = 0;
    }
    memcpy(ring->data + offset, &size, sizeof size);
    memcpy(ring->data + offset + sizeof size, head, head_size);
    if (body_size > 0)
        memcpy(ring->data + offset + sizeof size + head_size, body, body_size);
    atomic_store(&ring->written, written + skipped + need);
    return true;
}

static uint64_t oldest_position(const struct ring *ring)
{
    uint64_t read = atomic_load_explicit(&ring->read, memory_order_relaxed);
    return size_at(ring, read) == WRAP ? read + RING_BYTES - read % RING_BYTES : read;
}

bool ring_peek(struct ring *ring, struct reader *record)
{
    if (atomic_load(&ring->written) == atomic_load_explicit(&ring->read, memory_order_relaxed))
        return false;
    uint64_t position = oldest_position(ring);
    *record = reader_of(ring->data + position % RING_BYTES + sizeof position, size_at(ring, position));
    return true;
}

void ring_drop(struct ring *ring)
{
    uint64_t position = oldest_position(ring);
    atomic_store(&ring->read, position + footprint(size_at(ring, position)));
}
