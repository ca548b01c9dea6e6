#include "tests/support/world.h"

#include <check.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

static const double TICK_SECONDS = 0.02, SILENT_SECONDS = 2;

void world_fail(const struct world *world, const char *condition)
{
    ck_abort_msg("seed %d, at %.2f s, in phase %d: not %s (%s)", world->seed, world->now, world->c->phase,
                 condition, world->end.text);
}

int world_pick(struct world *world, int count)
{
    return (int)(erand48(world->random) * count);
}

struct world *world_new(int seed, int hosts, struct policy policy, int64_t last_step)
{
    struct world *world = allocate(1, sizeof *world);
    world->random[1] = (unsigned short)seed;
    world->random[2] = (unsigned short)(seed * 40503U + (seed >> 16));
    world->seed = seed;
    world->host_count = hosts;
    world->now = 1;
    world->last_step = last_step;
    world->c = coordinator_new(policy, 0, last_step, world->now);
    world->c->survey_box = (struct box){.cell = {{20, 0, 0}, {0, 20, 0}, {0, 0, 20}}, .dimensions = 3};
    for (int i = 0; i < WORLD_TASKS; i++) {
        struct sample sample = {.weight = 1};
        for (int axis = 0; axis < 3; axis++)
            sample.fraction[axis] = (float)erand48(world->random);
        put_bytes(&world->c->survey, &sample, sizeof sample);
    }
    for (int host = 0; host < WORLD_HOSTS; host++)
        coordinator_know_host(world->c, (char[]){'h', (char)('0' + host), '\0'}, 1000, host < hosts);
    return world;
}

void world_free(struct world *world)
{
    coordinator_free(world->c);
    free(world);
}

void world_post(struct world *world, struct coordinator_event event, int host)
{
    bool is_loss = event.kind == EVENT_HOST_LOST || event.kind == EVENT_WORKER_ENDED;
    double due = world->now + (is_loss && world_pick(world, 8) == 0 ? SILENT_SECONDS
                                                                    : TICK_SECONDS * world_pick(world, 4));
    if (host == NONE)
        due = world->epoch.news_due = fmax(due, world->epoch.news_due);
    event.text = "as scheduled";
    HOLDS(world, world->news_count < WORLD_NEWS);
    world->news[world->news_count++] =
        (struct news){event, due, host, host != NONE ? world->hosts[host].life : 0};
}

static void end_workers_on(struct world *world, int host, bool written_off)
{
    for (struct world_worker *worker = world->workers; worker < world->workers + world->worker_count;
         worker++) {
        worker->alive &= worker->host != host;
        worker->written_off |= worker->host == host && written_off;
    }
}

static void write_off(struct world *world, int host)
{
    world->hosts[host] = (struct world_host){.life = world->hosts[host].life + 1};
    end_workers_on(world, host, true);
}

void world_kill_host(struct world *world, int host)
{
    if (!world->hosts[host].alive)
        return;
    world->hosts[host].alive = false;
    end_workers_on(world, host, false);
    world_post(world, (struct coordinator_event){.kind = EVENT_HOST_LOST, .host = host}, host);
}

void world_kill_worker(struct world *world, int tid, bool crashed)
{
    struct world_worker *worker = &world->workers[tid - 1];
    if (!worker->alive)
        return;
    worker->alive = false;
    world_post(world,
               (struct coordinator_event){
                   .kind = EVENT_WORKER_ENDED, .tid = tid, .crashed = crashed, .step = world->epoch.step},
               worker->host);
}

int world_living_workers(const struct world *world)
{
    int count = 0;
    for (int worker = 0; worker < world->worker_count; worker++)
        count += world->workers[worker].alive;
    return count;
}

static void spawn(struct world *world, const struct action *action)
{
    struct coordinator_event event = {.kind = EVENT_WORKER_UNBORN, .ticket = action->ticket};
    HOLDS(world, world->hosts[action->host].known_up);
    if (erand48(world->random) >= world->flakiness) {
        HOLDS(world, world->worker_count < WORLD_WORKERS);
        world->workers[world->worker_count++] =
            (struct world_worker){.host = action->host, .written_off = true};
        event.kind = EVENT_WORKER_READY;
        event.tid = world->worker_count;
    }
    world_post(world, event, action->host);
}

static void perform(struct world *world, const struct action *action)
{
    struct world_host *host = action->host != NONE ? &world->hosts[action->host] : NULL;
    HOLDS(world, !world->ended);
    if (action->kind == ACTION_START_HOST) {
        HOLDS(world, !host->known_up && !host->starting);
        host->starting = true;
        bool fails = action->host != 0 && erand48(world->random) < world->flakiness;
        world_post(
            world,
            (struct coordinator_event){.kind = fails ? EVENT_HOST_LOST : EVENT_HOST_UP, .host = action->host},
            action->host);
    } else if (action->kind == ACTION_DROP_HOST) {
        HOLDS(world, action->host != 0 && (host->known_up || host->starting));
        write_off(world, action->host);
    } else if (action->kind == ACTION_SPAWN) {
        spawn(world, action);
    } else if (action->kind == ACTION_KILL) {
        HOLDS(world, action->tid > 0 && action->tid <= world->worker_count);
        world->workers[action->tid - 1].alive = false;
        world->workers[action->tid - 1].written_off = true;
    } else if (action->kind == ACTION_REPLY) {
        HOLDS(world, action->ticket <= world->asked && world->answers[action->ticket]++ == 0);
    } else if (action->kind == ACTION_END) {
        world->ended = true;
        world->end = *action;
    } else if (action->kind != ACTION_RECORD) {
        world_perform_in_epoch(world, action);
    }
}

void world_tell(struct world *world, struct coordinator_event event)
{
    static const struct bytes no_trails[WORLD_TASKS];
    struct host_facts facts = {.machine = (uint64_t)event.host, .cores = 1 + event.host % 2, .pace = 1};
    struct load load = {.steps = 12,
                        .atoms = 5000,
                        .seconds = 0.25,
                        .cpu = 0.25,
                        .waited = 0.02 * ((event.task * 7 + world->seed) % 10)};
    event.now = world->now;
    event.facts = &facts;
    event.load = &load;
    event.trails = no_trails;
    if (event.kind >= FIRST_EPOCH_EVENT && event.epoch == world->c->epoch && !world->ended)
        world_hear_of_epoch(world, &event);
    coordinator_step(world->c, &event);
    for (size_t i = 0; i < world->c->action_count; i++)
        perform(world, &world->c->actions[i]);
}

void world_ask(struct world *world, enum event_kind kind, int task, int host)
{
    HOLDS(world, world->asked + 1 < WORLD_TICKETS);
    world_tell(world, (struct coordinator_event){
                          .kind = kind, .ticket = ++world->asked, .task = task, .host = host});
}

static void report_lost(struct world *world, int number)
{
    bool others_too[WORLD_HOSTS];
    for (int other = 0; other < WORLD_HOSTS; other++)
        others_too[other] =
            number == 0 && other != 0 && (world->hosts[other].known_up || world->hosts[other].starting);
    write_off(world, number);
    world_tell(world,
               (struct coordinator_event){.kind = EVENT_HOST_LOST, .host = number, .text = "as scheduled"});
    for (int other = 0; other < WORLD_HOSTS; other++)
        if (others_too[other] && (world->hosts[other].known_up || world->hosts[other].starting))
            report_lost(world, other);
}

static void deliver(struct world *world, struct news news)
{
    struct world_host *host = news.host != NONE ? &world->hosts[news.host] : NULL;
    struct world_worker *worker = news.event.tid != NO_TID ? &world->workers[news.event.tid - 1] : NULL;
    if (host != NULL && host->life != news.life)
        return;
    if (news.event.kind == EVENT_HOST_UP && news.host != 0 && !world->hosts[0].known_up) {
        world_post(world, news.event, news.host);
        world->news[world->news_count - 1].due += TICK_SECONDS;
    } else if (news.event.kind == EVENT_HOST_LOST) {
        report_lost(world, news.host);
    } else if (news.event.kind != EVENT_WORKER_ENDED || !worker->written_off) {
        if (news.event.kind == EVENT_HOST_UP)
            *host = (struct world_host){.alive = true, .known_up = true, .life = host->life};
        if (worker != NULL) {
            worker->written_off = news.event.kind != EVENT_WORKER_READY;
            worker->alive = !worker->written_off && host->alive;
        }
        world_tell(world, news.event);
    }
}

void world_tick(struct world *world)
{
    world->now += TICK_SECONDS;
    world_advance_tasks(world);
    for (int i = 0; i < world->news_count && !world->ended;) {
        struct news news = world->news[i];
        if (news.due > world->now) {
            i++;
            continue;
        }
        memmove(&world->news[i], &world->news[i + 1], (size_t)(--world->news_count - i) * sizeof news);
        deliver(world, news);
    }
    world_tell(world, (struct coordinator_event){.kind = EVENT_TICK});
}
