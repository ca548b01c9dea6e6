/* Where mixed precision is too coarse to be the default. It sums forces in quanta that follow from the
 * deepest well. */
#include <math.h>
#include <string.h>

#include "master/input/loader.h"

/* Gives a species whose well is so shallow that it loses its digits, or -1. */
static int faint_species(const struct job *job)
{
    const double faint = 1e-3;
    const struct columns *parameters = &job->potential.parameters;
    const double *depth = columns_data(parameters, strcmp(job->potential.type, "lj") == 0 ? "epsilon" : "d0");
    int count = job->species_count;
    double deepest = 0;
    for (int k = 0; depth != NULL && k < count * count; k++)
        deepest = fmax(deepest, depth[k]);
    for (int s = 0; depth != NULL && s < count; s++)
        if (job->species[s].count > 0 && depth[s * count + s] > 0 && depth[s * count + s] < faint * deepest)
            return s;
    return -1;
}

/* At 7 sigma a force is four quanta, and past 9.4 it rounds to none. */
static bool has_faint_tail(const struct job *job)
{
    if (strcmp(job->potential.type, "lj") != 0)
        return false;
    const struct columns *parameters = &job->potential.parameters;
    const double *epsilon = columns_data(parameters, "epsilon"), *sigma = columns_data(parameters, "sigma");
    const double *cutoff = columns_data(parameters, "cutoff");
    const int count = job->species_count;
    for (int k = 0; k < count * count; k++)
        if (job->species[k / count].count > 0 && job->species[k % count].count > 0 && epsilon[k] > 0 &&
            sigma[k] > 0 && cutoff[k] > 7 * sigma[k])
            return true;
    return false;
}

static bool is_coarse(const struct job *job)
{
    return faint_species(job) >= 0 || has_faint_tail(job);
}

void precision_choose(struct loader *load)
{
    struct job *job = load->job;
    if (job->precision == PRECISION_DOUBLE || node_given(load->root, "precision") != NULL || !is_coarse(job))
        return;
    /* Such a parent in mixed precision asked for that. */
    if (is_branch(load) && is_coarse(&load->parent))
        return;
    job->precision = PRECISION_DOUBLE;
    const int species = faint_species(job);
    if (species >= 0)
        add_note(load,
                 "Forces are in double precision, since the %s of %s is under a thousandth of the largest; "
                 "`precision: mixed` is faster, but coarse for that species.",
                 strcmp(job->potential.type, "lj") == 0 ? "epsilon" : "d0", job->species[species].name);
    else
        add_note(load, "Forces are in double precision, since a cutoff is past 7 sigma; "
                       "`precision: mixed` is faster, but rounds the farthest forces away.");
}
