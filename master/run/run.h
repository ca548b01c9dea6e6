/* One sitting of a run: the event loop that does all I/O around the coordinator. This is what its parts
 * share.
 *
 * A part that meets an error calls run_fail, after which the loop ends and nothing more is acted on. */
#ifndef MASTER_RUN_RUN_H
#define MASTER_RUN_RUN_H

#include <jansson.h>

#include "master/control/lock.h"
#include "master/control/server.h"
#include "master/coordinator/coordinator.h"
#include "master/input/input.h"
#include "master/output/results.h"
#include "master/run/options.h"
#include "master/store/store.h"

#define SUMMARY_FILE "summary.json"
#define UNFINISHED_RECORD ".record.tmp"

/* The master's half of a snapshot, whose atoms are with the workers. */
struct mark {
    struct mark *next;
    int64_t number;
    uint64_t gate;
    struct state state;
    struct columns shape, ledger;
};

/* What has come from the tasks of one epoch, and is not yet complete. */
struct intake {
    int epoch, tasks;
    struct bytes journals; /* each after its I64 size */
    size_t entry_at;       /* in the first of those */
    int64_t journals_taken, journals_receipted;
    struct gathering *frames;      /* the oldest first */
    struct gathering *spare_frame; /* whose memory the next one takes */
    int frames_sent[MAX_TASKS];    /* of those */

    int64_t saving; /* a snapshot's number, or 0 */
    int pieces_sent;
    uint64_t atoms_digest;
    double save_seconds;

    bool holding;
    int held_count;
    struct bytes trails[MAX_TASKS], samples;

    struct {
        double noticed_at; /* 0 if there is none */
        int task;
        int64_t step;
        struct error text;
    } failure;
};

enum { MOST_ASKERS = 64 };

/* Clients that wait for the same answer. */
struct askers {
    int count, tickets[MOST_ASKERS];
};

struct peek {
    struct askers askers;
    int64_t most_atoms;
    bool energy;
    int epoch, parts_awaited;
    double due_at;
    struct columns atoms;
};

struct figures {
    double first_step_at, last_step_at; /* 0 until then */
    double steps_per_second;
    double checkpoint_at; /* Unix time */
    int checkpoints, stage;
    double replica_freezes; /* seconds an atom, summed */
    int replicas;
    struct load total, of_epoch; /* over all tasks and rounds */
    int64_t tally[TALLY_COUNT];
    json_t *imbalance_history;
    double imbalance_at, imbalance_interval;
};

struct run {
    const struct run_options *options;
    double started_at;
    struct input input; /* its atoms are freed once they are in a checkpoint */
    struct bytes encoded_job;

    const char *folder; /* NULL for a replay, which writes nothing */
    int lock;
    bool folder_is_new, resumed;
    bool settled; /* the input and the hosts are accepted; until then, nothing in the folder changes */
    struct store store;
    struct results *results;
    int checkpoint_file; /* store.kept[0], as it was when the epoch began */
    uint64_t replayed_digest;

    struct event_base *base;
    struct cluster *cluster;
    struct control_server *control;
    struct coordinator *coordinator;
    struct mark *marks;
    struct intake intake;
    struct peek peek;
    struct askers stoppers;

    int next_fault;
    double chaos_at, harmed_at;
    unsigned short chaos_seed[3];

    json_t *events; /* the last few; until the run is settled, also all that are not yet written */
    size_t events_written;
    int records_folder, events_file; /* open once the run is settled */
    double status_at;
    struct figures figures;
    double progress_at; /* 0 while no progress line is shown */

    bool ended;
    enum exit_status status;
    struct error err;
};

/* run.c */
struct run *run_new(const struct run_options *options);
void run_free(struct run *run);
struct policy run_policy(const struct run *run);
/* Starts the hosts, and returns when the run has ended and they are gone. */
void run_drive(struct run *run, struct policy policy);
/* The first end counts. `text` may be NULL. */
void run_end(struct run *run, enum exit_status status, const char *text);
void run_fail(struct run *run, const struct error *err);

/* driver.c: events into the coordinator, and its actions out. */
void run_tell(struct run *run, struct coordinator_event event);
void run_learn_hosts(struct run *run, bool start_them);
struct cluster_listener run_listener(struct run *run);
/* A letter of the present epoch that holds so many numbers. */
void run_send(struct run *run, int tid, enum tag tag, const int64_t *numbers, size_t count);

/* signals.c */
struct event *signals_watch(struct run *run);

/* folder.c. False if there is nothing to run: the run has then ended. */
bool folder_prepare(struct run *run);
void folder_announce(struct run *run);
bool folder_settle(struct run *run, struct error *err);
void folder_release(struct run *run);

/* assign.c */
void assign_epoch(struct run *run);
/* The first so many members, for links that are cut and waits that never end. */
void assign_watch(struct run *run, int members);
void assign_serve_fetch(struct run *run, int tid, struct reader *body);

/* intake.c: letters from the workers. */
void intake_take(struct run *run, const struct letter *letter);
void intake_tick(struct run *run);
void intake_free(struct intake *intake);
/* False once the epoch from which the intake stems is over. */
bool intake_is_current(const struct run *run);
/* As if the task had crashed, so the run goes back to the last snapshot. */
void intake_refuse_piece(struct run *run, int task);
void intake_tell(struct run *run, struct coordinator_event event);

/* journal.c: task 0's account of the run, joined with every task's atoms, into the result files. */
void journal_take(struct run *run, struct reader *body);
void journal_take_frame_part(struct run *run, int task, struct reader *body);
void journal_send_receipt(struct run *run);
void journal_forget(struct intake *intake);

/* marks.c: snapshots, and checkpoints made of them. */
struct mark *mark_find(const struct run *run, int64_t number);
void marks_free(struct run *run);
void mark_snapshot(struct run *run, struct reader *entry);
void mark_take_piece(struct run *run, int task, struct reader *body);
void mark_take_held(struct run *run, int task, struct reader *body);
bool mark_save_start(struct run *run, struct error *err);

/* requests.c: the control socket. */
control_handler requests_take;
void requests_reply(struct run *run, int ticket, enum exit_status status, const char *text);
void requests_reply_all(struct run *run, struct askers *askers, enum exit_status status, const char *text);
bool requests_queue(struct run *run, struct askers *askers, int ticket);
/* NONE, with `err` set, if there is no such host. */
int requests_find_host(const struct run *run, const char *name, struct error *err);

/* peek.c */
void peek_ask(struct run *run, int ticket, const json_t *request);
void peek_tick(struct run *run);
void peek_take_part(struct run *run, struct reader *body);

/* harm.c: --inject, --chaos and `steadmd inject`. */
/* Task ids are only known once there is a plan. */
bool harm_check_options(const struct run *run, struct error *err);
bool harm_now(struct run *run, const struct fault *fault, struct error *err);
void harm_skip_passed(struct run *run, const struct state *state);
int64_t harm_next_step(const struct run *run);
void harm_at_step(struct run *run, int64_t step);
void harm_tick(struct run *run);

/* records/records.c: events.jsonl, status.json and summary.json. */
/* Takes over `details`, which may be NULL. */
void record_event(struct run *run, const char *name, json_t *details, const char *format, ...) PRINTF_LIKE(4);
void record_action(struct run *run, const struct action *action);
bool records_open(struct run *run, struct error *err);
void records_write_status(struct run *run);
void records_close(struct run *run);

/* records/status.c */
json_t *status_describe(const struct run *run);
json_t *status_summarise(const struct run *run);
const char *status_state(const struct run *run);
json_t *status_input_digest(const struct run *run);

/* records/figures.c: how fast it goes, and where the time goes. */
void figures_begin_epoch(struct run *run);
void figures_add_load(struct run *run, int task, const struct load *load, const int64_t *tally);
void figures_add_snapshot(struct run *run, uint64_t gate, double freeze);
void figures_tick(struct run *run);
/* A task's share, before it has reported what it holds. */
int64_t figures_planned_atoms(const struct run *run, int task);
enum simd_level figures_narrowest_simd(const struct run *run);
double figures_loop_seconds(const struct run *run);
double figures_atom_steps_per_second(const struct run *run);
double figures_seconds_left(const struct run *run);

/* records/terminal.c: all that a run prints. */
void terminal_say(struct run *run, const char *format, ...) PRINTF_LIKE(2);
/* Even with --quiet. */
void terminal_warn(struct run *run, const char *message);
void terminal_show_layout(struct run *run);
void terminal_show_progress(struct run *run);
void terminal_sum_up(struct run *run);

#endif
