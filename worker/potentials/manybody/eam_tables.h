/* An embedded-atom file's functions as the kernel reads them: the same cubics that LAMMPS fits. */
#ifndef WORKER_POTENTIALS_MANYBODY_EAM_TABLES_H
#define WORKER_POTENTIALS_MANYBODY_EAM_TABLES_H

#include "common/potential_tables.h"
#include "worker/potentials/manybody/common.h"

/* Quanta in 1 eV/A. An atom has some 400 lanes, so a pair's force may be 10 eV/A and still be narrow. */
#define EAM_PER_FORCE 0x1p18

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

struct embedding {
    double_quad value, slope;
};

INLINE double_quad if_below(double_quad x, double_quad limit, double_quad then, double_quad otherwise)
{
    const long_quad is_below = x < limit;
    return (double_quad)((is_below & (long_quad)then) | (~is_below & (long_quad)otherwise));
}

/* F of four atoms, which goes on linearly past the table's end. */
INLINE struct embedding eam_embed(const struct eam_tables *tables, index_quad species, double_quad density)
{
    const double_quad zero = {0}, last = zero + (tables->embedding_intervals - 1);
    const double_quad along = density * tables->per_density_step;
    const index_quad k =
        __builtin_convertvector(if_below(along, zero, zero, if_below(along, last, along, last)), index_quad);
    const index_quad at = species * tables->embedding_intervals + k;
    const double_quad *cubic = (const double_quad *)tables->embedding;
    const double_quad even[2] = {__builtin_shufflevector(cubic[at[0]], cubic[at[1]], 0, 4, 2, 6),
                                 __builtin_shufflevector(cubic[at[2]], cubic[at[3]], 0, 4, 2, 6)};
    const double_quad odd[2] = {__builtin_shufflevector(cubic[at[0]], cubic[at[1]], 1, 5, 3, 7),
                                __builtin_shufflevector(cubic[at[2]], cubic[at[3]], 1, 5, 3, 7)};
    const double_quad c0 = __builtin_shufflevector(even[0], even[1], 0, 1, 4, 5);
    const double_quad c1 = __builtin_shufflevector(odd[0], odd[1], 0, 1, 4, 5);
    const double_quad c2 = __builtin_shufflevector(even[0], even[1], 2, 3, 6, 7);
    const double_quad c3 = __builtin_shufflevector(odd[0], odd[1], 2, 3, 6, 7);
    const double_quad within = along - __builtin_convertvector(k, double_quad);
    const double_quad t = if_below(within, zero + 1, within, zero + 1), past = density - tables->density_end;
    const double_quad slope = ((3 * c3 * t + 2 * c2) * t + c1) * tables->per_density_step;
    return (struct embedding){((c3 * t + c2) * t + c1) * t + c0 + slope * if_below(past, zero, zero, past),
                              slope};
}

#endif
