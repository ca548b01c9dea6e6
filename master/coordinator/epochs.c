/* The one mechanism for change: put this checkpoint on this layout. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/memory.h"
#include "master/coordinator/internal.h"

/* Rounds are cut short by holds, and too noisy then to judge by. */
static const double SHORTEST_ROUND_SECONDS = 0.15;

void end_epoch(struct coordinator *c)
{
    c->epoch++; /* drops whatever is still in flight */
    c->phase = PHASE_GATHERING;
    c->awaited = 0;
}

static void cut_box(struct coordinator *c)
{
    struct layout *layout = &c->assignment.layout;
    layout_cut(layout, c->plan.tasks, c->plan.share, (struct sample *)c->survey.data,
               c->survey.size / sizeof(struct sample), &c->survey_box);
    for (int id = 0; id < layout->tasks; id++) {
        struct task *task = &c->tables.tasks[id];
        task->brick = layout_brick(layout, &c->survey_box, id);
        task->neighbours = reallocate(task->neighbours, (size_t)layout->tasks, sizeof *task->neighbours);
        task->neighbour_count =
            layout_neighbours(layout, &c->survey_box, id, c->policy.reach, task->neighbours);
    }
    c->cuts_are_new = false;
}

static struct member member_of(const struct worker_entry *worker)
{
    return (struct member){worker->tid, worker->host, worker->slot};
}

static void fill_tables(struct coordinator *c, const int *chosen, int rotation)
{
    struct tables *tables = &c->tables;
    tables->task_count = c->assignment.member_count = c->plan.tasks;
    for (int host = 0; host < tables->host_count; host++)
        tables->hosts[host].task_count = 0;
    for (int id = 0; id < tables->task_count; id++) {
        c->task_worker[id] = chosen[(id + rotation) % tables->task_count];
        const struct worker_entry *worker = &c->workers[c->task_worker[id]];
        struct task *task = &tables->tasks[id];
        struct hostName *host = &tables->hosts[worker->host];
        task->id = id;
        task->tid = worker->tid;
        task->pid = worker->pid;
        task->host = worker->host;
        task->load = (struct load){0};
        host->tasks[host->task_count++] = id;
        c->assignment.members[id] = member_of(worker);
        c->has_load[id] = false;
    }
    c->load_count = 0;
}

/* Lower is better: another host, then few copies held already, then a neighbour, whose route is open. */
static int holder_cost(const struct coordinator *c, const struct task *owner, int other, const int *held)
{
    enum { FAR = 1, EACH_COPY = 2, SAME_HOST = 4 * MAX_TASKS };
    int cost = EACH_COPY * held[other] + FAR + SAME_HOST * (c->tables.tasks[other].host == owner->host);
    for (int i = 0; i < owner->neighbour_count; i++)
        cost -= FAR * (owner->neighbours[i] == other);
    return cost;
}

static void choose_holders(struct coordinator *c)
{
    int tasks = c->tables.task_count, held[MAX_TASKS] = {0};
    for (int id = 0; id < tasks; id++) {
        int best = NO_HOLDER, least = INT32_MAX;
        for (int other = (id + 1) % tasks; other != id; other = (other + 1) % tasks) {
            int cost = holder_cost(c, &c->tables.tasks[id], other, held);
            if (cost < least) {
                least = cost;
                best = other;
            }
        }
        c->assignment.holder[id] = best;
        if (best != NO_HOLDER)
            held[best]++;
    }
}

static void choose_givers(struct coordinator *c, const struct snapshot *snapshot)
{
    struct assignment *assignment = &c->assignment;
    int member[MAX_WORKERS];
    for (int worker = 0; worker < c->worker_end; worker++)
        member[worker] = NONE;
    for (int task = 0; task < c->tables.task_count; task++)
        member[c->task_worker[task]] = task;
    assignment->piece_count = snapshot != NULL ? snapshot->pieces : 0;
    for (int piece = 0; piece < assignment->piece_count; piece++) {
        const int *holders = snapshot->holders[piece];
        int giver = holders[0] != NONE ? holders[0] : holders[1];
        if (member[giver] == NONE) {
            member[giver] = assignment->member_count++;
            assignment->members[member[giver]] = member_of(&c->workers[giver]);
        }
        assignment->giver[piece] = member[giver];
    }
}

/* Each run of an audit moves every task on by one host. */
static int audit_rotation(const struct coordinator *c)
{
    int rotation = 0, tasks = c->plan.tasks;
    for (int run = 0; run < c->audit.attempts; run++) {
        int host = c->plan.host[rotation], moved = 0;
        while (moved < tasks && c->plan.host[(rotation + moved) % tasks] == host)
            moved++;
        rotation = (rotation + (moved < tasks ? moved : 1)) % tasks;
    }
    return rotation;
}

void begin_epoch(struct coordinator *c, const int chosen[MAX_TASKS])
{
    struct assignment *assignment = &c->assignment;
    const struct snapshot *snapshot = newest_snapshot(c);
    if (snapshot == NULL)
        c->replica.number = c->held.number = 0;
    c->step = snapshot != NULL ? snapshot->step : c->disk_step;
    /* Runs on different layouts cannot be compared task by task. */
    if (c->plan_is_new)
        audit_forget(&c->audit);
    if (!c->audit.running && audit_is_due(c))
        audit_begin(&c->audit, c->step);
    if (c->cuts_are_new)
        cut_box(c);
    fill_tables(c, chosen, audit_rotation(c));
    choose_holders(c);
    choose_givers(c, snapshot);
    assignment->epoch = ++c->epoch;
    assignment->snapshot = snapshot != NULL ? snapshot->number : FROM_DISK;
    assignment->spared = c->replica.number;
    assignment->trail = c->audit.running;
    assignment->goal_step = c->audit.running ? c->audit.goal : c->policy.goal_step;
    assignment->goal_stage = c->audit.running ? 0 : c->policy.goal_stage;
    c->awaited = snapshot != NULL ? GATE_REPLICATE : 0; /* tasks begin with one by themselves */
    c->opened_plan = c->plan;
    memcpy(c->opened_reason, c->plan_reason, sizeof c->opened_reason);
    c->plan_reason[0] = '\0';
    c->plan_is_new = false;
    c->phase = PHASE_OPENING;
    act(c, ACTION_ASSIGN);
}

static void record_recovery(struct coordinator *c)
{
    bool from_disk = c->assignment.snapshot == FROM_DISK;
    struct action *record =
        act_record(c, "recovered", "recovered from the %s of step %" PRId64 ", on %d task%s",
                   from_disk ? "checkpoint" : "replicas", c->step, c->tables.task_count,
                   c->tables.task_count == 1 ? "" : "s");
    record->source = from_disk ? "disk" : "replica";
    record->seconds = c->now - c->fault_at;
    c->recoveries++;
    c->disk_recoveries += from_disk;
}

static void record_changes(struct coordinator *c)
{
    const struct plan *old = &c->running_plan, *new = &c->opened_plan;
    c->change_seconds = c->now - c->frozen_at;
    for (int task = 0; task < old->tasks && task < new->tasks; task++) {
        if (old->host[task] == new->host[task])
            continue;
        struct action *record = act_record(c, "migrated", "task %d has moved from %s to %s", task,
                                           host_name(c, old->host[task]), host_name(c, new->host[task]));
        record->task = task;
        record->host = old->host[task];
        record->to_host = new->host[task];
        record->seconds = c->change_seconds;
        c->migrations++;
    }
    if (c->opened_reason[0] != '\0')
        act_record(c, "rebalanced", "new cuts for %d task%s: %s", new->tasks, new->tasks == 1 ? "" : "s",
                   c->opened_reason)
            ->seconds = c->change_seconds;
}

void on_stepping(struct coordinator *c)
{
    if (c->recovering)
        record_recovery(c);
    else if (c->running_plan.tasks > 0)
        record_changes(c);
    c->running_plan = c->opened_plan;
    c->recovering = false;
    c->phase = PHASE_STEPPING;
    c->replica_at = c->stepping_at = c->now;
}

static void review_balance(struct coordinator *c)
{
    const struct load *first = &c->tables.tasks[0].load;
    for (int task = 0; task < c->tables.task_count; task++)
        if (c->tables.tasks[task].load.steps != first->steps)
            return;
    if (first->steps == 0 || first->seconds < SHORTEST_ROUND_SECONDS)
        return;
    struct circumstances circumstances = {.now = c->now,
                                          .seconds_left = (double)(c->last_step - c->step) * first->seconds /
                                                          (double)first->steps,
                                          .change_seconds = c->change_seconds,
                                          .epoch = c->epoch};
    struct verdict verdict = balancer_review(c->balancer, &c->tables, circumstances, &c->plan);
    if (verdict.effect[0] != '\0')
        act_record(c, "balance-effect", "%s", verdict.effect)->gain = verdict.gain;
    if (verdict.change) {
        c->plan_is_new = c->cuts_are_new = true;
        memcpy(c->plan_reason, verdict.reason, sizeof c->plan_reason);
    }
}

void on_load(struct coordinator *c, event_in event)
{
    c->tables.tasks[event->task].load = *event->load;
    c->load_count += !c->has_load[event->task];
    c->has_load[event->task] = true;
    if (c->load_count < c->tables.task_count)
        return;
    memset(c->has_load, 0, sizeof c->has_load);
    c->load_count = 0;
    if (c->policy.balance && c->phase == PHASE_STEPPING && !c->plan_is_new && !c->audit.running &&
        c->request_count == 0)
        review_balance(c);
}
