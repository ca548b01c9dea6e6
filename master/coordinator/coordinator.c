#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "master/coordinator/internal.h"

/* Until they are measured. */
static const double REPLICA_SECONDS_AN_ATOM = 25e-9, SAVE_SECONDS_AN_ATOM = 200e-9, SYNC_SECONDS = 5e-3;

/* Whatever the faults are: a deadlock, say, or a daemon that runs out of memory. */
enum { MOST_FUTILE_EPOCHS = 50 };

struct coordinator *coordinator_new(struct policy policy, int64_t step, int64_t last_step, double now)
{
    struct coordinator *c = allocate(1, sizeof *c);
    c->policy = policy;
    c->step = c->first_step = c->disk_step = c->safe_step = step;
    c->last_step = last_step;
    c->now = c->started_at = c->saved_at = now;
    c->stop_deadline = INFINITY;
    c->balancer = balancer_new(policy.workload);
    c->replica_seconds = REPLICA_SECONDS_AN_ATOM * (double)policy.workload.atoms;
    c->save_seconds = SYNC_SECONDS + SAVE_SECONDS_AN_ATOM * (double)policy.workload.atoms;
    return c;
}

void coordinator_free(struct coordinator *c)
{
    if (c == NULL)
        return;
    for (int task = 0; task < MAX_TASKS; task++)
        free(c->tables.tasks[task].neighbours);
    balancer_free(c->balancer);
    audit_forget(&c->audit);
    bytes_free(&c->survey);
    state_free(&c->assignment.state);
    columns_free(&c->assignment.shape);
    free(c->actions);
    free(c);
}

void coordinator_know_host(struct coordinator *c, const char *name, int speed, bool wanted)
{
    REQUIRE(c->tables.host_count < MAX_HOSTS);
    struct hostName *host = &c->tables.hosts[c->tables.host_count++];
    (void)snprintf(host->name, sizeof host->name, "%s", name);
    host->speed = speed;
    host->state = wanted ? HOST_LOST : HOST_IDLE; /* a lost host is started once its time has come */
}

int coordinator_find_host(const struct coordinator *c, const char *name)
{
    for (int host = 0; host < c->tables.host_count; host++)
        if (strcmp(host_name(c, host), name) == 0)
            return host;
    return NONE;
}

bool coordinator_has_epoch(const struct coordinator *c)
{
    return c->phase >= PHASE_OPENING && c->phase <= PHASE_CLOSING;
}

static bool some_host_is_starting(const struct coordinator *c)
{
    for (int host = 0; host < c->tables.host_count; host++)
        if (c->tables.hosts[host].state == HOST_STARTING)
            return true;
    return false;
}

/* A stop waits only for steps that a checkpoint can still save. */
static bool can_stop_now(const struct coordinator *c)
{
    const struct snapshot *newest = newest_snapshot(c);
    return c->now >= c->stop_deadline ||
           (c->phase <= PHASE_OPENING && (newest == NULL || newest->step <= c->disk_step));
}

static void pursue_plan(struct coordinator *c)
{
    if (c->stopping && can_stop_now(c)) {
        act_end(c, STATUS_STOPPED, "stopped");
        return;
    }
    if (c->futile_epochs > MOST_FUTILE_EPOCHS) {
        act_end(c, STATUS_FAILED,
                "%d faults in a row have kept the run from getting past step %" PRId64
                "; events.jsonl lists them",
                c->futile_epochs, c->safe_step);
        return;
    }
    bool any_usable = tend_hosts(c);
    if (c->phase == PHASE_STARTING && !some_host_is_starting(c))
        c->phase = PHASE_GATHERING;
    if (c->phase == PHASE_STARTING || !any_usable)
        return;
    if (c->hosts_changed) {
        balancer_place(c->balancer, &c->tables, &c->plan);
        c->hosts_changed = false;
        c->plan_is_new = c->cuts_are_new = true;
        (void)snprintf(c->plan_reason, sizeof c->plan_reason, "the hosts have changed");
    }

    int chosen[MAX_TASKS];
    bool staffed = staff_plan(c, chosen);
    release_idle_hosts(c);
    if (c->phase == PHASE_GATHERING && staffed)
        begin_epoch(c, chosen);
    else if (c->phase == PHASE_STEPPING)
        order_next_gate(c, staffed);
    answer_requests(c);
}

static void take_event(struct coordinator *c, event_in event)
{
    switch (event->kind) {
    case EVENT_TICK:
        break;
    case EVENT_HOST_UP:
        on_host_up(c, event);
        break;
    case EVENT_HOST_LOST:
        on_host_lost(c, event);
        break;
    case EVENT_WORKER_READY:
        on_worker_ready(c, event);
        break;
    case EVENT_WORKER_UNBORN:
        on_worker_unborn(c, event);
        break;
    case EVENT_WORKER_ENDED:
        on_worker_ended(c, event);
        break;
    case EVENT_LINK_CUT:
        on_link_cut(c, event);
        break;
    case EVENT_ALL_STUCK:
        on_all_stuck(c);
        break;
    case EVENT_STOP:
        c->stopping = true;
        c->stop_deadline = fmin(c->stop_deadline, event->deadline);
        break;
    case EVENT_MIGRATE:
    case EVENT_DRAIN:
    case EVENT_ADD_HOST:
        on_request(c, event);
        break;
    case EVENT_STEPPING:
        on_stepping(c);
        break;
    case EVENT_PROGRESS:
        c->step = event->step;
        c->last_step = event->last_step;
        break;
    case EVENT_SNAPSHOT:
        on_snapshot(c, event);
        break;
    case EVENT_REPLICA:
        on_replica(c, event);
        break;
    case EVENT_SAVED:
        on_saved(c, event);
        break;
    case EVENT_HELD:
        on_held(c, event);
        break;
    case EVENT_LOAD:
        on_load(c, event);
        break;
    case EVENT_FAILURE:
        on_failure(c, event);
        break;
    case EVENT_FINISHED:
        act_end(c, STATUS_FINISHED, "finished");
        break;
    }
}

void coordinator_step(struct coordinator *c, const struct coordinator_event *event)
{
    c->action_count = 0;
    c->now = event->now;
    if (c->phase == PHASE_ENDED || (event->kind >= FIRST_EPOCH_EVENT && event->epoch != c->epoch))
        return;
    take_event(c, event);
    /* Loads come from every task, and the next tick acts on them. */
    if (c->phase != PHASE_ENDED && event->kind != EVENT_LOAD)
        pursue_plan(c);
}
