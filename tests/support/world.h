/* A simulated cluster for the coordinator: hosts, workers and the pieces of snapshots that each really holds.
 * News reaches the coordinator late, and an epoch's news may come after its end. Every action is checked
 * against the truth. */
#ifndef TESTS_SUPPORT_WORLD_H
#define TESTS_SUPPORT_WORLD_H

#include "master/coordinator/coordinator.h"

enum {
    WORLD_HOSTS = 6,
    WORLD_TASKS = 16,
    WORLD_WORKERS = 512,
    WORLD_NEWS = 1024,
    WORLD_PIECES = 64,
    WORLD_TICKETS = 64
};

struct world_worker {
    int host;
    bool alive, written_off; /* the second: the master has been told, or has said so itself */
    int piece_count;
    struct world_piece {
        int64_t snapshot, step;
        int task;
    } pieces[WORLD_PIECES];
};

struct world_host {
    bool alive, known_up, starting;
    int life; /* news of an earlier one is dropped, as the cluster does */
};

struct news {
    struct coordinator_event event;
    double due;
    int host, life; /* NONE for an epoch's news, which keeps its order */
};

struct world_epoch {
    struct assignment assignment;
    enum { TEAM_IDLE, TEAM_OPENING, TEAM_STEPPING, TEAM_HOLDING, TEAM_CLOSING } phase;
    int64_t step, copying, saving, saving_step, held;
    uint32_t snapshots;
    uint64_t orders;
    double news_due;
};

struct world {
    struct coordinator *c;
    unsigned short random[3];
    int seed, host_count, worker_count, news_count;
    double now, flakiness; /* the chance that a host or a worker fails to start */
    int64_t last_step, keep_every, disk_step;
    int64_t written; /* the master's files hold the steps through this one */
    int rollbacks;
    struct world_host hosts[WORLD_HOSTS];
    struct world_worker workers[WORLD_WORKERS]; /* tid 1 is the first */
    struct news news[WORLD_NEWS];
    struct world_epoch epoch;
    int asked, answers[WORLD_TICKETS];
    bool ended;
    struct action end;
};

/* Unlike Check's assertions, it costs nothing while it holds. */
#define HOLDS(world, condition) ((condition) ? (void)0 : world_fail(world, #condition))
void world_fail(const struct world *world, const char *condition);

struct world *world_new(int seed, int hosts, struct policy policy, int64_t last_step);
void world_free(struct world *world);
int world_pick(struct world *world, int count);
/* 20 ms pass, in which the tasks take a step if they can. */
void world_tick(struct world *world);
void world_tell(struct world *world, struct coordinator_event event);
/* Takes the next ticket. */
void world_ask(struct world *world, enum event_kind kind, int task, int host);
void world_kill_worker(struct world *world, int tid, bool crashed);
void world_kill_host(struct world *world, int host);
int world_living_workers(const struct world *world);

/* Between its two halves: world.c is the machines, and world_tasks.c what runs on them. */
void world_post(struct world *world, struct coordinator_event event, int host);
void world_perform_in_epoch(struct world *world, const struct action *action);
void world_hear_of_epoch(struct world *world, const struct coordinator_event *event);
void world_advance_tasks(struct world *world);

#endif
