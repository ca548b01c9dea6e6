/* Lost workers, and telling bad luck from a bad host and from a run that cannot go on. */
#include <inttypes.h>
#include <math.h>

#include "master/coordinator/internal.h"

/* A kill from outside is seldom the host's fault, unless it keeps coming, as from a lack of memory. */
static const double CRASH_WEIGHT = 1, KILL_WEIGHT = 0.25, TOO_MANY_FAILURES = 2.6, HOPELESS_FAILURES = 8;
static const double FADING_SECONDS = 300, WORSE_THAN_OTHERS = 4;

void break_epoch(struct coordinator *c)
{
    if (!c->recovering)
        c->fault_at = c->now;
    c->recovering = true;
    c->futile_epochs++;
    audit_forget(&c->audit);
    end_epoch(c);
}

void ban_host(struct coordinator *c, int host, const char *why)
{
    if (c->tables.hosts[host].state != HOST_UP || !has_other_host_up(c, host))
        return;
    retire_host(c, host, HOST_BANNED);
    act_record(c, "host-excluded", "%s is left out: %s", host_name(c, host), why)->host = host;
}

static double failures_of(const struct coordinator *c, int host)
{
    const struct host_life *life = &c->lives[host];
    return life->failures * exp((life->failures_at - c->now) / FADING_SECONDS);
}

static void count_against(struct coordinator *c, int host, double weight)
{
    struct host_life *life = &c->lives[host];
    life->failures = failures_of(c, host) + weight;
    life->failures_at = c->now;
    double least = INFINITY;
    for (int other = 0; other < c->tables.host_count; other++)
        if (other != host && c->tables.hosts[other].state == HOST_UP)
            least = fmin(least, failures_of(c, other));
    if (life->failures > TOO_MANY_FAILURES && life->failures > WORSE_THAN_OTHERS * least)
        ban_host(c, host, "its workers keep failing");
}

/* True if the same step has now ended tasks too often, wherever they ran. */
static bool is_crash_loop(struct coordinator *c, int host, event_in event)
{
    if (c->deaths.count == 0 || c->deaths.step != event->step) {
        c->deaths.step = event->step;
        c->deaths.count = 0;
        c->deaths.weight = 0;
        c->deaths.host = host;
        c->deaths.several_hosts = false;
    }
    c->deaths.count++;
    c->deaths.several_hosts |= host != c->deaths.host;
    c->deaths.weight += event->crashed ? CRASH_WEIGHT : KILL_WEIGHT;
    if (c->deaths.weight < TOO_MANY_FAILURES)
        return false;
    if (c->deaths.several_hosts || !has_other_host_up(c, host))
        return true;
    ban_host(c, host, "its workers keep failing at one step");
    return false;
}

static int task_of(const struct coordinator *c, int worker)
{
    for (int task = 0; task < c->tables.task_count; task++)
        if (c->task_worker[task] == worker)
            return task;
    return NONE;
}

void on_worker_ended(struct coordinator *c, event_in event)
{
    int worker = worker_by_tid(c, event->tid);
    if (worker == NONE)
        return;
    int host = c->workers[worker].host, task = task_of(c, worker);
    bool ends_epoch = task != NONE && coordinator_has_epoch(c);
    if (task != NONE) {
        struct action *record =
            act_record(c, "task-lost", "task %d on %s is lost: %s", task, host_name(c, host), event->text);
        record->task = task;
        record->host = host;
    }
    forget_worker(c, worker);
    if (ends_epoch && is_crash_loop(c, host, event))
        act_end(c, STATUS_FAILED,
                "tasks ended %d times in a row after step %" PRId64 ", last task %d on %s: %s",
                c->deaths.count, event->step, task, host_name(c, host), event->text);
    else
        count_against(c, host, event->crashed ? CRASH_WEIGHT : KILL_WEIGHT);
}

void on_worker_unborn(struct coordinator *c, event_in event)
{
    int worker = worker_by_ticket(c, event->ticket);
    if (worker == NONE)
        return;
    int host = c->workers[worker].host;
    forget_worker(c, worker);
    count_against(c, host, CRASH_WEIGHT);
    bool first_start = c->epoch == 0 && !c->policy.resumed;
    if (c->lives[host].failures > (first_start ? TOO_MANY_FAILURES : HOPELESS_FAILURES) &&
        (first_start || !has_other_host_up(c, host)))
        act_end(c, first_start ? STATUS_BAD_INPUT : STATUS_FAILED, "cannot start a worker on %s: %s",
                host_name(c, host), event->text);
    else if (c->lives[host].failures > HOPELESS_FAILURES)
        ban_host(c, host, event->text);
}

void on_all_stuck(struct coordinator *c)
{
    if (!coordinator_has_epoch(c))
        return;
    act_record(c, "task-lost", "every task waits for another, so all are replaced");
    break_epoch(c);
    for (int worker = 0; worker < c->worker_end; worker++)
        if (c->workers[worker].tid != NO_TID)
            kill_worker(c, worker);
}

void on_failure(struct coordinator *c, event_in event)
{
    /* Under audit, a failure has to repeat to be believed: a flipped bit can blow a run up too. */
    if (c->audit.running && audit_doubts_failure(&c->audit, event->step, c->tables.tasks[event->task].host))
        end_epoch(c);
    else
        act_end(c, STATUS_FAILED, "after step %" PRId64 ": %s", event->step, event->text);
}
