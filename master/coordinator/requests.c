/* migrate, drain and add-host. Each changes the plan or a host's state, and is answered once that has come
 * true. */
#include "master/coordinator/internal.h"

static bool accept_migration(struct coordinator *c, event_in event, struct error *err)
{
    if (event->task < 0 || event->task >= c->plan.tasks)
        return error_set(err, "there is no task %d; the tasks are 0 to %d", event->task, c->plan.tasks - 1);
    if (c->tables.hosts[event->host].state != HOST_UP)
        return error_set(err, "%s is not up; add it first, or name another host", host_name(c, event->host));
    if (c->plan.host[event->task] != event->host) {
        balancer_pin(c->balancer, &c->tables, event->task, event->host, &c->plan);
        c->plan_is_new = c->cuts_are_new = true;
    }
    return true;
}

static bool accept_drain(struct coordinator *c, event_in event, struct error *err)
{
    enum host_state state = c->tables.hosts[event->host].state;
    if (!has_other_host_up(c, event->host))
        return error_set(err, "%s is the last host; add another first, or stop the run",
                         host_name(c, event->host));
    if (state == HOST_UP) {
        retire_host(c, event->host, HOST_DRAINING);
    } else if (state == HOST_LOST || state == HOST_STARTING) {
        /* Host 0 cannot be here, since others are up. */
        if (state == HOST_STARTING)
            act(c, ACTION_DROP_HOST)->host = event->host;
        retire_host(c, event->host, HOST_DRAINED);
        act_record(c, "host-drained", "%s is no longer tried", host_name(c, event->host))->host = event->host;
    }
    return true;
}

static bool accept_host(struct coordinator *c, event_in event, struct error *err)
{
    struct hostName *host = &c->tables.hosts[event->host];
    struct host_life *life = &c->lives[event->host];
    if (host->state == HOST_UP)
        return error_set(err, "%s is already in the run", host->name);
    life->leaving = false;
    life->failures = 0;
    if (life->connected) {
        host->state = HOST_UP;
        act_record(c, "host-added", "%s is back", host->name)->host = event->host;
    } else if (host->state != HOST_STARTING) {
        start_host(c, event->host);
    }
    return true;
}

void on_request(struct coordinator *c, event_in event)
{
    struct error err;
    if (c->request_count == MAX_REQUESTS || c->plan.tasks == 0 || !c->lives[0].connected) {
        act_reply(c, event->ticket, STATUS_FAILED,
                  "the run is busy starting or changing its hosts; try again");
        return;
    }
    bool accepted = event->kind == EVENT_MIGRATE ? accept_migration(c, event, &err)
                    : event->kind == EVENT_DRAIN ? accept_drain(c, event, &err)
                                                 : accept_host(c, event, &err);
    if (accepted)
        c->requests[c->request_count++] =
            (struct request){event->kind, event->ticket, event->task, event->host};
    else
        act_reply(c, event->ticket, STATUS_BAD_INPUT, "%s", err.text);
}

static bool answer(struct coordinator *c, const struct request *request)
{
    const struct hostName *host = &c->tables.hosts[request->host];
    /* The first replica of a layout ends the workers that it has replaced. */
    bool settled = c->phase == PHASE_STEPPING && !c->plan_is_new && c->held.number == 0;
    bool leaving = c->lives[request->host].leaving;
    if (request->kind == EVENT_MIGRATE) {
        if (request->task >= c->plan.tasks || c->plan.host[request->task] != request->host)
            act_reply(c, request->ticket, STATUS_FAILED,
                      "a fault or a command changed the plan first; try again");
        else if (settled)
            act_reply(c, request->ticket, STATUS_FINISHED, "task %d is on %s", request->task, host->name);
        else
            return false;
    } else if (request->kind == EVENT_DRAIN) {
        if (host->state != HOST_IDLE && (!leaving || host->usable))
            act_reply(c, request->ticket, STATUS_FAILED, "%s is needed again", host->name);
        else if (host->state != HOST_DRAINING)
            act_reply(c, request->ticket, STATUS_FINISHED, "%s is drained", host->name);
        else
            return false;
    } else {
        if (host->state != HOST_UP && host->state != HOST_STARTING)
            act_reply(c, request->ticket, STATUS_FAILED, "%s has left again", host->name);
        else if (host->state == HOST_UP && settled)
            act_reply(c, request->ticket, STATUS_FINISHED, "%s has joined", host->name);
        else
            return false;
    }
    return true;
}

void answer_requests(struct coordinator *c)
{
    for (int i = c->request_count - 1; i >= 0; i--)
        if (answer(c, &c->requests[i]))
            c->requests[i] = c->requests[--c->request_count];
}

void refuse_requests_for(struct coordinator *c, int host, const char *why)
{
    for (int i = c->request_count - 1; i >= 0; i--) {
        if (c->requests[i].kind == EVENT_ADD_HOST && c->requests[i].host == host) {
            act_reply(c, c->requests[i].ticket, STATUS_BAD_INPUT, "cannot start %s: %s", host_name(c, host),
                      why);
            c->requests[i] = c->requests[--c->request_count];
        }
    }
}
