/* Snapshots as the master knows them, and the checkpoints that are made of them. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/packing.h"
#include "master/run/records/json.h"
#include "master/run/run.h"

struct mark *mark_find(const struct run *run, int64_t number)
{
    struct mark *mark = run->marks;
    while (mark != NULL && mark->number != number)
        mark = mark->next;
    REQUIRE(mark != NULL);
    return mark;
}

static void remove_mark(struct mark **link)
{
    struct mark *mark = *link;
    *link = mark->next;
    state_free(&mark->state);
    columns_free(&mark->shape);
    columns_free(&mark->ledger);
    free(mark);
}

void marks_free(struct run *run)
{
    while (run->marks != NULL)
        remove_mark(&run->marks);
}

static void remove_needless_marks(struct run *run)
{
    const struct coordinator *c = run->coordinator;
    for (struct mark **link = &run->marks; *link != NULL;) {
        int64_t number = (*link)->number;
        if (number == c->replica.number || number == c->held.number || number == run->intake.saving)
            link = &(*link)->next;
        else
            remove_mark(link);
    }
}

static bool commit(struct run *run, struct closing closing, struct error *err)
{
    json_t *status = status_describe(run);
    json_t *tables = json_pack("{s:O, s:O}", "hosts", json_object_get(status, "hosts"), "tasks",
                               json_object_get(status, "tasks"));
    char *text = json_dumps(tables, JSON_COMPACT | JSON_REAL_PRECISION(6));
    closing.job = &run->input.job;
    closing.tables = text;
    bool ok = store_commit(&run->store, &closing, err);
    free(text);
    json_decref(tables);
    json_decref(status);
    return ok;
}

bool mark_save_start(struct run *run, struct error *err)
{
    struct columns *atoms = &run->input.atoms;
    struct bytes block = {0};
    bool ok = true;
    for (size_t row = 0; ok && row < atoms->rows; row += PACKED_ROWS) {
        block.size = 0;
        pack_atoms(atoms, row, atoms->rows - row < PACKED_ROWS ? atoms->rows - row : PACKED_ROWS, &block);
        ok = store_add_block(&run->store, reader_of(block.data, block.size), err);
    }
    ok = ok && commit(run,
                      (struct closing){.state = &run->input.state,
                                       .ledger = &(struct columns){0},
                                       .atoms_digest = atoms_digest(atoms, 0, atoms->rows)},
                      err);
    bytes_free(&block);
    columns_free(atoms);
    return ok;
}

static void record_checkpoint(struct run *run, double seconds)
{
    const struct checkpoint *checkpoint = &run->store.kept[0];
    run->figures.checkpoints++;
    run->figures.checkpoint_at = clock_seconds(CLOCK_REALTIME);
    json_t *details = json_object();
    set_count(details, "step", checkpoint->state.step);
    set_real(details, "seconds", seconds);
    set_count(details, "bytes", checkpoint->offsets[checkpoint->blocks]);
    record_event(run, "checkpoint", details, "saved step %" PRId64, checkpoint->state.step);
}

static void save_if_whole(struct run *run)
{
    struct error err;
    struct intake *intake = &run->intake;
    if (intake->saving == 0 || intake->pieces_sent < intake->tasks || !intake_is_current(run))
        return;
    const struct mark *mark = mark_find(run, intake->saving);
    double start = clock_now();
    if (!results_sync(run->results, &err) || !commit(run,
                                                     (struct closing){.state = &mark->state,
                                                                      .ledger = &mark->ledger,
                                                                      .atoms_digest = intake->atoms_digest,
                                                                      .snapshot = mark->gate & GATE_KEEP},
                                                     &err)) {
        run_fail(run, &err);
        return;
    }
    double seconds = intake->save_seconds + clock_now() - start;
    intake->saving = intake->pieces_sent = 0;
    intake->atoms_digest = 0;
    intake->save_seconds = 0;
    record_checkpoint(run, seconds);
    intake_tell(
        run, (struct coordinator_event){
                 .kind = EVENT_SAVED, .number = mark->number, .step = mark->state.step, .seconds = seconds});
}

/* A trail ends with the digest of its task's atoms. */
static uint64_t end_of_trail(const struct bytes *trail)
{
    struct reader last = reader_of(trail->data + trail->size - sizeof(uint64_t), sizeof(uint64_t));
    return (uint64_t)get_i64(&last);
}

static uint64_t replayed_digest(const struct intake *intake, const struct mark *mark)
{
    uint64_t digest = state_digest(&mark->state);
    for (int task = 0; task < intake->tasks; task++)
        digest += end_of_trail(&intake->trails[task]);
    return digest;
}

static void hold_if_whole(struct run *run)
{
    struct intake *intake = &run->intake;
    struct coordinator *c = run->coordinator;
    if (!intake->holding || intake->held_count < intake->tasks || !intake_is_current(run))
        return;
    const struct mark *mark = mark_find(run, c->taken.number);
    if (intake->samples.size > 0) {
        bytes_free(&c->survey);
        c->survey = intake->samples;
        c->survey_box = mark->state.box;
        intake->samples = (struct bytes){0};
    }
    if (run->folder == NULL)
        run->replayed_digest = replayed_digest(intake, mark);
    intake->holding = false;
    intake->held_count = 0;
    intake_tell(run, (struct coordinator_event){.kind = EVENT_HELD, .trails = intake->trails});
}

void mark_snapshot(struct run *run, struct reader *entry)
{
    struct intake *intake = &run->intake;
    remove_needless_marks(run);
    struct mark *mark = allocate(1, sizeof *mark);
    mark->next = run->marks;
    run->marks = mark;
    mark->number = get_i64(entry);
    mark->gate = (uint32_t)get_i32(entry);
    double freeze = get_f64(entry);
    REQUIRE(state_decode(&mark->state, entry) && columns_decode(&mark->shape, entry));
    if (run->results != NULL)
        results_ledger(run->results, &mark->ledger);

    if (mark->gate & GATE_SAVE)
        intake->saving = mark->number;
    intake->holding = mark->gate & GATE_HOLD;
    figures_add_snapshot(run, mark->gate, freeze);
    intake_tell(run, (struct coordinator_event){.kind = EVENT_SNAPSHOT,
                                                .number = mark->number,
                                                .gate = mark->gate,
                                                .step = mark->state.step,
                                                .seconds = freeze * (double)run->input.job.atom_count /
                                                           intake->tasks});
    save_if_whole(run);
    hold_if_whole(run);
}

void mark_take_piece(struct run *run, int task, struct reader *body)
{
    struct intake *intake = &run->intake;
    uint64_t digest = (uint64_t)get_i64(body);
    if (run->coordinator->assignment.trail && digest != end_of_trail(&intake->trails[task])) {
        intake_refuse_piece(run, task);
        return;
    }
    intake->atoms_digest += digest;
    intake->save_seconds = fmax(intake->save_seconds, get_f64(body));
    intake->pieces_sent++;
    save_if_whole(run);
}

void mark_take_held(struct run *run, int task, struct reader *body)
{
    struct intake *intake = &run->intake;
    size_t size = (size_t)get_i64(body);
    const void *trail = get_span(body, size);
    REQUIRE(!body->failed);
    intake->trails[task].size = 0;
    put_bytes(&intake->trails[task], trail, size);
    put_bytes(&intake->samples, body->at, body->left);
    intake->held_count++;
    hold_if_whole(run);
}
