#include "worker/task/pieces.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "common/memory.h"

/* Stays in the second-level cache between being encoded, hashed and sent. */
enum { CHUNK_ROWS = 2048 };

struct piece *shelf_add(struct shelf *shelf, int64_t snapshot, int task)
{
    struct piece *piece = shelf_find(shelf, 0, task);
    if (piece == NULL) {
        piece = allocate(1, sizeof *piece);
        *piece = (struct piece){.next = shelf->first, .task = task};
        shelf->first = piece;
    }
    piece->snapshot = snapshot;
    piece->whole = false;
    piece->checksum = 0;
    piece->atoms.rows = 0;
    return piece;
}

void piece_reserve(struct piece *piece, const struct columns *model)
{
    if (piece->atoms.capacity > 0)
        return;
    columns_conform(&piece->atoms, model);
    columns_set_capacity(&piece->atoms, model->rows + model->rows / 8);
}

struct piece *shelf_find(const struct shelf *shelf, int64_t snapshot, int task)
{
    struct piece *piece = shelf->first;
    while (piece != NULL && (piece->snapshot != snapshot || piece->task != task))
        piece = piece->next;
    return piece;
}

void shelf_spare_before(struct shelf *shelf, int64_t snapshot)
{
    for (struct piece *piece = shelf->first; piece != NULL; piece = piece->next)
        if (piece->snapshot < snapshot)
            piece->snapshot = 0;
}

void shelf_keep_only(struct shelf *shelf, int64_t one, int64_t other)
{
    for (struct piece **link = &shelf->first; *link != NULL;) {
        struct piece *piece = *link;
        if (piece->snapshot != 0 && (piece->snapshot == one || piece->snapshot == other)) {
            link = &piece->next;
        } else {
            *link = piece->next;
            columns_free(&piece->atoms);
            free(piece);
        }
    }
}

uint64_t chunk_encode(const struct piece *piece, size_t *row, struct bytes *out)
{
    size_t left = piece->atoms.rows - *row, count = left < CHUNK_ROWS ? left : CHUNK_ROWS;
    out->size = 0;
    put_i32(out, count == left);
    columns_encode(&piece->atoms, *row, count, out);
    uint64_t checksum = XXH3_64bits(out->data, out->size);
    put_i64(out, (int64_t)checksum);
    *row += count;
    return checksum;
}

void chunk_decode(struct piece *piece, struct reader chunk)
{
    uint64_t checksum = 0;
    REQUIRE(chunk.left > sizeof checksum);
    chunk.left -= sizeof checksum;
    memcpy(&checksum, chunk.at + chunk.left, sizeof checksum);
    if (checksum != XXH3_64bits(chunk.at, chunk.left))
        fatal("the atoms of task %d were damaged on their way here", piece->task);
    piece->whole = get_i32(&chunk);
    piece->checksum += checksum;
    REQUIRE(columns_decode(&piece->atoms, &chunk));
}

void piece_seal(struct piece *piece)
{
    struct bytes chunk = {0};
    size_t row = 0;
    do
        piece->checksum += chunk_encode(piece, &row, &chunk);
    while (row < piece->atoms.rows);
    piece->whole = true;
    bytes_free(&chunk);
}
