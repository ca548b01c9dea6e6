/* Events into the coordinator, and its actions out. */
#include "common/clock.h"
#include "master/run/run.h"

void run_send(struct run *run, int tid, enum tag tag, const int64_t *numbers, size_t count)
{
    struct bytes letter = {0};
    put_i32(&letter, run->coordinator->epoch);
    for (size_t i = 0; i < count; i++)
        put_i64(&letter, numbers[i]);
    cluster_send(run->cluster, tid, tag, letter.data, letter.size);
    bytes_free(&letter);
}

static void send_to_tasks(struct run *run, enum tag tag)
{
    const struct assignment *assignment = &run->coordinator->assignment;
    for (int task = 0; task < assignment->layout.tasks; task++)
        run_send(run, assignment->members[task].tid, tag, NULL, 0);
}

static void end_as_told(struct run *run, const struct action *action)
{
    struct error err = {""};
    const char *hostfile = run->options->cluster.hostfile;
    const struct host_entry *host = action->host != NONE ? cluster_host(run->cluster, action->host) : NULL;
    if (host != NULL)
        error_set(&err, "cannot start %s: %s", host->name, action->text);
    else if (action->status == STATUS_FAILED || action->status == STATUS_BAD_INPUT)
        error_set(&err, "%s", action->text);
    if (host != NULL && hostfile != NULL && host->line > 0)
        error_at(&err, hostfile, host->line, "%s", err.text);
    run_end(run, action->status, err.text);
}

static void perform(struct run *run, const struct action *action)
{
    const struct coordinator *c = run->coordinator;
    switch (action->kind) {
    case ACTION_START_HOST:
        cluster_start_host(run->cluster, action->host);
        break;
    case ACTION_DROP_HOST:
        cluster_drop_host(run->cluster, action->host);
        break;
    case ACTION_SPAWN:
        cluster_spawn(run->cluster, action->host, action->ticket);
        break;
    case ACTION_KILL:
        cluster_kill(run->cluster, action->tid);
        break;
    case ACTION_ASSIGN:
        assign_epoch(run);
        break;
    case ACTION_ORDER:
        run_send(run, c->assignment.members[0].tid, TAG_ORDER, &(int64_t){(int64_t)action->gate}, 1);
        break;
    case ACTION_SAVE_HELD:
        run->intake.saving = c->taken.number;
        send_to_tasks(run, TAG_SAVE_HELD);
        break;
    case ACTION_PROCEED:
        send_to_tasks(run, TAG_PROCEED);
        break;
    case ACTION_RECORD:
        record_action(run, action);
        break;
    case ACTION_REPLY:
        requests_reply(run, action->ticket, action->status, action->text);
        break;
    case ACTION_END:
        end_as_told(run, action);
        break;
    }
}

void run_tell(struct run *run, struct coordinator_event event)
{
    if (run->ended)
        return;
    struct coordinator *c = run->coordinator;
    int epoch = c->epoch;
    event.now = clock_now();
    coordinator_step(c, &event);
    if (c->epoch != epoch)
        cluster_watch_members(run->cluster, c->epoch, NULL, 0);
    for (size_t i = 0; i < c->action_count && !run->ended; i++)
        perform(run, &c->actions[i]);
}

void run_learn_hosts(struct run *run, bool start_them)
{
    struct coordinator *c = run->coordinator;
    while (c->tables.host_count < cluster_host_count(run->cluster)) {
        const struct host_entry *host = cluster_host(run->cluster, c->tables.host_count);
        coordinator_know_host(c, host->name, host->speed, start_them && !host->deferred);
    }
}

static void host_up(void *run, int host, const struct host_facts *facts)
{
    run_tell(run, (struct coordinator_event){.kind = EVENT_HOST_UP, .host = host, .facts = facts});
}

static void host_lost(void *run, int host, const char *why)
{
    run_tell(run, (struct coordinator_event){.kind = EVENT_HOST_LOST, .host = host, .text = why});
}

static void worker_ready(void *run, int ticket, int tid, pid_t pid, int slot)
{
    run_tell(run, (struct coordinator_event){
                      .kind = EVENT_WORKER_READY, .ticket = ticket, .tid = tid, .pid = pid, .slot = slot});
}

static void worker_unborn(void *run, int ticket, const char *why)
{
    run_tell(run, (struct coordinator_event){.kind = EVENT_WORKER_UNBORN, .ticket = ticket, .text = why});
}

static void worker_ended(void *run, const struct worker_end *end)
{
    run_tell(run, (struct coordinator_event){.kind = EVENT_WORKER_ENDED,
                                             .tid = end->tid,
                                             .crashed = end->crashed,
                                             .step = end->step,
                                             .text = end->last_words});
}

static void link_cut(void *run, int tid, int other_tid)
{
    run_tell(run, (struct coordinator_event){.kind = EVENT_LINK_CUT, .tid = tid, .other_tid = other_tid});
}

static void all_stuck(void *run)
{
    run_tell(run, (struct coordinator_event){.kind = EVENT_ALL_STUCK});
}

static void letter_came(void *run, const struct letter *letter)
{
    intake_take(run, letter);
}

struct cluster_listener run_listener(struct run *run)
{
    return (struct cluster_listener){.context = run,
                                     .host_up = host_up,
                                     .host_lost = host_lost,
                                     .worker_ready = worker_ready,
                                     .worker_unborn = worker_unborn,
                                     .worker_ended = worker_ended,
                                     .link_cut = link_cut,
                                     .all_stuck = all_stuck,
                                     .letter = letter_came};
}
