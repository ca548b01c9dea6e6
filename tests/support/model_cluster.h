/* A seeded model of tasks that step together on uneven hosts, with the balancer in charge of them. */
#ifndef TESTS_SUPPORT_MODEL_CLUSTER_H
#define TESTS_SUPPORT_MODEL_CLUSTER_H

#include "common/random.h"
#include "master/balance/balancer.h"

struct model_host {
    double available; /* the part of its cores that other programs leave */
    double awake;     /* the part of the time for which it runs at all, in spells longer than a step */
    double delay;     /* seconds that its link adds to each step */
    int rivals;       /* busy loops, each of which halves one task's core unless another core is free */
};

struct model {
    struct tables tables;
    struct plan plan;
    struct balancer *balancer;
    struct model_host hosts[MAX_HOSTS];
    struct random_stream random;
    double atoms, noise;
    double cheap_atoms;  /* the last of them, as a part of all, cost a fifth as much */
    double drift;        /* the part of all atoms that passes from the first task to the last each second */
    double message_cost; /* seconds for each step and each doubling of the tasks */
    double change_seconds, seconds_left;
    double now, drifted;
    int epoch, changes, migrations, effects;
};

/* Equal hosts, each a machine of its own. One free core takes a microsecond for each atom and step. */
struct model *model_new(int hosts, int cores, struct workload workload, uint64_t seed);
void model_free(struct model *model);
void model_place(struct model *model);
/* Gives the mean speed, in free cores. */
double model_run(struct model *model, double seconds);
int model_tasks_on(const struct model *model, int host);

#endif
