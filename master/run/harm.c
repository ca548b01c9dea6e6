/* Faults on purpose: --inject, --chaos and `steadmd inject`. They are real signals, and the coordinator is
 * never told. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/random.h>

#include "common/clock.h"
#include "master/run/run.h"

/* Of --chaos's faults; the rest freeze a host, which takes seconds to notice. */
static const double KILLED_TASKS = 0.55, KILLED_HOSTS = 0.35;

static bool check_task(int task, int tasks, struct error *err)
{
    return task < tasks ||
           error_set(err, "there is no task %d; the run has %d, and ids count from 0", task, tasks);
}

bool harm_check_options(const struct run *run, struct error *err)
{
    const struct run_options *options = run->options;
    const struct coordinator *c = run->coordinator;
    int tasks = options->tasks > 0 ? options->tasks : c->plan.tasks;
    for (int i = run->next_fault; i < options->fault_count; i++) {
        const struct fault *fault = &options->faults[i];
        if (fault->step > c->last_step)
            return error_set(err, "--inject: the run ends at step %" PRId64 ", before step %" PRId64,
                             c->last_step, fault->step);
        if (fault->harm == HARM_KILL_TASK ? tasks > 0 && !check_task(fault->task, tasks, err)
                                          : requests_find_host(run, fault->host, err) == NONE)
            return error_set(err, "--inject: %s", err->text);
    }
    return true;
}

static bool kill_task(struct run *run, int id, struct error *err)
{
    const struct tables *tables = &run->coordinator->tables;
    if (!check_task(id, tables->task_count, err))
        return false;
    const struct task *task = &tables->tasks[id];
    if (task->tid == NO_TID)
        return error_set(err, "task %d is just being replaced", id);
    cluster_harm(run->cluster, HARM_KILL_TASK, task->host, task->tid, 0);
    record_event(run, "injected", NULL, "killed task %d on purpose", id);
    return true;
}

static bool harm_host(struct run *run, const struct fault *fault, struct error *err)
{
    static const char *const deeds[] = {
        [HARM_KILL_HOST] = "killed", [HARM_FREEZE_HOST] = "froze", [HARM_SLOW_HOST] = "slowed"};
    int host = requests_find_host(run, fault->host, err);
    if (host == NONE)
        return false;
    if (!run->coordinator->lives[host].connected)
        return error_set(err, "%s is not up", fault->host);
    cluster_harm(run->cluster, fault->harm, host, NO_TID, fault->factor);
    record_event(run, "injected", NULL, "%s %s on purpose", deeds[fault->harm], fault->host);
    return true;
}

bool harm_now(struct run *run, const struct fault *fault, struct error *err)
{
    return fault->harm == HARM_KILL_TASK ? kill_task(run, fault->task, err) : harm_host(run, fault, err);
}

int64_t harm_next_step(const struct run *run)
{
    return run->next_fault < run->options->fault_count ? run->options->faults[run->next_fault].step : NO_STEP;
}

void harm_skip_passed(struct run *run, const struct state *state)
{
    while (harm_next_step(run) < state->step + state->started)
        run->next_fault++;
}

void harm_at_step(struct run *run, int64_t step)
{
    struct error err;
    for (; harm_next_step(run) <= step; run->next_fault++) {
        run->harmed_at = clock_now();
        if (!harm_now(run, &run->options->faults[run->next_fault], &err))
            record_event(run, "warning", NULL, "a fault was not injected: %s", err.text);
    }
}

static struct fault random_fault(struct run *run)
{
    const struct tables *tables = &run->coordinator->tables;
    double kind = erand48(run->chaos_seed);
    struct fault fault = {.task = (int)(erand48(run->chaos_seed) * tables->task_count)};
    (void)snprintf(fault.host, sizeof fault.host, "%s", tables->hosts[tables->tasks[fault.task].host].name);
    /* Nothing would start the user's own daemons again. */
    fault.harm = kind < KILLED_TASKS || run->options->cluster.attach ? HARM_KILL_TASK
                 : kind < KILLED_TASKS + KILLED_HOSTS                ? HARM_KILL_HOST
                                                                     : HARM_FREEZE_HOST;
    return fault;
}

void harm_tick(struct run *run)
{
    struct error ignored;
    double now = clock_now();
    if (run->options->chaos == 0 || run->coordinator->phase != PHASE_STEPPING || now < run->chaos_at)
        return;
    if (run->chaos_at == 0) {
        REQUIRE(getentropy(run->chaos_seed, sizeof run->chaos_seed) == 0);
    } else {
        struct fault fault = random_fault(run);
        (void)harm_now(run, &fault, &ignored);
    }
    run->chaos_at = now + run->options->chaos * (0.5 + erand48(run->chaos_seed));
}
