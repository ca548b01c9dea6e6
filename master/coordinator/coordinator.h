/* Decides all that happens in a run, as a pure state machine over the two tables: an event goes in, and
 * actions come out. It does no I/O and reads no clock.
 *
 * An event only changes what is known. After each, the coordinator compares that with the plan and takes the
 * next step toward it, so faults and commands may come in any order. */
#ifndef MASTER_COORDINATOR_COORDINATOR_H
#define MASTER_COORDINATOR_COORDINATOR_H

#include "master/balance/balancer.h"
#include "master/coordinator/audit.h"
#include "master/coordinator/events.h"

struct policy {
    struct workload workload;
    double reach; /* of an atom's forces, for the table of neighbours */
    bool balance;
    bool resumed;            /* then a host that cannot be started is only a lost host */
    double checkpoint_every; /* seconds; 0 to choose */
    double longest_backoff;  /* seconds before a lost host is tried again */
    double verify;           /* the share of the steps to compute twice */
    int64_t goal_step;       /* unless NO_STEP: only replay as far as this, and save nothing */
    int goal_stage;
};

enum phase {
    PHASE_STARTING,  /* the first hosts */
    PHASE_GATHERING, /* workers, between two epochs */
    PHASE_OPENING,   /* they have their assignment */
    PHASE_STEPPING,
    PHASE_HOLDING, /* tasks are stopping at a gate */
    PHASE_SAVING,  /* the snapshot at which they hold */
    PHASE_CLOSING, /* only the last output is left */
    PHASE_ENDED,
};

enum { MAX_WORKERS = 3 * MAX_TASKS, MAX_REQUESTS = 32 };

struct worker_entry {
    int ticket; /* 0 in a free entry */
    int host, slot;
    int tid; /* NO_TID until it is ready */
    pid_t pid;
};

/* One that is in the workers' memory. */
struct snapshot {
    int64_t number; /* 0 if there is none */
    int64_t step;
    int pieces;
    int holders[MAX_TASKS][2]; /* workers, or NONE */
};

struct host_life {
    bool connected, leaving;
    double up_since, retry_at, backoff;
    double failures, failures_at; /* a count that fades */
    int failed_starts, cuts;
};

struct request {
    enum event_kind kind;
    int ticket, task, host;
};

struct coordinator {
    struct policy policy;
    struct tables tables;
    enum phase phase;
    int epoch;
    double now, started_at;
    int64_t step, last_step, first_step;
    int recoveries, migrations, disk_recoveries;
    int futile_epochs; /* broken since a snapshot of a later step than `safe_step` counted */
    int64_t safe_step;
    bool recovering, stopping;
    double fault_at, stop_deadline;

    struct host_life lives[MAX_HOSTS];
    bool hosts_changed;
    struct worker_entry workers[MAX_WORKERS];
    int worker_end, last_ticket;
    int task_worker[MAX_TASKS];
    struct {
        int64_t step;
        int count, host;
        double weight;
        bool several_hosts;
    } deaths; /* in a row, at one step */

    struct balancer *balancer;
    struct plan plan, opened_plan, running_plan; /* wanted; last assigned; last stepping */
    bool plan_is_new, cuts_are_new;
    char plan_reason[REASON_SIZE], opened_reason[REASON_SIZE];
    struct bytes survey; /* samples of where the atoms are */
    struct box survey_box;
    bool has_load[MAX_TASKS];
    int load_count;
    double stepping_at, frozen_at, change_seconds;
    struct assignment assignment; /* the parts that are the same for every member, and known here */

    /* The newest of these three that the living workers cover is the one to go back to. */
    struct snapshot replica, held;
    int64_t disk_number, disk_step;
    struct snapshot taken; /* the last; it does not count yet */
    uint64_t taken_gate,
        awaited; /* `awaited` has the gate flags that were ordered and are not yet fulfilled */
    double replica_at, replica_seconds, saved_at, save_seconds;
    struct audit audit;

    struct request requests[MAX_REQUESTS];
    int request_count;
    struct action *actions;
    size_t action_count, action_capacity;
};

/* The checkpoint on disk is of `step`. The caller then adds the hosts and the survey. */
struct coordinator *coordinator_new(struct policy policy, int64_t step, int64_t last_step, double now);
void coordinator_free(struct coordinator *c); /* accepts NULL */
/* The next in number. One that is `wanted` is started with the run. */
void coordinator_know_host(struct coordinator *c, const char *name, int speed, bool wanted);
/* Replaces c->actions, which are to be carried out in order before the next event. */
void coordinator_step(struct coordinator *c, const struct coordinator_event *event);

/* NONE if there is no such host. */
int coordinator_find_host(const struct coordinator *c, const char *name);
/* Whether an epoch's tasks exist and have their assignment. */
bool coordinator_has_epoch(const struct coordinator *c);

#endif
