/* Tabulated pairs: cubics for the force and the energy, on one even grid in r.
 *
 * The key is r in quanta, and 0 beyond the cutoff. */
#define FORCE_COEFFICIENTS 3

#include <stdlib.h>

#include "common/memory.h"
#include "common/potential_tables.h"
#include "worker/potentials/pairs/pass.h"

enum { INNER = CUTOFF2 + 1, SECTION };
enum { START, PER_STEP, LAST_INTERVAL };

/* Each section has its forces' cubics and then its energies', as rows. */
struct table {
    int32_t intervals;
    real_quad row[] ALIGNED;
};

/* Steeper values are held here, where they still stop the run but overflow nothing. */
#define HIGHEST 0x1p100

INLINE vec term_key(const struct pairing *pairing, vec r2)
{
    return where_below(r2, coefficient(pairing, CUTOFF2), vsqrt(vmax(r2, splat(1))));
}

INLINE vec evaluate(const real_quad *rows, index_vec row, vec t)
{
    int32_t at[LANES] ALIGNED;
    uvec c[4];
    *(index_vec *)at = row * ROW_BYTES;
    load_columns(c, rows, at, 1);
    return vfma(vfma(vfma((vec)c[3], t, (vec)c[2]), t, (vec)c[1]), t, (vec)c[0]);
}

INLINE struct term term_of(const struct pairing *pairing, vec r)
{
    const struct table *table = pairing->table;
    const vec zero = {0}, along = vmax((r - pairing->constant[START]) * pairing->constant[PER_STEP], zero);
    const index_vec interval =
        __builtin_convertvector(vmin(along, pairing->constant[LAST_INTERVAL]), index_vec);
    const vec t = along - __builtin_convertvector(interval, vec);
    index_vec row = interval;
    if (pairing->blocks > 0)
        row += __builtin_convertvector(coefficient(pairing, SECTION), index_vec) * (2 * table->intervals);
    const vec listed = evaluate(table->row, row, t);
    const vec force = where_below(zero, r, choose(r < coefficient(pairing, INNER), splat(HIGHEST), listed));
    return (struct term){where_below(zero, r, force / r), vabs(force),
                         where_below(zero, r, evaluate(table->row + table->intervals, row, t))};
}

/* Room temperature, roughly. */
static double thermal_energy(const struct job *job)
{
    return job->units == UNITS_METAL ? 0.025 : job->units == UNITS_REAL ? 0.6 : 1;
}

/* Tables often run far up a wall that no atom climbs, so this looks only at the part outside that wall. */
static void widen_scale(struct pair_scale *scale, const struct job *job, struct table_grid grid,
                        double cutoff, const struct cubic *energy, const struct cubic *force)
{
    const int last = (int)fmax(fmin((cutoff - grid.start) / grid.step, grid.intervals - 1), 0);
    for (int k = last; k >= 0; k--) {
        const double r = grid.start + k * grid.step, height = energy[k].c[0] - energy[last].c[0];
        if (k < last && (r < cutoff / 8 || (r < 0.8 * cutoff && height > thermal_energy(job))))
            break;
        scale->force = fmax(scale->force, fabs(force[k].c[0]) / 32);
        scale->energy = fmax(scale->energy, fabs(energy[k].c[0]));
    }
}

static void store_cubics(real_quad *rows, const struct cubic *cubics, int count, double quanta)
{
    for (int k = 0; k < count; k++)
        for (int n = 0; n < 4; n++)
            rows[k][n] = (real)fmax(fmin(cubics[k].c[n] * quanta, HIGHEST), -HIGHEST);
}

static void *open_table(const struct job *job, struct domain *domain, struct error *err)
{
    const struct table_grid grid = table_grid_of(job);
    const int count = job->species_count;
    int sections = 0;
    for (int n = 0; n < count * count; n++)
        sections = (int)fmax(sections, pair_parameter(job, TABLE_SECTION, n / count, n % count) + 1);
    const size_t rows = 2 * (size_t)sections * (size_t)grid.intervals;
    if (rows > INT32_MAX / ROW_BYTES) {
        error_set(err, "%d tables of %d intervals are too large; use fewer rows", sections, grid.intervals);
        return NULL;
    }

    struct cubic *energy = allocate(2 * (size_t)grid.intervals, sizeof *energy),
                 *force = energy + grid.intervals;
    struct pair_scale scale = {0};
    for (int i = 0; i < count; i++)
        for (int j = 0; j <= i; j++) {
            table_cubics(job, i, j, grid, energy, force);
            widen_scale(&scale, job, grid, pair_parameter(job, TABLE_CUTOFF, i, j), energy, force);
        }
    struct pair_potential *self = pair_potential_new(job, domain, scale);
    struct table *table = self->table = allocate_aligned(1, sizeof *table + rows * sizeof *table->row);
    const struct quanta quanta = domain->quanta;
    table->intervals = grid.intervals;
    self->constant[START] = (real)(grid.start * quanta.length);
    self->constant[PER_STEP] = (real)(1 / (grid.step * quanta.length));
    self->constant[LAST_INTERVAL] = (real)(grid.intervals - 1);
    for (int i = 0; i < count; i++)
        for (int j = 0; j <= i; j++) {
            const double section = pair_parameter(job, TABLE_SECTION, i, j);
            real_quad *first = table->row + 2 * (size_t)section * (size_t)grid.intervals;
            table_cubics(job, i, j, grid, energy, force);
            store_cubics(first, force, grid.intervals, quanta.force);
            store_cubics(first + grid.intervals, energy, grid.intervals, quanta.energy);
            self->coefficient[SECTION][i][j] = self->coefficient[SECTION][j][i] = (real)section;
            self->coefficient[INNER][i][j] = self->coefficient[INNER][j][i] =
                (real)(table_inner(job, i, j) * quanta.length);
        }
    free(energy);
    return self;
}

const struct potential_kind KERNEL(table) = {PAIR_POTENTIAL_KIND, .open = open_table};
