#include "master/run/run.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"

static const struct timeval TICK = {.tv_usec = 50000};
static const double STATUS_SECONDS = 5, LONGEST_BACKOFF = 300, CHAOS_BACKOFF = 2;
static const double CLOSING_SECONDS = 0.15, STOP_MARGIN_SECONDS = 0.5, STOP_MARGIN_SHARE = 0.002;

/* With fewer atoms a task, one more task costs more than it saves. */
enum { LEAST_ATOMS = 400, LEAST_SPHERES = 200000 };

struct run *run_new(const struct run_options *options)
{
    struct run *run = allocate(1, sizeof *run);
    run->options = options;
    run->started_at = clock_now();
    run->lock = run->checkpoint_file = run->events_file = -1;
    run->events = json_array();
    run->figures.imbalance_history = json_array();
    return run;
}

void run_free(struct run *run)
{
    intake_free(&run->intake);
    marks_free(run);
    coordinator_free(run->coordinator);
    results_free(run->results);
    store_close(&run->store);
    input_free(&run->input);
    bytes_free(&run->encoded_job);
    columns_free(&run->peek.atoms);
    json_decref(run->events);
    json_decref(run->figures.imbalance_history);
    if (run->checkpoint_file >= 0)
        close(run->checkpoint_file);
    folder_release(run);
    free(run);
}

struct policy run_policy(const struct run *run)
{
    const double cutoffs_with_skin = 1.2;
    const struct run_options *options = run->options;
    const struct job *job = &run->input.job;
    return (struct policy){
        .workload = {.atoms = job->atom_count,
                     .least_atoms = job_has_hard_spheres(job) ? LEAST_SPHERES : LEAST_ATOMS,
                     .fixed_tasks = options->tasks,
                     .every_host = options_name_hosts(options)},
        .reach = cutoffs_with_skin * job->potential.cutoff,
        .balance = options->balance,
        .resumed = run->resumed,
        .checkpoint_every = options->checkpoint_every,
        .longest_backoff = options->chaos > 0 ? CHAOS_BACKOFF : LONGEST_BACKOFF,
        .verify = options->verify,
        .goal_step = NO_STEP,
    };
}

void run_end(struct run *run, enum exit_status status, const char *text)
{
    if (run->ended)
        return;
    run->ended = true;
    run->status = status;
    error_set(&run->err, "%s", text != NULL ? text : "");
    if (run->base != NULL)
        event_base_loopbreak(run->base);
}

void run_fail(struct run *run, const struct error *err)
{
    run_end(run, STATUS_FAILED, err->text);
}

/* Leaves time for a step or the runs of an audit, a checkpoint, and a recovery in between. */
static void keep_max_time(struct run *run)
{
    const struct coordinator *c = run->coordinator;
    double limit = run->options->max_time, rate = run->figures.steps_per_second;
    double steps = c->audit.running ? (double)(c->audit.goal - c->audit.start) : 1;
    double needed = 4 * (c->save_seconds + (rate > 0 ? steps / rate : 0));
    double margin = fmin(STOP_MARGIN_SECONDS + STOP_MARGIN_SHARE * limit + needed, limit / 2);
    if (limit > 0 && clock_now() >= run->started_at + limit - margin)
        run_tell(run, (struct coordinator_event){.kind = EVENT_STOP,
                                                 .deadline = run->started_at + limit -
                                                             fmin(CLOSING_SECONDS, margin / 2)});
}

static void on_tick(evutil_socket_t unused, short what, void *context)
{
    (void)unused, (void)what;
    struct run *run = context;
    struct tables *tables = &run->coordinator->tables;
    for (int host = 0; host < tables->host_count; host++)
        tables->hosts[host].round_trip = cluster_round_trip(run->cluster, host);
    keep_max_time(run);
    intake_tick(run);
    run_tell(run, (struct coordinator_event){.kind = EVENT_TICK});
    if (run->ended)
        return;
    harm_tick(run);
    peek_tick(run);
    figures_tick(run);
    terminal_show_progress(run);
    if (clock_now() - run->status_at >= STATUS_SECONDS)
        records_write_status(run);
}

static void survey_block(const struct columns *atoms, void *context)
{
    struct coordinator *c = context;
    layout_sample(atoms, &c->survey_box, survey_thinning(c->policy.workload.atoms), &c->survey);
}

static bool make_coordinator(struct run *run, struct policy policy, struct error *err)
{
    bool from_input = run->store.kept_count == 0;
    const struct state *state = from_input ? &run->input.state : &run->store.kept[0].state;
    struct coordinator *c =
        coordinator_new(policy, state->step, state_last_step(state, &run->input.job), clock_now());
    run->coordinator = c;
    run->figures.stage = state->stage;
    harm_skip_passed(run, state);
    c->survey_box = state->box;
    if (from_input)
        survey_block(&run->input.atoms, c);
    return from_input || checkpoint_visit_atoms(&run->store.kept[0], survey_block, c, err);
}

static bool open_parts(struct run *run, struct policy policy, struct error *err)
{
    if (!make_coordinator(run, policy, err))
        return false;
    run->cluster = cluster_open(&run->options->cluster, run->base, run_listener(run), err);
    if (run->cluster == NULL)
        return false;
    run_learn_hosts(run, true);
    if (run->folder == NULL)
        return true;
    run->control = control_serve(run->folder, run->base, requests_take, run, err);
    return run->control != NULL && harm_check_options(run, err);
}

/* After a stop, the files end where the checkpoint does. After a failure, they show how it came about. */
static void finish_results(struct run *run)
{
    struct error err;
    if (!run->settled || run->results == NULL || run->status == STATUS_FINISHED)
        return;
    store_abandon(&run->store);
    if (run->status != STATUS_STOPPED) {
        (void)results_flush(run->results, &err);
    } else if (run->store.kept_count > 0 && !results_rewind(run->results, &run->store.kept[0].ledger, &err)) {
        run->status = STATUS_FAILED;
        run->err = err;
    }
}

void run_drive(struct run *run, struct policy policy)
{
    struct error err;
    run->base = cluster_event_base_new();
    struct event *signals = signals_watch(run), *tick = event_new(run->base, -1, EV_PERSIST, on_tick, run);
    REQUIRE(tick != NULL && event_add(tick, &TICK) == 0);
    if (!open_parts(run, policy, &err))
        run_end(run, STATUS_BAD_INPUT, err.text);
    else if (run->folder != NULL)
        folder_announce(run);
    run_tell(run, (struct coordinator_event){.kind = EVENT_TICK});
    if (!run->ended)
        REQUIRE(event_base_dispatch(run->base) == 0);

    if (run->figures.last_step_at == 0)
        run->figures.last_step_at = clock_now();
    cluster_close(run->cluster);
    run->cluster = NULL;
    finish_results(run);
    if (run->folder != NULL && run->status != STATUS_BAD_INPUT)
        records_close(run);
    terminal_sum_up(run);
    requests_reply_all(run, &run->peek.askers, STATUS_FAILED, "the run has ended");
    bool failed = run->status == STATUS_FAILED || run->status == STATUS_BAD_INPUT;
    requests_reply_all(run, &run->stoppers, failed ? STATUS_FAILED : STATUS_FINISHED,
                       failed ? run->err.text : status_state(run));
    control_close(run->control);
    event_free(tick);
    event_free(signals);
    event_base_free(run->base);
    run->base = NULL;
}
