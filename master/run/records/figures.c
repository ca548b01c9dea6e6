/* How fast the run goes, and where its time goes. */
#include <math.h>

#include "common/clock.h"
#include "master/run/run.h"

static const double SMOOTHING_SECONDS = 2, FIRST_IMBALANCE_INTERVAL = 0.5;

enum { MOST_HISTORY = 240 };

static void add_load(struct load *total, const struct load *load)
{
    total->seconds += load->seconds;
    total->waited += load->waited;
    total->cpu += load->cpu;
    total->replica_seconds += load->replica_seconds;
    total->checkpoint_seconds += load->checkpoint_seconds;
    total->output_seconds += load->output_seconds;
    total->messages += load->messages;
    total->bytes += load->bytes;
}

void figures_begin_epoch(struct run *run)
{
    struct figures *figures = &run->figures;
    if (figures->first_step_at == 0) {
        figures->first_step_at = clock_now();
        terminal_show_layout(run);
    }
    figures->last_step_at = 0;
    figures->of_epoch = (struct load){0};
}

void figures_add_load(struct run *run, int task, const struct load *load, const int64_t *tally)
{
    struct figures *figures = &run->figures;
    add_load(&figures->total, load);
    add_load(&figures->of_epoch, load);
    for (int i = 0; i < TALLY_COUNT; i++)
        figures->tally[i] += tally[i];
    if (task != 0 || load->steps == 0 || load->seconds <= 0)
        return;
    double weight = figures->steps_per_second > 0 ? fmin(1, load->seconds / SMOOTHING_SECONDS) : 1;
    figures->steps_per_second += weight * ((double)load->steps / load->seconds - figures->steps_per_second);
}

void figures_add_snapshot(struct run *run, uint64_t gate, double freeze)
{
    struct figures *figures = &run->figures;
    figures->last_step_at =
        gate & GATE_END || (gate & GATE_HOLD && run->coordinator->stopping) ? clock_now() : 0;
    if (gate & GATE_REPLICATE) {
        figures->replicas++;
        figures->replica_freezes += freeze;
    }
}

/* The history covers the whole sitting: when it is full, every second point goes. */
void figures_tick(struct run *run)
{
    struct figures *figures = &run->figures;
    const struct coordinator *c = run->coordinator;
    json_t *history = figures->imbalance_history;
    figures->imbalance_interval = fmax(figures->imbalance_interval, FIRST_IMBALANCE_INTERVAL);
    if (c->phase != PHASE_STEPPING || c->load_count > 0 || c->tables.tasks[0].load.steps == 0 ||
        clock_now() - figures->imbalance_at < figures->imbalance_interval)
        return;
    figures->imbalance_at = clock_now();
    json_array_append_new(
        history, json_pack("[I, f]", (json_int_t)c->step, round(1000 * tables_imbalance(&c->tables)) / 1000));
    if (json_array_size(history) < MOST_HISTORY)
        return;
    for (size_t i = 0; i < json_array_size(history); i++)
        json_array_remove(history, i);
    figures->imbalance_interval *= 2;
}

double figures_loop_seconds(const struct run *run)
{
    return run->figures.first_step_at > 0 ? run->figures.last_step_at - run->figures.first_step_at : 0;
}

double figures_atom_steps_per_second(const struct run *run)
{
    double seconds = figures_loop_seconds(run),
           steps = (double)(run->coordinator->step - run->coordinator->first_step);
    return seconds > 0 ? (double)run->input.job.atom_count * steps / seconds : 0;
}

double figures_seconds_left(const struct run *run)
{
    return (double)(run->coordinator->last_step - run->coordinator->step) / run->figures.steps_per_second;
}

int64_t figures_planned_atoms(const struct run *run, int task)
{
    const struct plan *plan = &run->coordinator->opened_plan;
    double before = 0, total = 0;
    for (int other = 0; other < plan->tasks; other++) {
        before += other < task ? plan->share[other] : 0;
        total += plan->share[other];
    }
    double atoms_a_share = (double)run->input.job.atom_count / total;
    return llround((before + plan->share[task]) * atoms_a_share) - llround(before * atoms_a_share);
}

enum simd_level figures_narrowest_simd(const struct run *run)
{
    const struct tables *tables = &run->coordinator->tables;
    enum simd_level narrowest = tables->hosts[tables->tasks[0].host].facts.simd;
    for (const struct task *task = tables->tasks; task < tables->tasks + tables->task_count; task++)
        if (tables->hosts[task->host].facts.simd < narrowest)
            narrowest = tables->hosts[task->host].facts.simd;
    return run->options->cluster.simd_given ? run->options->cluster.simd : narrowest;
}
