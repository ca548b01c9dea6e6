#include <string.h>

#include "common/packing.h"
#include "worker/task/worker.h"

static int64_t next_part(int64_t offset, int64_t end)
{
    return end - offset < FETCH_BYTES ? end - offset : FETCH_BYTES;
}

static bool fetch_job(struct worker *worker)
{
    int64_t size = worker->assignment.job_size;
    worker->fetched.size = 0;
    for (int64_t offset = 0; offset < size; offset += FETCH_BYTES)
        if (!link_fetch(worker, FETCH_JOB, offset, next_part(offset, size)))
            return false;
    struct reader in = reader_of(worker->fetched.data, worker->fetched.size);
    return job_decode(&worker->job, &in, &worker->err);
}

static void unpack_whole_blocks(struct bytes *fetched, struct columns *atoms)
{
    struct reader in = reader_of(fetched->data, fetched->size);
    while (packed_size(in) > 0 && packed_size(in) <= in.left)
        if (!unpack_atoms(atoms, &in))
            fatal("the checkpoint was damaged on its way here");
    memmove(fetched->data, in.at, in.left);
    fetched->size = in.left;
}

static bool read_from_disk(struct worker *worker, struct columns *atoms)
{
    const struct assignment *assignment = &worker->assignment;
    worker->fetched.size = 0;
    for (int64_t offset = assignment->file_begin; offset < assignment->file_end; offset += FETCH_BYTES) {
        if (!link_fetch(worker, FETCH_CHECKPOINT, offset, next_part(offset, assignment->file_end)))
            return false;
        unpack_whole_blocks(&worker->fetched, atoms);
    }
    if (worker->fetched.size > 0)
        fatal("the checkpoint was damaged on its way here");
    return true;
}

static int taker_of(const struct assignment *assignment, int piece)
{
    int tasks = assignment->layout.tasks;
    return assignment->giver[piece] < tasks ? assignment->giver[piece] : piece % tasks;
}

static void give_piece(struct worker *worker, const struct piece *piece, int taker, struct piece *taken)
{
    struct bytes chunk = {0};
    uint64_t checksum = 0;
    for (size_t row = 0, more = true; more;) {
        checksum += chunk_encode(piece, &row, &chunk);
        more = row < piece->atoms.rows;
        /* Before the last chunk, without which nobody uses the others. */
        if (!more && checksum != piece->checksum)
            fatal("the replica of task %d was damaged in this host's memory", piece->task);
        if (taker == worker->assignment.self)
            chunk_decode(taken, reader_of(chunk.data, chunk.size));
        else
            mail_send(worker->mail, taker, CHANNEL_PIECES, chunk.data, chunk.size);
    }
    bytes_free(&chunk);
}

static bool read_from_snapshot(struct worker *worker, struct columns *atoms)
{
    const struct assignment *assignment = &worker->assignment;
    struct piece taken = {.atoms = *atoms};
    bool ok = true;
    for (int task = 0; task < assignment->piece_count; task++) {
        if (assignment->giver[task] != assignment->self)
            continue;
        const struct piece *piece = shelf_find(&worker->shelf, assignment->snapshot, task);
        REQUIRE(piece != NULL && piece->whole);
        give_piece(worker, piece, taker_of(assignment, task), &taken);
    }
    for (taken.task = 0; ok && taken.task < assignment->piece_count; taken.task++) {
        int giver = assignment->giver[taken.task];
        taken.whole = giver == assignment->self || taker_of(assignment, taken.task) != assignment->self;
        for (struct reader chunk;
             !taken.whole && (ok = mail_receive(worker->mail, giver, CHANNEL_PIECES, &chunk));)
            chunk_decode(&taken, chunk);
    }
    *atoms = taken.atoms;
    return ok;
}

static bool read_atoms(struct worker *worker, struct columns *atoms)
{
    /* Room for a fair share, since columns that grow bit by bit are copied and get no huge pages. */
    size_t share = (size_t)(worker->job.atom_count / worker->assignment.layout.tasks);
    columns_set_capacity(atoms, share + share / 8);
    return worker->assignment.snapshot == FROM_DISK ? read_from_disk(worker, atoms)
                                                    : read_from_snapshot(worker, atoms);
}

bool restore_atoms(struct worker *worker, struct columns *atoms)
{
    const struct assignment *assignment = &worker->assignment;
    shelf_keep_only(&worker->shelf, assignment->snapshot, assignment->spared);
    columns_copy(atoms, &assignment->shape);
    bool ok = (worker->job.stages != NULL || fetch_job(worker)) && read_atoms(worker, atoms);
    bytes_free(&worker->fetched);
    return ok && (worker->team == NULL ||
                  team_deal_by_position(worker->team, atoms, &assignment->layout, &worker->state->box));
}
