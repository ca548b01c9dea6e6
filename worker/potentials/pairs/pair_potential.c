#include "worker/potentials/pairs/pair_potential.h"

#include <stdlib.h>

#include "common/memory.h"

struct pair_potential *pair_potential_new(const struct job *job, struct domain *domain,
                                          struct pair_scale scale)
{
    struct pair_potential *self = allocate(1, sizeof *self);
    domain->quanta.force = PICK(1, FINER_FORCE) * 0x1p17 / nearest_power_of_two(scale.force);
    domain->quanta.energy = PICK(0x1p24, 0x1p42) / nearest_power_of_two(scale.energy);
    self->species_count = job->species_count;
    self->narrow_size = (real)NARROW_FORCE;
    for (int i = 0; i < job->species_count; i++)
        for (int j = 0; j < job->species_count; j++) {
            const double cutoff = pair_parameter(job, "cutoff", i, j) * domain->quanta.length;
            self->coefficient[CUTOFF2][i][j] = (real)(cutoff * cutoff);
        }
    return self;
}

void pair_potential_close(void *potential)
{
    struct pair_potential *self = potential;
    tile_lists_free(&self->lists);
    free(self->table);
    free(self);
}

void pair_potential_build(void *potential, struct domain *domain)
{
    struct pair_potential *self = potential;
    self->one_cutoff = true;
    for (int i = 0; i < self->species_count; i++)
        for (int j = 0; j <= i; j++)
            self->one_cutoff &= self->coefficient[CUTOFF2][i][j] == self->coefficient[CUTOFF2][0][0];
    tile_lists_build(&self->lists, domain);
}
