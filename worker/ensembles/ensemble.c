#include "worker/ensembles/ensemble.h"

#include <stdlib.h>

#include "common/memory.h"

struct ensemble {
    const struct engine_setup *setup;
    const struct stage *stage;
    struct dynamics *dynamics;
};

static bool is_plain_nve(const struct stage *stage)
{
    for (int group = 0; group < MAX_GROUPS; group++)
        if (stage->driven[group])
            return false;
    return stage->type == STAGE_NVE && stage->deform[0] == 0 && stage->deform[1] == 0 &&
           stage->deform[2] == 0;
}

struct ensemble *ensemble_open(const struct engine_setup *setup, struct dynamics *dynamics, struct error *err)
{
    const struct stage *stage = &setup->job->stages[setup->state->stage];
    if (!is_plain_nve(stage)) {
        error_set(err, "this version runs only plain nve stages");
        return NULL;
    }
    struct ensemble *ensemble = allocate(1, sizeof *ensemble);
    *ensemble = (struct ensemble){setup, stage, dynamics};
    return ensemble;
}

void ensemble_close(struct ensemble *ensemble)
{
    free(ensemble);
}

bool ensemble_advance(struct ensemble *ensemble, bool with_energy, struct error *err)
{
    double timestep = ensemble->stage->timestep;
    dynamics_kick(ensemble->dynamics, timestep / 2);
    dynamics_drift(ensemble->dynamics, timestep);
    if (!dynamics_forces(ensemble->dynamics, with_energy, err))
        return false;
    dynamics_kick(ensemble->dynamics, timestep / 2);
    return true;
}

bool ensemble_measure(struct ensemble *ensemble, struct thermo *out, struct error *err)
{
    struct totals totals;
    if (!dynamics_totals(ensemble->dynamics, TOTAL_KINETIC | TOTAL_VIRIAL | TOTAL_ENERGY, &totals, err))
        return false;
    const struct job *job = ensemble->setup->job;
    const struct box *box = &ensemble->setup->state->box;
    const struct units *units = units_of(job->units);
    double twice_kinetic = totals.kinetic[0] + totals.kinetic[1] + totals.kinetic[2];
    double freedoms = (double)(box->dimensions * (job->atom_count - 1));
    *out = (struct thermo){
        .temperature = freedoms > 0 ? twice_kinetic / (freedoms * units->boltzmann) : 0,
        .potential_energy = totals.energy,
        .kinetic_energy = twice_kinetic / 2,
        .conserved = totals.energy + twice_kinetic / 2,
    };
    for (int k = 0; k < 6; k++)
        out->pressure[k] = (totals.kinetic[k] + totals.virial[k]) / box_volume(box) * units->pressure;
    return true;
}

void ensemble_save(struct ensemble *ensemble)
{
    (void)ensemble;
}
