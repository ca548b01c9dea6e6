/* Teams of threads in one process, so that engines can be tested without PVM. They use the product's own team
 * code and shared-memory rings. */
#ifndef TESTS_SUPPORT_RIG_H
#define TESTS_SUPPORT_RIG_H

#include "worker/engine.h"

/* Runs `body` once for each task, at the same time. When one returns false, the others are interrupted. */
bool rig_team(int tasks, bool (*body)(struct team *team, void *context), void *context);

struct rig_run {
    const struct engine_kind *kind;
    const struct job *job;
    struct state *state;   /* in, and out */
    struct columns *atoms; /* in, and out as a VIEW_CHECKPOINT in order of id */
    int tasks;
    enum simd_level simd;
    int64_t steps;        /* fewer, if the stage ends */
    unsigned view;        /* if not 0, `shown` gets this view of the last step, in order of id */
    struct columns shown; /* the caller frees it */
    struct thermo thermo; /* of the last step */
    int64_t tally[TALLY_COUNT];
    struct error err;
};

/* Cuts the box, opens the engines, takes the steps, and gathers the results. */
bool rig_run(struct rig_run *run);

#endif
