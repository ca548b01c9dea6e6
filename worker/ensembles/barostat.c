#include "worker/ensembles/barostat.h"

#include "common/maths.h"
#include "common/random.h"
#include "worker/ensembles/motion.h"
#include "worker/ensembles/strain.h"

enum { VISITS_PER_TAU = 100 };

/* The usual mass, N k T tau^2, leaves a cold solid ringing faster than the piston is kicked. So kT is not
 * taken to be less than this share of the binding and compression energy of an atom, which tracks its
 * stiffness. */
static const double STIFFNESS_SHARE = 1.0 / 30;

struct piston {
    double *rate;     /* of logarithmic strain, along each axis */
    double *mass;     /* for each axis */
    double *freedoms; /* of the atoms */
};

static struct piston piston_of(const struct system *system)
{
    return (struct piston){stage_values(system, "piston_rate", 3), stage_values(system, "piston_mass", 1),
                           stage_values(system, "piston_freedoms", 1)};
}

static int interval_of(const struct system *system)
{
    return coupling_interval(system, system->stage->pressure_tau, VISITS_PER_TAU);
}

static bool weigh_piston(const struct system *system, struct piston piston, struct error *err)
{
    const struct stage *stage = system->stage;
    const struct box *box = &system->state->box;
    struct totals totals;
    struct motion motion;
    if (!dynamics_totals(system->dynamics, TOTAL_ENERGY, &totals, err) ||
        !motion_sum(system, free_atoms(stage), &motion))
        return false;
    double atoms = (double)system->job->atom_count, pressure = 0, room = atoms;
    for (int axis = 0; axis < box->dimensions; axis++) {
        pressure = fmax(pressure, stage->held[axis] * fabs(stage->pressure[axis]) / system->units->pressure);
        room *= system->job->potential.cutoff;
    }
    double binding = fabs(totals.energy) + pressure * fmin(room, box_volume(box));
    double thermal =
        (atoms + 1) * system->units->boltzmann * fmax(stage->temperature[0], stage->temperature[1]);
    *piston.mass = fmax(thermal, STIFFNESS_SHARE * binding) * stage->pressure_tau * stage->pressure_tau;
    *piston.freedoms = fmax(motion.freedoms, 1);
    return *piston.mass > 0 || error_set(err, "a barostat needs a temperature above 0");
}

static bool find_forces(const struct system *system, struct piston piston, double force[3], struct error *err)
{
    struct totals totals;
    struct motion motion;
    double tensor[3];
    if (!dynamics_totals(system->dynamics, TOTAL_VIRIAL, &totals, err) ||
        !motion_sum(system, free_atoms(system->stage), &motion))
        return false;
    for (int axis = 0; axis < 3; axis++)
        tensor[axis] = totals.virial[axis] + motion.tensor[axis] + 2 * motion.kinetic / *piston.freedoms;
    strain_forces(system, tensor, force);
    return true;
}

/* Far from the target the piston would crush or tear the sample, so its speed is capped, at a value that its
 * thermal motion never reaches. What the atoms give to the piston is counted; its friction need not be. */
static void push(const struct system *system, struct piston piston, const double force[3], double time)
{
    double fastest = (1 + 6 / sqrt((double)system->job->atom_count)) / system->stage->pressure_tau;
    for (int axis = 0; axis < 3; axis++) {
        double before = piston.rate[axis];
        piston.rate[axis] = fmin(fmax(before + time * force[axis] / *piston.mass, -fastest), fastest);
        *system->reservoir += time * force[axis] * (before + piston.rate[axis]) / 2;
    }
}

/* The ringing of the box dies away in pressure_tau. */
static void damp(const struct system *system, struct piston piston, int interval)
{
    const struct stage *stage = system->stage;
    const bool together = stage->coupling == COUPLING_ISO;
    struct random_stream stream = random_stream(system->job->seed, RANDOM_BAROSTAT, 0, system->state->step);
    double kept = maths_exp(-2 * interval * stage->timestep / stage->pressure_tau), noise[3];
    double mass = *piston.mass * (together ? strain_held_axes(stage) : 1);
    double spread = sqrt((1 - kept * kept) * target_thermal_energy(system, interval) / mass);
    random_normals(&stream, noise, 3);
    for (int axis = 0; axis < 3; axis++)
        if (stage->held[axis])
            piston.rate[axis] = kept * piston.rate[axis] + spread * noise[together ? 0 : axis];
}

bool barostat_kick(const struct system *system, struct error *err)
{
    const int interval = interval_of(system);
    if (steps_taken(system) % interval != 0)
        return true;
    struct piston piston = piston_of(system);
    double force[3], half = interval * system->stage->timestep / 2;
    if ((*piston.mass == 0 && !weigh_piston(system, piston, err)) || !find_forces(system, piston, force, err))
        return false;
    if (steps_taken(system) > 0)
        push(system, piston, force, half);
    damp(system, piston, interval);
    push(system, piston, force, half);
    return true;
}

bool barostat_move(const struct system *system, enum drift_side side, struct error *err)
{
    const struct stage *stage = system->stage;
    const int interval = interval_of(system);
    if (steps_taken(system) % interval != (side == BEFORE_DRIFT ? interval / 2 : (interval - 1) / 2))
        return true;
    struct piston piston = piston_of(system);
    const double time = interval * stage->timestep / 2, volume = box_volume(&system->state->box);
    const double growth = (piston.rate[0] + piston.rate[1] + piston.rate[2]) * time;
    double stretch[3], slowing[3], work = 0;
    for (int axis = 0; axis < 3; axis++) {
        double strain = piston.rate[axis] * time;
        stretch[axis] = maths_exp(strain);
        slowing[axis] = maths_exp(-strain - growth / *piston.freedoms);
        work += stage->pressure[axis] / system->units->pressure * strain;
    }
    *system->reservoir += work * volume * (1 + growth / 2 + growth * growth / 6);
    motion_transform(system, free_atoms(stage), slowing, (double[3]){0});
    return strain_stretch(system, stretch, err);
}
