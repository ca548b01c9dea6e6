/* What Lennard-Jones, Morse and tables have in common: numbers for each two species, quanta and lists. */
#ifndef WORKER_POTENTIALS_PAIRS_PAIR_POTENTIAL_H
#define WORKER_POTENTIALS_PAIRS_PAIR_POTENTIAL_H

#include "worker/potentials/pairs/tile_list.h"
#include "worker/potentials/potential.h"

/* Every form has the squared cutoff, in quanta, as its first coefficient. */
enum { CUTOFF2, MOST_COEFFICIENTS = 5 };

/* In quanta. A stronger force takes the wide path, so eight must point the same way to fill a sum. */
#define NARROW_FORCE (PICK(NARROW_SUM, NARROW_SUM * FINER_FORCE) / 8)
#define NARROW_ENERGY PICK(0x1p30, 0x1p50)

struct pair_potential {
    real coefficient[MOST_COEFFICIENTS][MAX_SPECIES][MAX_SPECIES];
    real constant[3]; /* the same for all species */
    real narrow_size; /* what a term's size must stay below */
    int species_count;
    bool one_cutoff; /* for all species, as of the last list build */
    void *table;     /* the form's own; may be NULL */
    struct tile_lists lists;
};

/* What the quanta follow. A liquid's pair forces are a few times this force, and its bonds have this energy.
 */
struct pair_scale {
    double force, energy;
};

/* One of job->potential.parameters, for species i and j. */
static inline double pair_parameter(const struct job *job, const char *name, int i, int j)
{
    const struct column *column = columns_find(&job->potential.parameters, name);
    REQUIRE(column != NULL && column->width == (size_t)job->species_count * (size_t)job->species_count);
    return ((const double *)column->data)[i * job->species_count + j];
}

/* The one nearest to x by ratio; 1 for 0. */
static inline double nearest_power_of_two(double x)
{
    int exponent = 1;
    if (x > 0)
        (void)__builtin_frexp(x * 1.4142135623730951, &exponent);
    return __builtin_ldexp(1, exponent - 1);
}

#define pair_potential_new KERNEL(pair_potential_new)
#define pair_potential_close KERNEL(pair_potential_close)
#define pair_potential_build KERNEL(pair_potential_build)
/* Sets the domain's quanta and the cutoffs. The form fills in the rest. */
struct pair_potential *pair_potential_new(const struct job *job, struct domain *domain,
                                          struct pair_scale scale);
void pair_potential_close(void *potential);
void pair_potential_build(void *potential, struct domain *domain);

#endif
