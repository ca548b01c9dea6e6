/* The step loop. A snapshot is only ever taken at a gate: after a step's output, and before a stage's closing
 * output, so that a stage which is given more steps has the bytes of one that always had them. */
#include "worker/analysis/analysis.h"
#include "worker/task/worker.h"

bool export_view(struct worker *worker, unsigned view, struct columns *out)
{
    if (!worker->kind->export(worker->engine, view, out, &worker->err))
        return false;
    worker->meter.load.atoms = (int64_t)out->rows;
    return true;
}

const struct columns *borrow_view(struct worker *worker, bool with_velocities)
{
    const struct columns *atoms = worker->kind->lend(worker->engine, with_velocities);
    worker->meter.load.atoms = (int64_t)atoms->rows;
    return atoms;
}

static bool open_engine(struct worker *worker, struct columns *atoms)
{
    worker->kind = job_has_hard_spheres(&worker->job) ? &sphere_engine : &force_engine;
    worker->meter.load.atoms = (int64_t)atoms->rows;
    worker->engine = worker->kind->open(&worker->setup, atoms, &worker->err);
    return worker->engine != NULL;
}

void close_engine(struct worker *worker)
{
    if (worker->engine != NULL)
        worker->kind->close(worker->engine);
    worker->engine = NULL;
}

static void enter_next_stage(struct state *state, const struct job *job)
{
    state->stage_start_time = state_time(state, job);
    state->stage_start = state->step;
    state->stage++;
    state->stage_done = state->thermo_fresh = false;
    columns_free(&state->stage_values);
}

/* Opens the engine anew, with the columns that the stage's samples need. */
static bool reopen_engine(struct worker *worker, bool next_stage)
{
    struct columns atoms = {0};
    bool ok = export_view(worker, VIEW_CHECKPOINT, &atoms) && export_view(worker, VIEW_ATOMS, &worker->view);
    close_engine(worker);
    if (ok && next_stage)
        enter_next_stage(worker->state, &worker->job);
    if (ok)
        analysis_begin_stage(&worker->setup, &atoms, &worker->view);
    columns_free(&worker->view);
    ok = ok && team_deal_by_position(worker->team, &atoms, worker->setup.layout, &worker->state->box) &&
         open_engine(worker, &atoms);
    columns_free(&atoms);
    return ok;
}

static bool begin_run(struct worker *worker, struct columns *atoms)
{
    /* Spheres from a checkpoint are not yet where they are now. */
    if (columns_find(atoms, COLUMN_AGE) != NULL)
        return open_engine(worker, atoms) && reopen_engine(worker, false) && output_first(worker);
    analysis_begin_stage(&worker->setup, atoms, atoms);
    return open_engine(worker, atoms) && output_first(worker);
}

static bool is_last_stage(const struct worker *worker)
{
    return worker->state->stage == worker->job.stage_count - 1;
}

/* Every task finds the same, without a word. */
static uint64_t reasons_to_hold(const struct worker *worker, bool stepped)
{
    const struct state *state = worker->state;
    const struct assignment *assignment = &worker->assignment;
    int64_t keep_every = present_stage(worker)->output.snapshot.every;
    uint64_t reasons = 0;
    if (stepped && keep_every > 0 && state->step % keep_every == 0)
        reasons |= GATE_KEEP;
    if (is_last_stage(worker) && state_stage_is_over(state, &worker->job))
        reasons |= GATE_END;
    if (state->step >= assignment->goal_step && state->stage >= assignment->goal_stage)
        reasons |= GATE_GOAL;
    return reasons != 0 ? reasons | GATE_HOLD : 0;
}

static bool pass_gate(struct worker *worker, uint64_t gate)
{
    if (gate & GATE_PEEK && !output_peek(worker, gate))
        return false;
    if (gate & GATE_HOLD)
        return snapshot_hold(worker, gate);
    if (gate & GATE_MEASURE)
        meter_report(worker);
    return !(gate & (GATE_REPLICATE | GATE_SAVE)) ||
           snapshot_take(worker, gate & (GATE_REPLICATE | GATE_SAVE));
}

static bool extend_trail(struct worker *worker)
{
    struct columns *view = &worker->view;
    if (!export_view(worker, VIEW_ATOMS, view))
        return false;
    put_i64(&worker->trail,
            (int64_t)column_digest(columns_find(view, COLUMN_POSITION), atoms_view(view).id, 0, view->rows));
    return true;
}

static bool take_step(struct worker *worker)
{
    struct state *state = worker->state;
    if (!link_listen(worker) || !journal_keep_pace(worker, output_has_frame(worker, state->step + 1)))
        return false;
    uint64_t gate = worker->heard.orders;
    worker->heard.orders = 0;
    if (worker->snapshots.awaited > 0 || worker->snapshots.copying != NULL)
        gate |= GATE_AWAITED;
    if (is_first_task(worker) && meter_is_due(worker))
        gate |= GATE_MEASURE;
    team_carry(worker->team, gate);

    if (!worker->kind->advance(worker->engine, output_views(worker, state->step + 1), &worker->err))
        return false;
    state->step++;
    state->thermo_fresh = false;
    worker->meter.load.steps++;
    atomic_store_explicit(&worker->shown->step, state->step, memory_order_relaxed);

    gate = team_carried(worker->team) | reasons_to_hold(worker, true);
    return output_step(worker) && (!worker->assignment.trail || extend_trail(worker)) &&
           snapshots_move(worker, gate) && pass_gate(worker, gate);
}

static bool begin_stepping(struct worker *worker, struct columns *atoms)
{
    bool fresh = !worker->state->started;
    if (!(fresh ? begin_run(worker, atoms) : open_engine(worker, atoms)))
        return false;
    worker->state->started = true;
    if (!team_reduce(worker->team, (struct reduction){0}))
        return false;
    journal_add(worker, ENTRY_STEPPING, &(struct bytes){0});
    meter_restart(worker);
    /* The snapshot's copies lie where the old layout put them. */
    if (worker->assignment.snapshot != FROM_DISK)
        return snapshot_take(worker, GATE_REPLICATE);
    /* Any other checkpoint has been through its gate. */
    return !fresh || pass_gate(worker, reasons_to_hold(worker, false));
}

bool run_stages(struct worker *worker, struct columns *atoms)
{
    if (!begin_stepping(worker, atoms))
        return false;
    for (;;) {
        while (!state_stage_is_over(worker->state, &worker->job))
            if (!take_step(worker))
                return false;
        if (!journal_keep_pace(worker, is_last_stage(worker)) || !output_stage_end(worker))
            return false;
        if (is_last_stage(worker))
            return output_final(worker);
        if (!reopen_engine(worker, true) || !output_stage_begin(worker) ||
            !pass_gate(worker, reasons_to_hold(worker, false)))
            return false;
    }
}
