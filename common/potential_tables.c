#include "common/potential_tables.h"

#include <math.h>

#include "common/maths.h"

/* A grid of the first size repeats a smooth spline to 1e-9. The second keeps a huge file's grid in cache. */
enum { FEWEST_INTERVALS = 2048, MOST_INTERVALS = 65536 };

static const struct column *column_of(const struct job *job, const char *name)
{
    const struct column *column = columns_find(&job->potential.parameters, name);
    REQUIRE(column != NULL && column->type == TYPE_F64);
    return column;
}

/* The values from `index * size` on, of which there must be `size`. */
static const double *part_of(const struct job *job, const char *name, size_t index, size_t size)
{
    const struct column *column = column_of(job, name);
    REQUIRE((index + 1) * size <= column->width);
    return (const double *)column->data + index * size;
}

struct cubic cubic_through(double value0, double slope0, double value1, double slope1)
{
    double rise = value1 - value0;
    return (struct cubic){{value0, slope0, 3 * rise - 2 * slope0 - slope1, slope0 + slope1 - 2 * rise}};
}

size_t pair_index(int i, int j)
{
    size_t high = (size_t)(i > j ? i : j), low = (size_t)(i > j ? j : i);
    return high * (high + 1) / 2 + low;
}

static size_t matrix_index(const struct job *job, int i, int j)
{
    return (size_t)i * (size_t)job->species_count + (size_t)j;
}

static const void *entry_of(const struct job *job, int i, int j, int k, size_t size)
{
    size_t index = matrix_index(job, i, j) * (size_t)job->species_count + (size_t)k;
    return part_of(job, TRIPLET_ENTRIES, index, size / sizeof(double));
}

const struct tersoff_entry *tersoff_entry_of(const struct job *job, int i, int j, int k)
{
    return entry_of(job, i, j, k, sizeof(struct tersoff_entry));
}

const struct sw_entry *sw_entry_of(const struct job *job, int i, int j, int k)
{
    return entry_of(job, i, j, k, sizeof(struct sw_entry));
}

double sw_cutoff(const struct sw_entry *bond)
{
    double end = bond->sigma * bond->a;
    if (bond->tol > 0)
        end += fmin(bond->gamma, 1) * bond->sigma / maths_log(fmin(bond->tol, 0.01));
    return fmax(end, 0);
}

const struct eam_grid *eam_grid_of(const struct job *job)
{
    return (const void *)part_of(job, EAM_GRID, 0, sizeof(struct eam_grid) / sizeof(double));
}

struct samples eam_embedding(const struct job *job, int species)
{
    const struct eam_grid *grid = eam_grid_of(job);
    const double *value = part_of(job, EAM_EMBEDDING, (size_t)species, (size_t)grid->densities);
    return (struct samples){value, (int)grid->densities, grid->density_step};
}

static struct samples by_distance(const struct job *job, const char *name, size_t index)
{
    const struct eam_grid *grid = eam_grid_of(job);
    const double *value = part_of(job, name, index, (size_t)grid->distances);
    return (struct samples){value, (int)grid->distances, grid->distance_step};
}

struct samples eam_density(const struct job *job, int from, int at)
{
    size_t functions = column_of(job, EAM_DENSITY)->width / (size_t)eam_grid_of(job)->distances;
    bool by_pair = functions > (size_t)job->species_count;
    return by_distance(job, EAM_DENSITY, by_pair ? matrix_index(job, from, at) : (size_t)from);
}

struct samples eam_r_phi(const struct job *job, int i, int j)
{
    return by_distance(job, EAM_R_PHI, pair_index(i, j));
}

static double samples_slope(struct samples samples, int k)
{
    const double *y = samples.value + k;
    if (k == 0)
        return y[1] - y[0];
    if (k == samples.count - 1)
        return y[0] - y[-1];
    if (k == 1 || k == samples.count - 2)
        return (y[1] - y[-1]) / 2;
    return (y[-2] - y[2] + 8 * (y[1] - y[-1])) / 12;
}

struct cubic samples_cubic(struct samples samples, int k)
{
    return cubic_through(samples.value[k], samples_slope(samples, k), samples.value[k + 1],
                         samples_slope(samples, k + 1));
}

struct section {
    const struct table_knot *first, *last;
};

static struct section section_of(const struct job *job, int i, int j)
{
    const size_t size = sizeof(struct table_knot) / sizeof(double);
    size_t section = (size_t)*part_of(job, TABLE_SECTION, matrix_index(job, i, j), 1);
    size_t first = (size_t)*part_of(job, TABLE_FIRST, section, 1);
    size_t end = (size_t)*part_of(job, TABLE_FIRST, section + 1, 1);
    return (struct section){(const void *)part_of(job, TABLE_KNOTS, first, size),
                            (const void *)part_of(job, TABLE_KNOTS, end - 1, size)};
}

double table_inner(const struct job *job, int i, int j)
{
    return section_of(job, i, j).first->r;
}

struct table_grid table_grid_of(const struct job *job)
{
    double start = INFINITY, spacing = INFINITY;
    for (int i = 0; i < job->species_count; i++)
        for (int j = 0; j <= i; j++) {
            struct section knots = section_of(job, i, j);
            start = fmin(start, knots.first->r);
            spacing = fmin(spacing, (knots.last->r - knots.first->r) / (double)(knots.last - knots.first));
        }
    double span = job->potential.cutoff - start, intervals = fmax(rint(span / spacing), 1);
    /* A whole multiple, so that the knots of an even table stay on the grid. */
    intervals = fmin(intervals * ceil(FEWEST_INTERVALS / intervals), MOST_INTERVALS);
    return (struct table_grid){start, span / intervals, (int)intervals};
}

struct sloped {
    double value, slope;
};

/* One piece of a spline, `offset` into its `width`. */
static struct sloped spline_piece(const double value[2], const double curvature[2], double width,
                                  double offset)
{
    double bend = (curvature[1] - curvature[0]) / width;
    double slope = (value[1] - value[0]) / width - width * (2 * curvature[0] + curvature[1]) / 6;
    return (struct sloped){value[0] + offset * (slope + offset * (curvature[0] / 2 + offset * bend / 6)),
                           slope + offset * (curvature[0] + offset * bend / 2)};
}

static struct cubic cubic_across(struct sloped from, struct sloped to, double step)
{
    return cubic_through(from.value, from.slope * step, to.value, to.slope * step);
}

void table_cubics(const struct job *job, int i, int j, struct table_grid grid, struct cubic *energy,
                  struct cubic *force)
{
    struct section knots = section_of(job, i, j);
    const struct table_knot *at = knots.first;
    struct sloped last_energy = {0}, last_force = {0};
    for (int k = 0; k <= grid.intervals; k++) {
        double r =
            fmin(fmax(grid.start + k * grid.step, knots.first->r - grid.step), knots.last->r + grid.step);
        while (at + 1 < knots.last && at[1].r <= r)
            at++;
        double width = at[1].r - at->r, offset = r - at->r;
        struct sloped e =
            spline_piece((double[]){at->energy, at[1].energy},
                         (double[]){at->energy_curvature, at[1].energy_curvature}, width, offset);
        struct sloped f = spline_piece((double[]){at->force, at[1].force},
                                       (double[]){at->force_curvature, at[1].force_curvature}, width, offset);
        if (k > 0) {
            energy[k - 1] = cubic_across(last_energy, e, grid.step);
            force[k - 1] = cubic_across(last_force, f, grid.step);
        }
        last_energy = e;
        last_force = f;
    }
}
