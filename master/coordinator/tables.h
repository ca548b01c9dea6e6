/* The master's two tables, and the plans that rearrange them. */
#ifndef MASTER_COORDINATOR_TABLES_H
#define MASTER_COORDINATOR_TABLES_H

#include "common/protocol.h"
#include "master/cluster/cluster.h"

enum host_state {
    HOST_IDLE, /* known, but not asked for */
    HOST_STARTING,
    HOST_UP,
    HOST_DRAINING,
    HOST_DRAINED, /* host 0 keeps its daemon, and works again if no other host is left */
    HOST_LOST,
    HOST_BANNED, /* it keeps failing, or computes wrongly; host 0 as when drained */
};

struct hostName {
    char name[HOST_TEXT_SIZE];
    int speed; /* sp= */
    enum host_state state;
    struct host_facts facts;
    double round_trip; /* seconds, from the master */
    bool usable;       /* plans may put tasks on it; at least one host is, whenever a plan is asked for */
    int task_count;
    int tasks[MAX_TASKS];
};

struct task {
    int id, tid;
    pid_t pid;
    int host;
    struct brick brick;
    int neighbour_count;
    int *neighbours;
    struct load load; /* of the last round; all zeros until an epoch's first */
};

struct tables {
    int host_count, task_count;
    struct hostName hosts[MAX_HOSTS];
    struct task tasks[MAX_TASKS];
};

/* Where each task is to run, and its part of the atoms. Only the shares' ratios matter. */
struct plan {
    int tasks;
    int host[MAX_TASKS];
    double share[MAX_TASKS];
};

/* The slowest task's compute time over the mean; 1 before any load is known. */
double tables_imbalance(const struct tables *tables);

#endif
