/* One task's atoms in one snapshot, kept in memory and sent in checksummed chunks. */
#ifndef WORKER_TASK_PIECES_H
#define WORKER_TASK_PIECES_H

#include "common/columns.h"

struct piece {
    struct piece *next;
    int64_t snapshot; /* 0 in a spare one, whose memory is used again since fresh pages are slow */
    int task;
    bool whole;
    uint64_t checksum; /* the sum of its chunks' */
    struct columns atoms;
};

struct shelf {
    struct piece *first;
};

/* An empty piece. */
struct piece *shelf_add(struct shelf *shelf, int64_t snapshot, int task);
/* Room for about as many atoms as `model` has. Growing chunk by chunk would leave as much again behind in the
 * heap. */
void piece_reserve(struct piece *piece, const struct columns *model);
struct piece *shelf_find(const struct shelf *shelf, int64_t snapshot, int task);
void shelf_spare_before(struct shelf *shelf, int64_t snapshot);
/* Frees every piece of other snapshots than these two. */
void shelf_keep_only(struct shelf *shelf, int64_t one, int64_t other);

/* Replaces `out` by the chunk that begins at *row, and moves *row past it. Gives the chunk's checksum. A
 * piece without rows has one chunk. */
uint64_t chunk_encode(const struct piece *piece, size_t *row, struct bytes *out);
/* Appends the chunk's rows, and makes the piece whole with the last. Ends the process if it is damaged. */
void chunk_decode(struct piece *piece, struct reader chunk);
/* Makes a piece whole without sending it. */
void piece_seal(struct piece *piece);

#endif
