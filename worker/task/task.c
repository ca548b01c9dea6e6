#include "worker/task/task.h"

#include <stdlib.h>

#include "common/memory.h"
#include "worker/task/worker.h"

static void pass_on_warning(void *listener, const char *text)
{
    struct bytes entry = {0};
    put_text(&entry, text);
    journal_add(listener, ENTRY_WARNING, &entry);
    bytes_free(&entry);
}

static void accept_assignment(struct worker *worker)
{
    struct assignment *assignment = &worker->assignment;
    struct reader in = reader_of(worker->next_assignment.data, worker->next_assignment.size);
    assignment->epoch = get_i32(&in);
    REQUIRE(assignment_decode(assignment, &in));
    worker->next_assignment.size = 0;

    int slots[MAX_MEMBERS];
    for (int i = 0; i < assignment->member_count; i++) {
        bool near = assignment->members[i].host == assignment->members[assignment->self].host;
        slots[i] = near ? assignment->members[i].slot : FAR_AWAY;
    }
    mail_begin_epoch(worker->mail, assignment->epoch, assignment->self, assignment->member_count, slots,
                     assignment->own_core);
    if (assignment->self < assignment->layout.tasks)
        worker->team = team_new(worker->mail, assignment->self, assignment->layout.tasks);
    worker->setup.team = worker->team;
    worker->setup.repeatable = assignment->trail;
    worker->heard = (struct heard){.alert_step = assignment->alert_step};
    atomic_store(&worker->shown->step, worker->state->step);
}

static void report_failure(struct worker *worker)
{
    if (worker->job.stages != NULL)
        journal_send(worker);
    struct bytes *letter = link_letter(worker);
    put_i64(letter, worker->state->step);
    put_text(letter, worker->err.text);
    link_send(worker, TAG_FAILURE);
}

static void serve_epoch(struct worker *worker)
{
    struct columns atoms = {0};
    accept_assignment(worker);
    bool ok = restore_atoms(worker, &atoms) && (worker->team == NULL || run_stages(worker, &atoms));
    if (!ok && !mail_interrupted(worker->mail))
        report_failure(worker);

    columns_free(&atoms);
    close_engine(worker);
    team_free(worker->team);
    worker->team = NULL;
    columns_free(&worker->view);
    bytes_free(&worker->journal.entries);
    bytes_free(&worker->trail);
    worker->journal = (struct journal){0};
    worker->snapshots = (struct snapshots){0};
}

void task_serve(int master, struct board *board, int slot, enum simd_level simd)
{
    struct worker *worker = allocate(1, sizeof *worker);
    patience_prepare_process();
    worker->master = master;
    worker->shown = board_slot(board, slot);
    worker->mail = mail_new(board, slot, link_outside(worker));
    worker->state = &worker->assignment.state;
    worker->setup = (struct engine_setup){.job = &worker->job,
                                          .state = worker->state,
                                          .layout = &worker->assignment.layout,
                                          .simd = simd,
                                          .tally = worker->meter.tally,
                                          .warn = pass_on_warning,
                                          .listener = worker};
    for (;;) {
        while (mail_wait(worker->mail, WAITS_FOR_MASTER))
            continue;
        mail_stop_waiting(worker->mail);
        serve_epoch(worker);
    }
}
