/* Hosts come up, get lost, are tried again, and are released. */
#include <math.h>

#include "master/coordinator/internal.h"

static const double FIRST_BACKOFF = 2, HEALTHY_SECONDS = 60;
/* A host that the master can still reach would rejoin at once, before the others have stepped again. */
static const double BACKOFF_AFTER_CUT = 15;

enum { MASTER_HOST = 0, MOST_FAILED_STARTS = 5 };

void start_host(struct coordinator *c, int host)
{
    c->tables.hosts[host].state = HOST_STARTING;
    act(c, ACTION_START_HOST)->host = host;
}

void on_host_up(struct coordinator *c, event_in event)
{
    struct hostName *host = &c->tables.hosts[event->host];
    struct host_life *life = &c->lives[event->host];
    bool is_back = life->up_since > 0;
    host->facts = *event->facts;
    host->state = life->leaving ? HOST_DRAINED : HOST_UP;
    life->connected = true;
    life->up_since = c->now;
    life->failed_starts = 0;
    if (c->phase != PHASE_STARTING)
        act_record(c, "host-added", is_back ? "%s is back" : "%s has joined", host->name)->host = event->host;
}

static void schedule_retry(struct coordinator *c, int host, bool was_up)
{
    struct host_life *life = &c->lives[host];
    if (was_up && c->now - life->up_since > HEALTHY_SECONDS)
        life->backoff = 0;
    /* Nothing runs without the master's daemon, and the others were lost through no fault of theirs. */
    if (host == MASTER_HOST || (was_up && !c->lives[MASTER_HOST].connected)) {
        life->retry_at = c->now;
        return;
    }
    life->backoff = fmin(fmax(FIRST_BACKOFF, 2 * life->backoff), c->policy.longest_backoff);
    life->retry_at = c->now + life->backoff;
}

static void lose_host(struct coordinator *c, int number, const char *why)
{
    struct hostName *host = &c->tables.hosts[number];
    struct host_life *life = &c->lives[number];
    bool was_up = life->connected;
    life->connected = false;
    if (was_up || (life->failed_starts++ == 0 && c->phase == PHASE_STARTING))
        act_record(c, "host-lost", "%s is lost: %s", host->name, why)->host = number;
    for (int worker = 0; worker < c->worker_end; worker++)
        if (c->workers[worker].ticket != 0 && c->workers[worker].host == number)
            forget_worker(c, worker);

    if (!life->leaving || number == MASTER_HOST) {
        host->state = HOST_LOST;
        schedule_retry(c, number, was_up);
    } else if (host->state == HOST_DRAINING) {
        host->state = HOST_DRAINED;
    }
}

void on_host_lost(struct coordinator *c, event_in event)
{
    const struct host_life *life = &c->lives[event->host];
    const char *name = host_name(c, event->host);
    bool never_up = life->up_since == 0;
    if (never_up && c->phase == PHASE_STARTING && !c->policy.resumed) {
        act_end(c, STATUS_BAD_INPUT, "%s", event->text);
        c->actions[c->action_count - 1].host = event->host;
    } else if (event->host == MASTER_HOST && life->failed_starts >= MOST_FAILED_STARTS) {
        act_end(c, STATUS_FAILED, "cannot start PVM on %s: %s", name, event->text);
    } else if (never_up && c->phase != PHASE_STARTING && life->backoff == 0) {
        /* It was asked for by a command, which gets the answer. */
        c->tables.hosts[event->host].state = HOST_IDLE;
        refuse_requests_for(c, event->host, event->text);
    } else {
        if (!life->connected)
            refuse_requests_for(c, event->host, event->text);
        lose_host(c, event->host, event->text);
    }
}

/* Either end may be at fault. A host that is cut off from many soon has the most cuts against it. */
void on_link_cut(struct coordinator *c, event_in event)
{
    int one = worker_by_tid(c, event->tid), other = worker_by_tid(c, event->other_tid);
    if (one == NONE || other == NONE)
        return;
    int first = c->workers[one].host, second = c->workers[other].host;
    if (first == second) {
        on_all_stuck(c);
        return;
    }
    int low = first < second ? first : second, high = first + second - low;
    c->lives[low].cuts++;
    c->lives[high].cuts++;
    int victim = low != MASTER_HOST && c->lives[low].cuts > c->lives[high].cuts ? low : high;
    struct error why;
    error_set(&why, "messages between it and %s do not arrive", host_name(c, low + high - victim));
    act(c, ACTION_DROP_HOST)->host = victim;
    lose_host(c, victim, why.text);
    struct host_life *life = &c->lives[victim];
    life->backoff = fmin(fmax(life->backoff, BACKOFF_AFTER_CUT), c->policy.longest_backoff);
    life->retry_at = c->now + life->backoff;
}

void retire_host(struct coordinator *c, int host, enum host_state state)
{
    c->tables.hosts[host].state = state;
    c->lives[host].leaving = true;
}

bool has_other_host_up(const struct coordinator *c, int host)
{
    for (int other = 0; other < c->tables.host_count; other++)
        if (other != host && c->tables.hosts[other].state == HOST_UP)
            return true;
    return false;
}

bool tend_hosts(struct coordinator *c)
{
    bool any_up = has_other_host_up(c, NONE), any_usable = false;
    for (int number = 0; number < c->tables.host_count; number++) {
        struct hostName *host = &c->tables.hosts[number];
        /* The start waits for every try, so each host gets one. */
        bool has_had_its_try =
            c->phase == PHASE_STARTING && number != MASTER_HOST && c->lives[number].failed_starts > 0;
        if (host->state == HOST_LOST && c->now >= c->lives[number].retry_at && !has_had_its_try)
            start_host(c, number);
        bool usable = any_up ? host->state == HOST_UP : number == MASTER_HOST && c->lives[number].connected;
        c->hosts_changed |= usable != host->usable;
        host->usable = usable;
        any_usable |= usable;
    }
    return any_usable;
}

void release_idle_hosts(struct coordinator *c)
{
    bool busy[MAX_HOSTS] = {false};
    for (const struct worker_entry *worker = c->workers; worker < c->workers + c->worker_end; worker++)
        busy[worker->host] |= worker->ticket != 0;
    for (int number = 0; number < c->tables.host_count; number++) {
        struct hostName *host = &c->tables.hosts[number];
        struct host_life *life = &c->lives[number];
        if (!life->leaving || !life->connected || busy[number] || host->usable)
            continue;
        if (number != MASTER_HOST) {
            act(c, ACTION_DROP_HOST)->host = number;
            life->connected = false;
        }
        if (host->state == HOST_DRAINING) {
            host->state = HOST_DRAINED;
            act_record(c, "host-drained", "%s is drained", host->name)->host = number;
        }
    }
}
