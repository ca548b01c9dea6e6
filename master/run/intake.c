/* Sorts the workers' letters, and drops those of an epoch that is over. */
#include <string.h>

#include "common/clock.h"
#include "master/run/run.h"

/* After one task has failed, the rows before that may still be on their way from task 0. */
static const double LINGER_SECONDS = 0.2;

void intake_free(struct intake *intake)
{
    journal_forget(intake);
    for (int task = 0; task < intake->tasks; task++)
        bytes_free(&intake->trails[task]);
    bytes_free(&intake->samples);
    memset(intake, 0, sizeof *intake);
}

bool intake_is_current(const struct run *run)
{
    return !run->ended && coordinator_has_epoch(run->coordinator) &&
           run->intake.epoch == run->coordinator->epoch;
}

void intake_tell(struct run *run, struct coordinator_event event)
{
    event.epoch = run->intake.epoch;
    run_tell(run, event);
}

static void take_load(struct run *run, int task, struct reader *body)
{
    struct load load;
    int64_t tally[TALLY_COUNT];
    get_bytes(body, &load, sizeof load);
    get_bytes(body, tally, sizeof tally);
    figures_add_load(run, task, &load, tally);
    intake_tell(run, (struct coordinator_event){.kind = EVENT_LOAD, .task = task, .load = &load});
}

static void take_failure(struct intake *intake, int task, struct reader *body)
{
    int64_t step = get_i64(body);
    if (intake->failure.noticed_at == 0)
        intake->failure.noticed_at = clock_now();
    else if (step >= intake->failure.step)
        return;
    intake->failure.task = task < intake->tasks ? task : 0;
    intake->failure.step = step;
    error_set(&intake->failure.text, "%s", get_text(body));
}

void intake_refuse_piece(struct run *run, int task)
{
    int tid = run->coordinator->assignment.members[task].tid;
    cluster_kill(run->cluster, tid);
    run_tell(run, (struct coordinator_event){.kind = EVENT_WORKER_ENDED,
                                             .tid = tid,
                                             .crashed = true,
                                             .step = run->coordinator->step,
                                             .text = "its part of a checkpoint arrived damaged"});
}

static void take_block(struct run *run, int task, struct reader block)
{
    struct error err;
    if (!store_block_is_sound(block))
        intake_refuse_piece(run, task);
    else if (!store_add_block(&run->store, block, &err))
        run_fail(run, &err);
}

static int member_by_tid(const struct assignment *assignment, int tid)
{
    for (int member = 0; member < assignment->member_count; member++)
        if (assignment->members[member].tid == tid)
            return member;
    return NONE;
}

void intake_take(struct run *run, const struct letter *letter)
{
    const struct coordinator *c = run->coordinator;
    struct reader body = letter->body;
    int task = member_by_tid(&c->assignment, letter->from);
    if (get_i32(&body) != c->epoch || !coordinator_has_epoch(c) || task == NONE || run->ended)
        return;
    if (!intake_is_current(run)) {
        intake_free(&run->intake);
        run->intake.epoch = c->epoch;
        run->intake.tasks = c->assignment.layout.tasks;
    }
    switch (letter->tag) {
    case TAG_FETCH:
        assign_serve_fetch(run, letter->from, &body);
        break;
    case TAG_JOURNAL:
        journal_take(run, &body);
        break;
    case TAG_FRAME_PART:
        journal_take_frame_part(run, task, &body);
        break;
    case TAG_PEEK_PART:
        peek_take_part(run, &body);
        break;
    case TAG_BLOCK:
        take_block(run, task, body);
        break;
    case TAG_PIECE_SENT:
        mark_take_piece(run, task, &body);
        break;
    case TAG_HELD:
        mark_take_held(run, task, &body);
        break;
    case TAG_LOAD:
        take_load(run, task, &body);
        break;
    case TAG_FAILURE:
        take_failure(&run->intake, task, &body);
        break;
    default:
        fatal("a worker has sent a letter of the unknown kind %d", letter->tag);
    }
}

void intake_tick(struct run *run)
{
    const struct intake *intake = &run->intake;
    if (!intake_is_current(run))
        return;
    journal_send_receipt(run);
    if (intake->failure.noticed_at > 0 && clock_now() - intake->failure.noticed_at >= LINGER_SECONDS)
        intake_tell(run, (struct coordinator_event){.kind = EVENT_FAILURE,
                                                    .task = intake->failure.task,
                                                    .step = intake->failure.step,
                                                    .text = intake->failure.text.text});
}
