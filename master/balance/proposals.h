/* The changes that might make a run faster, each with the gain that a simple model expects of it. The model
 * is hopeful: whether a change stays is decided by measurement. */
#ifndef MASTER_BALANCE_PROPOSALS_H
#define MASTER_BALANCE_PROPOSALS_H

#include "master/balance/placement.h"
#include "master/balance/survey.h"

struct situation {
    const struct tables *tables;
    const struct terms *terms;
    const struct plan *plan;
    const struct survey *survey;
};

struct proposal {
    struct plan plan;
    struct terms terms;
    double gain; /* the part of a step's time that it would save; 0 if there is nothing to propose */
    int subject; /* tells proposals of one kind apart */
    char reason[REASON_SIZE];
};

/* Shares with which all tasks would finish together, approached by `stride`, from 0 to 1. */
void propose_cuts(struct situation now, double stride, struct proposal *out);
/* The gain of those shares by another survey. Noise that they were fitted to does not count there. */
double gain_of_cuts(const struct survey *survey, const struct plan *plan);
/* Makes a proposal of cuts one of migration, if hosts have clearly too many tasks for their speed. */
void propose_migration_instead(struct situation now, struct proposal *cuts);

void propose_leaving_out(struct situation now, struct proposal *out);
void propose_fewer_tasks(struct situation now, struct proposal *out);
/* Eases the limits of the `chosen` hosts. */
void propose_return(struct situation now, const bool *chosen, struct proposal *out);

/* Whether a host that has tasks is clearly slower than the others, or its link is. */
bool host_is_suspect(struct situation now, int host);

#endif
