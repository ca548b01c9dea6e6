/* What comes in through the control socket. master/control/client.h lists it. */
#include <math.h>

#include "master/control/fields.h"
#include "master/run/records/json.h"
#include "master/run/run.h"

void requests_reply(struct run *run, int ticket, enum exit_status status, const char *text)
{
    json_t *reply = json_object();
    set_text(reply, status == STATUS_FINISHED ? "message" : "error", text);
    if (status != STATUS_FINISHED)
        set_count(reply, "exit", status);
    control_reply(run->control, ticket, reply, NULL);
}

void requests_reply_all(struct run *run, struct askers *askers, enum exit_status status, const char *text)
{
    while (askers->count > 0)
        requests_reply(run, askers->tickets[--askers->count], status, text);
}

bool requests_queue(struct run *run, struct askers *askers, int ticket)
{
    if (askers->count == MOST_ASKERS) {
        requests_reply(run, ticket, STATUS_FAILED, "too many are waiting for the same answer; try again");
        return false;
    }
    askers->tickets[askers->count++] = ticket;
    return true;
}

int requests_find_host(const struct run *run, const char *name, struct error *err)
{
    const struct tables *tables = &run->coordinator->tables;
    int host = coordinator_find_host(run->coordinator, name);
    if (host == NONE) {
        error_set(err, "there is no host `%s`; the hosts are %s", name, tables->hosts[0].name);
        for (int other = 1; other < tables->host_count; other++)
            error_set(err, "%s, %s", err->text, tables->hosts[other].name);
    }
    return host;
}

static bool inject(struct run *run, int ticket, const json_t *request, struct error *err)
{
    struct fault fault;
    if (!fault_parse(text_in(request, "fault"), &fault, err) || !harm_now(run, &fault, err))
        return false;
    requests_reply(run, ticket, STATUS_FINISHED, "injected");
    return true;
}

static bool pass_on(struct run *run, int ticket, enum event_kind kind, int host, const json_t *request)
{
    if (host != NONE)
        run_tell(run, (struct coordinator_event){
                          .kind = kind,
                          .ticket = ticket,
                          .host = host,
                          .task = has_number(request, "task")
                                      ? (int)fmax(NONE, fmin(number_in(request, "task"), INT32_MAX))
                                      : NONE});
    return host != NONE;
}

static bool take(struct run *run, int ticket, const json_t *request, struct error *err)
{
    if (text_is(request, "command", "status")) {
        control_reply(run->control, ticket, status_describe(run), NULL);
    } else if (text_is(request, "command", "peek")) {
        peek_ask(run, ticket, request);
    } else if (text_is(request, "command", "stop")) {
        requests_queue(run, &run->stoppers, ticket);
        run_tell(run, (struct coordinator_event){.kind = EVENT_STOP, .deadline = INFINITY});
    } else if (text_is(request, "command", "inject")) {
        return inject(run, ticket, request, err);
    } else if (text_is(request, "command", "migrate")) {
        return pass_on(run, ticket, EVENT_MIGRATE, requests_find_host(run, text_in(request, "host"), err),
                       request);
    } else if (text_is(request, "command", "drain")) {
        return pass_on(run, ticket, EVENT_DRAIN, requests_find_host(run, text_in(request, "host"), err),
                       request);
    } else if (text_is(request, "command", "add-host")) {
        int host = cluster_learn_host(run->cluster, json_string_value(json_object_get(request, "line")), err);
        run_learn_hosts(run, false);
        if (host >= 0)
            run->coordinator->tables.hosts[host].speed = cluster_host(run->cluster, host)->speed;
        return pass_on(run, ticket, EVENT_ADD_HOST, host, request);
    } else {
        return error_set(err, "there is no command `%s`", text_in(request, "command"));
    }
    return true;
}

void requests_take(void *context, int ticket, json_t *request)
{
    struct error err;
    if (!take(context, ticket, request, &err))
        requests_reply(context, ticket, STATUS_BAD_INPUT, err.text);
}
