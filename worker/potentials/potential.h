/* What the force engine asks of a potential. A new one is a file in kernel_sources that defines
 * `const struct potential_kind KERNEL(name)`, and an entry in potential.c.
 *
 * Each term must be a pure function of its atoms' species and separations, rounded to quanta before it is
 * summed. The same integer goes to one atom and is taken from the other. */
#ifndef WORKER_POTENTIALS_POTENTIAL_H
#define WORKER_POTENTIALS_POTENTIAL_H

#include "common/job.h"
#include "common/simd_level.h"
#include "worker/forces/domain.h"

/* What pairs beyond the cutoff would add in a uniform fluid of unit volume. */
struct tail {
    double energy, virial; /* the virial is each diagonal element's */
};

struct potential_kind {
    enum arrangement arrangement;
    enum shell shell;
    double skin; /* the best for a hot, dense system, as a fraction of the cutoff */
    /* Whether it cuts its lists down as it goes, by domain->closing. A thick skin then costs little, and the
     * engine fits it to the atoms' speed. Needs ARRANGE_TILES. */
    bool prunes;

    /* The domain has its cutoff and quanta.length, and no atoms yet. Sets quanta.force and quanta.energy from
     * the job alone, and may shorten the cutoff. NULL on failure. */
    void *(*open)(const struct job *job, struct domain *domain, struct error *err);
    void (*close)(void *self);
    /* The clusters are new: lists the pairs within domain->reach, a distance that allows for rounding. */
    void (*build)(void *self, struct domain *domain);

    /* A pass is one call of `compute`, and calls of `interior` before and after it, while messages travel.
     * All tasks call `compute` together, with every ghost in place. False if the team was interrupted. */
    bool (*compute)(void *self, struct domain *domain);
    /* May be NULL. Does slice 0, 1, ... of work that touches no cluster from first_remote on, some 20 us
     * each. False if there is no such slice. A pass may be dropped before `compute`, when lists prove stale.
     */
    bool (*interior)(void *self, struct domain *domain, size_t slice);

    struct tail (*tail)(const struct job *job); /* may be NULL */
};

/* NULL if there is no such potential. */
const struct potential_kind *potential_find(const struct job *job, enum simd_level simd);

#endif
