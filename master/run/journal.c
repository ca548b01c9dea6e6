/* Task 0's journal puts all that happens in one order. It is followed entry by entry, and waits at a frame
 * until every task's atoms are there. So when it comes to a snapshot, the result files hold exactly what came
 * before that. */
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"
#include "master/output/collect.h"
#include "master/run/run.h"

/* An injected fault gets this long to strike, so that it does at its step. */
static const double HARM_SECONDS = 0.02;

/* A frame's atoms, as they come in. */
struct gathering {
    struct gathering *next;
    struct collection parts;
    int tasks_sent;
};

static void free_spare_frame(struct intake *intake)
{
    if (intake->spare_frame != NULL)
        columns_free(&intake->spare_frame->parts.atoms);
    free(intake->spare_frame);
    intake->spare_frame = NULL;
}

static struct gathering *new_frame(struct intake *intake)
{
    struct gathering *frame = intake->spare_frame != NULL ? intake->spare_frame : allocate(1, sizeof *frame);
    intake->spare_frame = frame->next = NULL;
    frame->tasks_sent = 0;
    collection_reuse(&frame->parts);
    return frame;
}

static void drop_frame(struct intake *intake)
{
    struct gathering *frame = intake->frames;
    intake->frames = frame->next;
    for (int task = 0; task < intake->tasks; task++)
        intake->frames_sent[task]--;
    free_spare_frame(intake);
    intake->spare_frame = frame;
}

void journal_forget(struct intake *intake)
{
    while (intake->frames != NULL)
        drop_frame(intake);
    free_spare_frame(intake);
    bytes_free(&intake->journals);
}

static bool write_report(struct run *run, const struct report *report, struct error *err)
{
    if (run->results == NULL)
        return true;
    return results_add(run->results, report, err);
}

/* False while its atoms are not all there. */
static bool follow_report(struct run *run, struct reader entry)
{
    struct error err;
    struct intake *intake = &run->intake;
    struct report report = report_decode(&entry);
    if (report.kind == REPORT_FRAME || report.kind == REPORT_FINAL) {
        if (intake->frames == NULL || intake->frames->tasks_sent < intake->tasks)
            return false;
        report.atoms = collection_finish(&intake->frames->parts, (size_t)run->input.job.atom_count);
        REQUIRE(report.atoms != NULL);
    }
    if (!write_report(run, &report, &err))
        run_fail(run, &err);
    if (report.atoms != NULL)
        drop_frame(intake);
    if (report.kind == REPORT_FINAL)
        intake_tell(run, (struct coordinator_event){.kind = EVENT_FINISHED});
    return true;
}

static bool follow_entry(struct run *run, enum entry_kind kind, struct reader entry)
{
    switch (kind) {
    case ENTRY_REPORT:
        return follow_report(run, entry);
    case ENTRY_STEPPING:
        figures_begin_epoch(run);
        assign_watch(run, run->intake.tasks); /* the others have handed over their pieces */
        intake_tell(run, (struct coordinator_event){.kind = EVENT_STEPPING});
        break;
    case ENTRY_WARNING:
        record_event(run, "warning", NULL, "%s", get_text(&entry));
        break;
    case ENTRY_SNAPSHOT:
        mark_snapshot(run, &entry);
        break;
    case ENTRY_REPLICA: {
        int64_t number = get_i64(&entry);
        intake_tell(run, (struct coordinator_event){
                             .kind = EVENT_REPLICA, .number = number, .seconds = get_f64(&entry)});
        break;
    }
    }
    return true;
}

/* False if it has to wait, or the epoch has ended. */
static bool follow_journal(struct run *run, struct reader journal)
{
    struct intake *intake = &run->intake;
    int64_t step = get_i64(&journal);
    run->figures.stage = get_i32(&journal);
    int64_t last_step = get_i64(&journal);
    const uint8_t *first = journal.at;
    get_span(&journal, intake->entry_at);
    while (journal.left > 0) {
        enum entry_kind kind = (enum entry_kind)get_i32(&journal);
        size_t size = (size_t)get_i64(&journal);
        struct reader entry = reader_of(get_span(&journal, size), size);
        REQUIRE(!journal.failed);
        if (!follow_entry(run, kind, entry) || !intake_is_current(run))
            return false;
        intake->entry_at = (size_t)(journal.at - first);
    }
    intake->entry_at = 0;
    intake_tell(run,
                (struct coordinator_event){.kind = EVENT_PROGRESS, .step = step, .last_step = last_step});
    if (intake_is_current(run))
        harm_at_step(run, step);
    return intake_is_current(run);
}

static void follow_journals(struct run *run)
{
    struct error err;
    struct intake *intake = &run->intake;
    struct reader queue = reader_of(intake->journals.data, intake->journals.size);
    size_t left = queue.left;
    while (left > 0) {
        size_t size = (size_t)get_i64(&queue);
        if (!follow_journal(run, reader_of(get_span(&queue, size), size)))
            break;
        left = queue.left;
        intake->journals_taken++;
    }
    if (left == intake->journals.size || !intake_is_current(run))
        return;
    memmove(intake->journals.data, intake->journals.data + intake->journals.size - left, left);
    intake->journals.size = left;
    journal_send_receipt(run);
    if (run->results != NULL && !results_flush(run->results, &err))
        run_fail(run, &err);
}

void journal_send_receipt(struct run *run)
{
    struct intake *intake = &run->intake;
    if (intake->journals_receipted == intake->journals_taken || clock_now() - run->harmed_at < HARM_SECONDS)
        return;
    intake->journals_receipted = intake->journals_taken;
    int64_t receipt[] = {intake->journals_taken, harm_next_step(run)};
    run_send(run, run->coordinator->assignment.members[0].tid, TAG_RECEIPT, receipt, COUNT_OF(receipt));
}

void journal_take(struct run *run, struct reader *body)
{
    put_i64(&run->intake.journals, (int64_t)body->left);
    put_bytes(&run->intake.journals, body->at, body->left);
    follow_journals(run);
}

void journal_take_frame_part(struct run *run, int task, struct reader *body)
{
    struct intake *intake = &run->intake;
    struct gathering **frame = &intake->frames;
    for (int i = 0; i < intake->frames_sent[task]; i++)
        frame = &(*frame)->next;
    if (*frame == NULL)
        *frame = new_frame(intake);
    bool more = get_i32(body);
    REQUIRE(
        collection_add(&(*frame)->parts, body, (size_t)run->input.job.atom_count, run->input.ids_are_rows));
    if (more)
        return;
    intake->frames_sent[task]++;
    if (++(*frame)->tasks_sent == intake->tasks)
        follow_journals(run);
}
