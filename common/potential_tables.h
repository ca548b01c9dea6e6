/* What potential.parameters holds for the potentials that come from files. All columns are F64, in the run's
 * units and in the job's order of species. They are the file's own numbers; a worker derives its tables. */
#ifndef COMMON_POTENTIAL_TABLES_H
#define COMMON_POTENTIAL_TABLES_H

#include "common/job.h"

/* c[0] + c[1] t + c[2] t^2 + c[3] t^3, where t runs from 0 to 1 across one interval of a grid. */
struct cubic {
    double c[4];
};

/* The cubic with these values, and these slopes by t, at its two ends. */
struct cubic cubic_through(double value0, double slope0, double value1, double slope1);

/* ---- tersoff and sw ---- */

/* One entry for each ordered triplet of species. The fields are stored in checkpoints in these orders, which
 * are those of the files. */
#define TRIPLET_ENTRIES "triplets"

struct tersoff_entry {
    double m, gamma, lambda3, c, d, cos_theta0, n, beta, lambda2, B, R, D, lambda1, A;
};

struct sw_entry {
    double epsilon, sigma, a, lambda, gamma, cos_theta0, A, B, p, q, tol;
};

/* i is the central atom's species. Entry (i, j, j) also describes the bond from i to j. */
const struct tersoff_entry *tersoff_entry_of(const struct job *job, int i, int j, int k);
const struct sw_entry *sw_entry_of(const struct job *job, int i, int j, int k);
/* Where a bond ends: at a sigma, or sooner if `tol` is set. */
double sw_cutoff(const struct sw_entry *bond);

/* ---- eam ---- */

#define EAM_GRID "grid"           /* a struct eam_grid */
#define EAM_EMBEDDING "embedding" /* F of each species */
#define EAM_DENSITY "density"     /* rho from each species or, for Finnis-Sinclair, [from][at] */
#define EAM_R_PHI "r_phi"         /* r phi of each pair of species, in the order of pair_index */

/* Both grids begin at 0. F goes on linearly past `density_end`. */
struct eam_grid {
    double densities, density_step, density_end, distances, distance_step;
};

/* Values on an even grid from 0. */
struct samples {
    const double *value;
    int count;
    double step;
};

const struct eam_grid *eam_grid_of(const struct job *job);
struct samples eam_embedding(const struct job *job, int species);
struct samples eam_density(const struct job *job, int from, int at);
struct samples eam_r_phi(const struct job *job, int i, int j);
/* Between points k and k + 1, as LAMMPS interpolates: slopes from five points, and from fewer at the ends. */
struct cubic samples_cubic(struct samples samples, int k);

/* Pairs run 0-0, 1-0, 1-1, 2-0, ...; the order of i and j does not matter. */
size_t pair_index(int i, int j);

/* ---- table ---- */

#define TABLE_CUTOFF "cutoff"   /* species x species */
#define TABLE_SECTION "section" /* species x species: which section the pair uses */
#define TABLE_FIRST "first"     /* each section's first knot, then the number of knots */
#define TABLE_KNOTS "knots"     /* struct table_knot, in order of r within a section */

/* As in LAMMPS, energy and force (-dE/dr) each have their own cubic spline through the file's points. */
struct table_knot {
    double r, energy, force, energy_curvature, force_curvature;
};

/* An even grid in r for all pairs, from the least first knot to the longest cutoff. */
struct table_grid {
    double start, step;
    int intervals;
};

struct table_grid table_grid_of(const struct job *job);
/* The first knot. The file says nothing about a closer pair, so one must stop the run. */
double table_inner(const struct job *job, int i, int j);
/* Fills grid.intervals cubics of each. Outside its knots a spline's end piece goes on for one step, and is
 * then held; the caller applies the cutoff. */
void table_cubics(const struct job *job, int i, int j, struct table_grid grid, struct cubic *energy,
                  struct cubic *force);

#endif
