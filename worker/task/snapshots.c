/* The step loop stands still only while the atoms are copied. The copy then travels, a part after each step,
 * to its holder and to the master. */
#include "common/clock.h"
#include "common/packing.h"
#include "worker/task/worker.h"

/* A large piece is spread over this many steps. */
enum { PARTS = 16 };

static size_t part_end(const struct columns *atoms, size_t row, bool all)
{
    return all ? atoms->rows : row + atoms->rows / PARTS;
}

static void send_copy(struct worker *worker, bool all)
{
    struct snapshots *snapshots = &worker->snapshots;
    struct piece *piece = snapshots->copying;
    int holder = worker->assignment.holder[piece->task];
    size_t end = part_end(&piece->atoms, snapshots->copied_rows, all);
    struct bytes chunk = {0};
    do {
        piece->checksum += chunk_encode(piece, &snapshots->copied_rows, &chunk);
        if (holder != NO_HOLDER)
            mail_send(worker->mail, holder, CHANNEL_PIECES, chunk.data, chunk.size);
        piece->whole = snapshots->copied_rows == piece->atoms.rows;
    } while (!piece->whole && snapshots->copied_rows < end);
    if (piece->whole)
        snapshots->copying = NULL;
    bytes_free(&chunk);
}

static bool take_copies(struct worker *worker, bool all)
{
    for (struct piece *piece = worker->shelf.first; piece != NULL; piece = piece->next) {
        if (piece->snapshot != worker->snapshots.replicating || piece->task == worker->assignment.self)
            continue;
        while (!piece->whole && (all || mail_has(worker->mail, piece->task, CHANNEL_PIECES))) {
            struct reader chunk;
            if (!mail_receive(worker->mail, piece->task, CHANNEL_PIECES, &chunk))
                return false;
            chunk_decode(piece, chunk);
            worker->snapshots.awaited -= piece->whole;
        }
    }
    return true;
}

static bool move_replica(struct worker *worker, bool all)
{
    double start = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    if (worker->snapshots.copying != NULL)
        send_copy(worker, all);
    bool ok = take_copies(worker, all);
    double spent = clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - start;
    worker->snapshots.copy_seconds += spent;
    worker->meter.load.replica_seconds += spent;
    return ok;
}

static void announce_replica(struct worker *worker)
{
    struct bytes entry = {0};
    put_i64(&entry, worker->snapshots.replicating);
    put_f64(&entry, worker->snapshots.copy_seconds);
    journal_add(worker, ENTRY_REPLICA, &entry);
    bytes_free(&entry);
    worker->snapshots.replicating = 0;
}

static void send_blocks(struct worker *worker, bool all)
{
    struct snapshots *snapshots = &worker->snapshots;
    const struct columns *atoms = snapshots->saving;
    size_t end = part_end(atoms, snapshots->saved_rows, all);
    double start = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    while (snapshots->saved_rows < atoms->rows && snapshots->saved_rows <= end) {
        size_t left = atoms->rows - snapshots->saved_rows, count = left < PACKED_ROWS ? left : PACKED_ROWS;
        pack_atoms(atoms, snapshots->saved_rows, count, link_letter(worker));
        link_send(worker, TAG_BLOCK);
        snapshots->saved_digest += atoms_digest(atoms, snapshots->saved_rows, count);
        snapshots->saved_rows += count;
    }
    double spent = clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - start;
    snapshots->save_seconds += spent;
    worker->meter.load.checkpoint_seconds += spent;
    if (snapshots->saved_rows < atoms->rows)
        return;
    struct bytes *letter = link_letter(worker);
    put_i64(letter, (int64_t)snapshots->saved_digest);
    put_f64(letter, snapshots->save_seconds);
    link_send(worker, TAG_PIECE_SENT);
    snapshots->saving = NULL;
}

static void begin_saving(struct snapshots *snapshots, const struct columns *atoms, double seconds)
{
    snapshots->saving = atoms;
    snapshots->saved_rows = snapshots->saved_digest = 0;
    snapshots->save_seconds = seconds;
}

static void begin_copying(struct worker *worker, struct piece *piece, double seconds)
{
    struct snapshots *snapshots = &worker->snapshots;
    snapshots->copying = piece;
    snapshots->copied_rows = 0;
    snapshots->replicating = piece->snapshot;
    snapshots->copy_seconds = seconds;
    for (int task = 0; task < team_size(worker->team); task++) {
        if (worker->assignment.holder[task] == piece->task) {
            piece_reserve(shelf_add(&worker->shelf, piece->snapshot, task), &piece->atoms);
            snapshots->awaited++;
        }
    }
}

static int64_t last_snapshot(const struct worker *worker)
{
    return snapshot_number(worker->assignment.epoch, worker->snapshots.count);
}

static struct piece *next_piece(struct worker *worker)
{
    REQUIRE(worker->snapshots.replicating == 0 && worker->snapshots.saving == NULL);
    worker->snapshots.count++;
    return shelf_add(&worker->shelf, last_snapshot(worker), worker->assignment.self);
}

static void announce_snapshot(struct worker *worker, uint64_t gate, const struct columns *atoms,
                              double frozen)
{
    struct bytes entry = {0};
    worker->meter.load.replica_seconds += frozen;
    put_i64(&entry, last_snapshot(worker));
    put_i32(&entry, (int32_t)gate);
    put_f64(&entry, atoms->rows > 0 ? frozen / (double)atoms->rows : 0);
    state_encode(worker->state, &entry);
    columns_encode(atoms, 0, 0, &entry);
    journal_add(worker, ENTRY_SNAPSHOT, &entry);
    bytes_free(&entry);
}

bool snapshot_take(struct worker *worker, uint64_t gate)
{
    double start = clock_now();
    struct piece *piece = next_piece(worker);
    if (!export_view(worker, VIEW_CHECKPOINT, &piece->atoms))
        return false;
    double frozen = clock_now() - start;
    announce_snapshot(worker, gate, &piece->atoms, frozen);
    if (gate & GATE_REPLICATE)
        begin_copying(worker, piece, frozen);
    if (gate & GATE_SAVE)
        begin_saving(&worker->snapshots, &piece->atoms, frozen);
    return true;
}

bool snapshots_move(struct worker *worker, uint64_t gate)
{
    struct snapshots *snapshots = &worker->snapshots;
    if (gate & GATE_RELEASE)
        shelf_spare_before(&worker->shelf, snapshot_number(worker->assignment.epoch, gate >> RELEASE_SHIFT));
    if (snapshots->saving != NULL)
        send_blocks(worker, false);
    if (snapshots->replicating != 0 && !(gate & GATE_AWAITED))
        announce_replica(worker);
    return snapshots->replicating == 0 || move_replica(worker, false);
}

static bool finish_moving(struct worker *worker)
{
    if (worker->snapshots.saving != NULL)
        send_blocks(worker, true);
    if (worker->snapshots.replicating == 0)
        return true;
    if (!move_replica(worker, true) || !team_reduce(worker->team, (struct reduction){0}))
        return false;
    announce_replica(worker);
    return true;
}

static void report_held(struct worker *worker, const struct columns *atoms, uint64_t gate)
{
    struct bytes *letter = link_letter(worker);
    if (worker->assignment.goal_step != NO_STEP) {
        put_i64(&worker->trail, is_first_task(worker) ? (int64_t)state_digest(worker->state) : 0);
        put_i64(&worker->trail, (int64_t)atoms_digest(atoms, 0, atoms->rows));
    }
    put_i64(letter, (int64_t)worker->trail.size);
    put_bytes(letter, worker->trail.data, worker->trail.size);
    if (!(gate & GATE_END))
        layout_sample(atoms, &worker->state->box, survey_thinning(worker->job.atom_count), letter);
    link_send(worker, TAG_HELD);
}

static bool hold(struct worker *worker, const struct columns *atoms, uint64_t gate)
{
    struct heard *heard = &worker->heard;
    meter_report(worker);
    report_held(worker, atoms, gate);
    while (!heard->proceed && mail_wait(worker->mail, WAITS_FOR_MASTER)) {
        if (heard->save_held) {
            heard->save_held = false;
            mail_stop_waiting(worker->mail);
            begin_saving(&worker->snapshots, atoms, 0);
            send_blocks(worker, true);
        }
    }
    mail_stop_waiting(worker->mail);
    if (mail_interrupted(worker->mail))
        return false;
    heard->proceed = false;
    meter_restart(worker);
    return true;
}

static bool hold_with_copy(struct worker *worker, uint64_t gate)
{
    if (!snapshot_take(worker, gate))
        return false;
    struct piece *piece = shelf_find(&worker->shelf, last_snapshot(worker), worker->assignment.self);
    piece_seal(piece);
    if (!hold(worker, &piece->atoms, gate))
        return false;
    piece->snapshot = 0;
    return true;
}

/* The engine stands still, so its atoms need a copy only if the epoch ends here. */
static bool hold_in_place(struct worker *worker, uint64_t gate)
{
    double start = clock_now();
    struct piece *piece = next_piece(worker);
    const struct columns *atoms = borrow_view(worker, true);
    announce_snapshot(worker, gate, atoms, clock_now() - start);
    if (hold(worker, atoms, gate)) {
        piece->snapshot = 0;
        return true;
    }
    columns_copy(&piece->atoms, atoms);
    piece_seal(piece);
    return false;
}

bool snapshot_hold(struct worker *worker, uint64_t gate)
{
    gate = GATE_HOLD | (gate & (GATE_KEEP | GATE_END | GATE_GOAL));
    /* An audit vouches for the very bytes that are handed on. */
    bool in_place = worker->kind->lend != NULL && !worker->assignment.trail;
    return finish_moving(worker) && (in_place ? hold_in_place(worker, gate) : hold_with_copy(worker, gate));
}
