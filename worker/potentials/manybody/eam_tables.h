/* An embedded-atom file's functions as the kernel reads them: the same cubics that LAMMPS fits. */
#ifndef WORKER_POTENTIALS_MANYBODY_EAM_TABLES_H
#define WORKER_POTENTIALS_MANYBODY_EAM_TABLES_H

#include "common/potential_tables.h"
#include "worker/potentials/manybody/common.h"

/* With one species there are only the first two. */
enum pair_function { R_PHI, RHO_AT_I, RHO_AT_J };

struct eam_tables {
    int species_count;
    double density_quanta; /* in one unit of density */

    /* Cubics by [i][j][interval][function]; r phi is scaled as a force, and rho is in quanta. The last
     * interval is all zeros, for lanes that hold no pair. */
    real_quad *rows;
    int intervals;
    real per_step;

    struct cubic *embedding; /* by [species][interval] */
    int embedding_intervals;
    double per_density_step, density_end;
};

#define eam_tables_init KERNEL(eam_tables_init)
#define eam_tables_free KERNEL(eam_tables_free)
void eam_tables_init(struct eam_tables *tables, const struct job *job, struct quanta quanta);
void eam_tables_free(struct eam_tables *tables);

/* The interval that holds r, and the place t within it. On a knot either interval will do. Past the table's
 * end, its last value and slope both hold, as in LAMMPS. */
INLINE index_vec eam_locate(vec r, ivec in_range, real per_step, int intervals, vec *t)
{
    const vec whole = vmin((r * per_step - (real)0.5 + ROUNDER) - ROUNDER, splat((real)(intervals - 2)));
    *t = vmin(vfma(r, splat(per_step), -whole), splat(1));
    return __builtin_convertvector(to_fix(choose(in_range, whole, splat((real)(intervals - 1)))), index_vec);
}

/* Functions `first` to `last` of LANES pairs whose rows lie at these offsets, and their slopes by t. */
INLINE void eam_look_up(const real_quad *rows, const int32_t *at, vec t, int first, int last, vec value[3],
                        vec slope[3])
{
    uvec c[3][4];
    if (last > first)
        load_two_rows(c[first], c[first + 1], rows + first, at);
    if (last != first + 1)
        load_columns(c[last], rows + last, at, 1);
    UNROLL for (int f = first; f <= last; f++)
    {
        const vec p2 = vfma((vec)c[f][3], t, (vec)c[f][2]), p1 = vfma(p2, t, (vec)c[f][1]);
        slope[f] = vfma(vfma((vec)c[f][3], t, p2), t, p1);
        value[f] = vfma(p1, t, (vec)c[f][0]);
    }
}

/* F and its slope. */
INLINE double eam_embed(const struct eam_tables *tables, int species, double density, double *slope)
{
    const int last = tables->embedding_intervals - 1;
    const double along = density * tables->per_density_step;
    const int k = along < 0 ? 0 : along < last ? (int)along : last;
    const double *c = tables->embedding[species * tables->embedding_intervals + k].c;
    const double t = along - k < 1 ? along - k : 1, value = ((c[3] * t + c[2]) * t + c[1]) * t + c[0];
    *slope = ((3 * c[3] * t + 2 * c[2]) * t + c[1]) * tables->per_density_step;
    return density > tables->density_end ? value + *slope * (density - tables->density_end) : value;
}

#endif
