/* What the parts of a worker share. A call that returns false was interrupted by a new assignment, or has set
 * `err`; either way the epoch is over. */
#ifndef WORKER_TASK_WORKER_H
#define WORKER_TASK_WORKER_H

#include "common/protocol.h"
#include "worker/engine.h"
#include "worker/task/pieces.h"
#include "worker/team/membership.h"

/* What the master has said in this epoch. */
struct heard {
    uint64_t orders;
    int64_t journals_taken, alert_step;
    bool save_held, proceed, fetched;
};

struct journal {
    struct bytes entries;
    size_t weight; /* with the atoms that the entries stand for */
    int64_t sent, last_heavy;
    double sent_at;
};

struct snapshots {
    uint32_t count;
    struct piece *copying; /* this task's own atoms, while they are on their way */
    const struct columns *saving;
    size_t copied_rows, saved_rows;
    int64_t replicating; /* until every holder has its copy */
    int awaited;
    uint64_t saved_digest;
    double copy_seconds, save_seconds;
};

struct meter {
    struct load load;
    int64_t tally[TALLY_COUNT];
    struct clocks {
        double now, cpu, queued;
        struct waits waits;
    } since;
};

struct worker {
    int master;
    struct slot *shown;
    struct mail *mail;
    struct job job;
    struct shelf shelf;

    struct bytes next_assignment; /* empty if there is none */
    struct assignment assignment;
    struct state *state; /* the assignment's */
    struct heard heard;
    struct bytes fetched, outgoing;
    double listened_at;

    struct team *team;
    struct engine_setup setup;
    const struct engine_kind *kind;
    struct engine *engine;
    struct columns view;
    struct bytes trail;
    struct journal journal;
    struct snapshots snapshots;
    struct meter meter;
    struct error err;
};

static inline bool is_first_task(const struct worker *worker)
{
    return worker->assignment.self == 0;
}

static inline const struct stage *present_stage(const struct worker *worker)
{
    return &worker->job.stages[worker->state->stage];
}

/* link.c: letters from and to the master. */
struct outside link_outside(struct worker *worker);
/* Takes what has come, if it has not done so for a moment. */
bool link_listen(struct worker *worker);
/* Starts a letter, for link_send. */
struct bytes *link_letter(struct worker *worker);
void link_send(struct worker *worker, enum tag tag);
/* Appends to worker->fetched. */
bool link_fetch(struct worker *worker, enum fetch_source source, int64_t offset, int64_t size);

/* journal.c: task 0's ordered account of the run. In other tasks these do nothing. */
void journal_add(struct worker *worker, enum entry_kind kind, const struct bytes *body);
void journal_send(struct worker *worker);
void journal_send_if_stale(struct worker *worker);
/* Before a step: sends what is due, and waits while the master lags. */
bool journal_keep_pace(struct worker *worker, bool frame_follows);

/* restore.c: gets this member's atoms from the assignment's checkpoint. */
bool restore_atoms(struct worker *worker, struct columns *atoms);

/* snapshots.c */
bool snapshot_take(struct worker *worker, uint64_t gate);
/* After each step, sends and takes a part of what is on its way. `gate` is what that step carried. */
bool snapshots_move(struct worker *worker, uint64_t gate);
/* Takes a snapshot, and waits for the master's word to go on. */
bool snapshot_hold(struct worker *worker, uint64_t gate);

/* output.c: what the run file asks for. */
unsigned output_views(const struct worker *worker, int64_t step);
bool output_has_frame(const struct worker *worker, int64_t step);
bool output_first(struct worker *worker);
bool output_stage_begin(struct worker *worker);
bool output_step(struct worker *worker);
bool output_stage_end(struct worker *worker);
bool output_final(struct worker *worker);
bool output_peek(struct worker *worker, uint64_t gate);

/* frames.c: the atoms of a REPORT_FRAME or REPORT_FINAL. */
void frame_send(struct worker *worker, enum report_kind kind, const struct columns *atoms);

/* meter.c: the load. */
void meter_restart(struct worker *worker);
bool meter_is_due(const struct worker *worker);
void meter_report(struct worker *worker);

/* steps.c: the stages, from where the atoms are to the end. Takes over the atoms. */
bool run_stages(struct worker *worker, struct columns *atoms);
bool export_view(struct worker *worker, unsigned view, struct columns *out);
/* Only of an engine that lends. */
const struct columns *borrow_view(struct worker *worker, bool with_velocities);
void close_engine(struct worker *worker);

#endif
