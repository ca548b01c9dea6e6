#include "worker/ensembles/ensemble.h"

#include <stdlib.h>

#include "common/memory.h"
#include "worker/ensembles/barostat.h"
#include "worker/ensembles/minimize.h"
#include "worker/ensembles/motion.h"
#include "worker/ensembles/strain.h"
#include "worker/ensembles/thermostat.h"

struct ensemble {
    struct system system;
    struct minimizer *minimizer; /* or NULL */
    double speed_scale;
};

struct ensemble *ensemble_open(const struct engine_setup *setup, struct dynamics *dynamics, struct error *err)
{
    struct ensemble *ensemble = allocate(1, sizeof *ensemble);
    struct system *system = &ensemble->system;
    *system =
        (struct system){.setup = setup,
                        .job = setup->job,
                        .stage = &setup->job->stages[setup->state->stage],
                        .units = units_of(setup->job->units),
                        .state = setup->state,
                        .dynamics = dynamics,
                        .reservoir = columns_values(&setup->state->run_values, "reservoir", TYPE_F64, 1),
                        .speed_scale = &ensemble->speed_scale};
    strain_begin(system);
    bool ok = motion_drive(system);
    if (ok && system->stage->type == STAGE_MINIMIZE) {
        ensemble->minimizer = minimizer_open(system, err);
        ok = ensemble->minimizer != NULL;
    } else if (ok) {
        minimizer_clear(dynamics_atoms(dynamics));
    }
    if (ok)
        return ensemble;
    ensemble_close(ensemble);
    return NULL;
}

void ensemble_close(struct ensemble *ensemble)
{
    if (ensemble != NULL)
        minimizer_close(ensemble->minimizer);
    free(ensemble);
}

static bool drift(const struct system *system, struct error *err)
{
    const bool barostat = system->stage->type == STAGE_NPT;
    if (barostat && !barostat_move(system, BEFORE_DRIFT, err))
        return false;
    dynamics_drift(system->dynamics, system->stage->timestep);
    return (!barostat || barostat_move(system, AFTER_DRIFT, err)) && strain_deform(system, err);
}

bool ensemble_advance(struct ensemble *ensemble, bool with_energy, struct error *err)
{
    const struct system *system = &ensemble->system;
    const struct stage *stage = system->stage;
    if (ensemble->minimizer != NULL)
        return minimizer_advance(ensemble->minimizer, with_energy, err);
    if (stage->type == STAGE_NPT && !barostat_kick(system, err))
        return false;
    if (stage->type != STAGE_NVE && !thermostat_act(system))
        return false;

    dynamics_kick(system->dynamics, stage->timestep / 2);
    if (!drift(system, err))
        return false;
    if (!dynamics_forces(system->dynamics, with_energy, err))
        return strain_explain(system, err);
    dynamics_kick(system->dynamics, stage->timestep / 2);
    return true;
}

bool ensemble_measure(struct ensemble *ensemble, struct thermo *out, struct error *err)
{
    const struct system *system = &ensemble->system;
    struct totals totals;
    struct motion motion, everyone;
    const bool driven = driven_groups(system->stage) != 0;
    if (!dynamics_totals(system->dynamics, TOTAL_VIRIAL | TOTAL_ENERGY, &totals, err) ||
        !motion_sum(system, free_atoms(system->stage), &motion) ||
        (driven && !motion_sum(system, (struct selection){0}, &everyone)))
        return false;
    /* The pressure leaves out the driven atoms, and the flow that they impose on the others. */
    if (driven)
        motion_remove_flow(&motion);
    const double kinetic = driven ? everyone.kinetic : motion.kinetic;
    *out = (struct thermo){
        .temperature =
            motion.freedoms > 0 ? 2 * motion.heat / (motion.freedoms * system->units->boltzmann) : 0,
        .potential_energy = totals.energy,
        .kinetic_energy = kinetic,
        .conserved = totals.energy + kinetic + *system->reservoir,
    };
    double per_volume = system->units->pressure / box_volume(&system->state->box);
    /* While they are minimised, the atoms keep their velocities but do not move. */
    const bool moving = ensemble->minimizer == NULL;
    for (int k = 0; k < 6; k++)
        out->pressure[k] = (moving * motion.tensor[k] + totals.virial[k]) * per_volume;
    return true;
}
