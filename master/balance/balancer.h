/* Decides where tasks run and how many atoms each gets. Pure: it does no I/O and reads no clock. */
#ifndef MASTER_BALANCE_BALANCER_H
#define MASTER_BALANCE_BALANCER_H

#include "master/coordinator/tables.h"

struct workload {
    int64_t atoms;
    int64_t least_atoms; /* a task with fewer costs more in messages than it saves */
    int fixed_tasks;     /* --tasks, or 0 */
    bool every_host;     /* the user asked for these hosts, so each gets a task unless it proves harmful */
};

/* All that it remembers between calls. */
struct balancer;

struct balancer *balancer_new(struct workload workload);
void balancer_free(struct balancer *balancer);

/* A plan for the usable hosts, at the start and whenever those have changed. `plan` is the one before, or has
 * no tasks. Tasks stay where they are if they can. Also used with --balance off. */
void balancer_place(struct balancer *balancer, const struct tables *tables, struct plan *plan);
/* The user moves a task. The balancer leaves it there while the hosts stay the same. */
void balancer_pin(struct balancer *balancer, const struct tables *tables, int task, int host,
                  struct plan *plan);

struct circumstances {
    double now;
    double seconds_left;   /* of the run, at its present speed */
    double change_seconds; /* for which the last change froze the run; 0 before the first */
    int epoch;             /* loads of different epochs are of different layouts */
};

enum { REASON_SIZE = 200 };

struct verdict {
    bool change;              /* `plan` was changed, or its cuts should be made anew */
    char reason[REASON_SIZE]; /* of the change, for the log */
    char effect[REASON_SIZE]; /* if not empty: what an earlier change was measured to do, for the log */
    double gain;              /* with `effect`: the speed after over the speed before */
};

/* After each round of loads, about four times a second, while `plan` is the one that runs. */
struct verdict balancer_review(struct balancer *balancer, const struct tables *tables,
                               struct circumstances circumstances, struct plan *plan);

#endif
