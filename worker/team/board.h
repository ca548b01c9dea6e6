/* The memory that a host's sentinel shares with its workers. Each worker has a slot, which shows the sentinel
 * how it is doing even while it is stuck in a call, and a ring to each other slot. The memory has no name in
 * any file system, so it goes with its last user however that ends. */
#ifndef WORKER_TEAM_BOARD_H
#define WORKER_TEAM_BOARD_H

#include "common/error.h"
#include "common/protocol.h"
#include "worker/team/ring.h"

enum { BOARD_SLOTS = MAX_MEMBERS };

struct slot {
    alignas(128) atomic_bool asleep; /* so whoever writes to it rings its bell */
    atomic_bool wants_room;          /* so whoever reads from it does */
    alignas(128) _Atomic int32_t pid;
    _Atomic int32_t epoch, waits_for; /* a member, WAITS_FOR_NOBODY or WAITS_FOR_MASTER */
    atomic_bool sending;              /* to that member */
    _Atomic int64_t step, progress;
    _Atomic uint32_t sent[MAX_MEMBERS], received[MAX_MEMBERS]; /* fragments of this epoch */
    char last_words[sizeof(struct error)];
};

struct board;

struct board *board_create(struct error *err);
/* What another process of the same user needs to attach. The caller frees it. */
char *board_address(const struct board *board);
struct board *board_attach(const char *address, struct error *err);
/* Workers and sentinels keep their board for life. The tests make many in one process. */
void board_free(struct board *board);

struct slot *board_slot(const struct board *board, int slot);
/* Maps the ring from one slot to another. */
struct ring *board_ring(const struct board *board, int from, int to);
void board_release_ring(struct ring *ring);

/* A descriptor that becomes readable when the slot's bell rings. A socket, so that it can be polled together
 * with PVM's. */
int board_open_bell(const struct board *board, int slot);
void board_ring_bell(const struct board *board, int own_bell, int slot);
void board_silence_bell(int bell);

#endif
