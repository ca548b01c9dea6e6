#include "worker/potentials/manybody/eam_tables.h"

static void fill_rows(struct eam_tables *tables, const struct job *job, double force_quanta)
{
    const int n = job->species_count, functions = n > 1 ? 3 : 2;
    real_quad *row = tables->rows =
        allocate_aligned((size_t)n * n * tables->intervals * functions, sizeof *tables->rows);
    for (int pair = 0; pair < n * n; pair++) {
        const int i = pair / n, j = pair % n;
        const struct samples source[] = {[R_PHI] = eam_r_phi(job, i, j),
                                         [RHO_AT_I] = eam_density(job, j, i),
                                         [RHO_AT_J] = eam_density(job, i, j)};
        for (int k = 0; k < tables->intervals; k++)
            for (int f = 0; f < functions; f++, row++) {
                const struct cubic cubic =
                    k + 1 < tables->intervals ? samples_cubic(source[f], k) : (struct cubic){0};
                for (int c = 0; c < 4; c++)
                    (*row)[c] = (real)(cubic.c[c] * (f == R_PHI ? force_quanta : tables->density_quanta));
            }
    }
}

/* The most that one atom gives another, as far in as their pair force is an ordinary one. */
static double usual_density(const struct job *job, int i, int j, double ordinary_force)
{
    const struct samples r_phi = eam_r_phi(job, i, j), density = eam_density(job, i, j);
    double most = 0;
    for (int k = r_phi.count - 2; k > 0; k--) {
        most = fmax(most, fabs(density.value[k]));
        const double rise = (r_phi.value[k] / k - r_phi.value[k + 1] / (k + 1)) / r_phi.step;
        if (rise > ordinary_force * r_phi.step)
            break;
    }
    return most;
}

/* Files differ a thousandfold in their unit of density, but the end of F's table follows it. Some tables go
 * far past any real density, and narrow sums then have room for finer quanta. */
static double choose_density_quanta(const struct job *job, struct quanta quanta)
{
    const double end = eam_grid_of(job)->density_end;
    double usual = 0;
    for (int i = 0; i < job->species_count; i++)
        for (int j = 0; j < job->species_count; j++)
            usual = fmax(usual, usual_density(job, i, j, 10 * EAM_PER_FORCE / quanta.force));
    int exponent = 0;
    frexp(PICK(fmin(fmax(8 * usual, end / 1024), end), end), &exponent);
    return ldexp(1, PICK(25, 46) - exponent);
}

void eam_tables_init(struct eam_tables *tables, const struct job *job, struct quanta quanta)
{
    const struct eam_grid *grid = eam_grid_of(job);
    *tables = (struct eam_tables){.species_count = job->species_count,
                                  .density_quanta = choose_density_quanta(job, quanta),
                                  .intervals = (int)grid->distances,
                                  .per_step = (real)(1 / grid->distance_step),
                                  .embedding_intervals = (int)grid->densities - 1,
                                  .per_density_step = 1 / grid->density_step,
                                  .density_end = grid->density_end};
    fill_rows(tables, job, quanta.force);
    struct cubic *cubic = tables->embedding =
        allocate((size_t)job->species_count * tables->embedding_intervals, sizeof *cubic);
    for (int s = 0; s < job->species_count; s++) {
        const struct samples samples = eam_embedding(job, s);
        for (int k = 0; k < tables->embedding_intervals; k++)
            *cubic++ = samples_cubic(samples, k);
    }
}

void eam_tables_free(struct eam_tables *tables)
{
    free(tables->rows);
    free(tables->embedding);
}
