/* The pool of worker processes. A worker lives while it is a task, is meant to become one, or holds a piece
 * of a snapshot that counts. */
#include "master/coordinator/internal.h"

int worker_by_tid(const struct coordinator *c, int tid)
{
    for (int worker = 0; worker < c->worker_end; worker++)
        if (c->workers[worker].ticket != 0 && c->workers[worker].tid == tid)
            return worker;
    return NONE;
}

int worker_by_ticket(const struct coordinator *c, int ticket)
{
    for (int worker = 0; worker < c->worker_end; worker++)
        if (c->workers[worker].ticket == ticket)
            return worker;
    return NONE;
}

void on_worker_ready(struct coordinator *c, event_in event)
{
    int worker = worker_by_ticket(c, event->ticket);
    if (worker == NONE) {
        act(c, ACTION_KILL)->tid = event->tid;
        return;
    }
    c->workers[worker].tid = event->tid;
    c->workers[worker].pid = event->pid;
    c->workers[worker].slot = event->slot;
}

static bool epoch_needs(const struct coordinator *c, int tid)
{
    const struct assignment *assignment = &c->assignment;
    int needed = c->phase == PHASE_OPENING ? assignment->member_count : assignment->layout.tasks;
    for (int member = 0; coordinator_has_epoch(c) && member < needed; member++)
        if (assignment->members[member].tid == tid)
            return true;
    return false;
}

void forget_worker(struct coordinator *c, int worker)
{
    if (epoch_needs(c, c->workers[worker].tid))
        break_epoch(c);
    forget_holder(&c->replica, worker);
    forget_holder(&c->held, worker);
    for (int task = 0; task < c->tables.task_count; task++) {
        if (c->task_worker[task] == worker) {
            c->task_worker[task] = NONE;
            c->tables.tasks[task].tid = NO_TID;
            c->tables.tasks[task].pid = 0;
        }
    }
    c->workers[worker] = (struct worker_entry){0};
}

void kill_worker(struct coordinator *c, int worker)
{
    act(c, ACTION_KILL)->tid = c->workers[worker].tid;
    forget_worker(c, worker);
}

/* NONE while the pool is full of workers on their way out. */
static int spawn_worker(struct coordinator *c, int host)
{
    int worker = worker_by_ticket(c, 0);
    if (worker == NONE && c->worker_end == MAX_WORKERS)
        return NONE;
    if (worker == NONE)
        worker = c->worker_end++;
    c->workers[worker] = (struct worker_entry){.ticket = ++c->last_ticket, .host = host};
    struct action *spawn = act(c, ACTION_SPAWN);
    spawn->host = host;
    spawn->ticket = c->last_ticket;
    return worker;
}

static int free_worker_on(const struct coordinator *c, int host, const bool *needed)
{
    int best = NONE;
    for (int worker = 0; worker < c->worker_end; worker++)
        if (c->workers[worker].ticket != 0 && c->workers[worker].host == host && !needed[worker] &&
            (best == NONE || c->workers[best].tid == NO_TID))
            best = worker;
    return best;
}

static void mark_holders(const struct snapshot *snapshot, bool *needed)
{
    for (int piece = 0; snapshot->number != 0 && piece < snapshot->pieces; piece++)
        for (int copy = 0; copy < 2; copy++)
            if (snapshot->holders[piece][copy] != NONE)
                needed[snapshot->holders[piece][copy]] = true;
}

static void kill_needless(struct coordinator *c, bool *needed)
{
    mark_holders(&c->replica, needed);
    mark_holders(&c->held, needed);
    for (int task = 0; coordinator_has_epoch(c) && task < c->tables.task_count; task++)
        needed[c->task_worker[task]] = true;
    for (int worker = 0; worker < c->worker_end; worker++)
        if (c->workers[worker].tid != NO_TID && !needed[worker])
            kill_worker(c, worker);
}

bool staff_plan(struct coordinator *c, int chosen[MAX_TASKS])
{
    const struct plan *plan = &c->plan;
    bool needed[MAX_WORKERS] = {false}, ready = true;
    for (int task = 0; task < plan->tasks; task++) {
        int worker = task < c->tables.task_count ? c->task_worker[task] : NONE;
        chosen[task] = worker != NONE && c->workers[worker].host == plan->host[task] ? worker : NONE;
        if (chosen[task] != NONE)
            needed[worker] = true;
    }
    for (int task = 0; task < plan->tasks; task++) {
        if (chosen[task] == NONE)
            chosen[task] = free_worker_on(c, plan->host[task], needed);
        if (chosen[task] == NONE)
            chosen[task] = spawn_worker(c, plan->host[task]);
        if (chosen[task] != NONE)
            needed[chosen[task]] = true;
        ready &= chosen[task] != NONE && c->workers[chosen[task]].tid != NO_TID;
    }
    kill_needless(c, needed);
    return ready;
}
