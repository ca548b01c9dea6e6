#include "worker/ensembles/thermostat.h"

#include <string.h>

#include "common/maths.h"
#include "worker/ensembles/motion.h"
#include "worker/ensembles/noise.h"

enum { VISITS_PER_TAU = 5, CHAIN_LENGTH = 3, CHAIN_SUBSTEPS = 8 };

/* Rescaling cannot warm atoms that are at rest. Below this share of the target, velocities are drawn instead.
 */
static const double AT_REST = 1e-8;

struct visit {
    struct selection atoms;
    struct motion motion;
    double thermal_energy; /* of the target */
    double duration;       /* in units of tau */
};

static struct random_stream stream_for(const struct system *system, enum random_purpose purpose)
{
    return random_stream(system->job->seed, purpose, 0, system->state->step);
}

/* Bussi, Donadio and Parrinello (2007). This and the next return the factor for the velocities. */
static double bussi_factor(const struct system *system, const struct visit *visit)
{
    struct random_stream stream = stream_for(system, RANDOM_THERMOSTAT);
    double kept = maths_exp(-visit->duration), along;
    double fresh = (1 - kept) * visit->thermal_energy / (2 * visit->motion.heat);
    random_normals(&stream, &along, 1);
    along = sqrt(kept) + along * sqrt(fresh);
    double across = fresh * random_chi_squared(&stream, visit->motion.freedoms - 1);
    return copysign(sqrt(along * along + across), along);
}

/* `excess` is the heat over its target. Each link is driven by the one before, and damped by the one after.
 */
static void kick_link(double *friction, int link, double excess, double freedoms, double time)
{
    double drive = link == 0 ? excess : friction[link - 1] * friction[link - 1] * (link == 1 ? freedoms : 1);
    double damping = link + 1 < CHAIN_LENGTH ? maths_exp(-friction[link + 1] * time / 2) : 1;
    friction[link] = (friction[link] * damping + (drive - 1) * time) * damping;
}

/* Martyna, Klein and Tuckerman (1992). Frictions are in units of 1 / tau. */
static double chain_factor(const struct system *system, const struct visit *visit)
{
    double *friction = stage_values(system, "chain_friction", CHAIN_LENGTH);
    const double freedoms = visit->motion.freedoms, time = visit->duration / CHAIN_SUBSTEPS;
    double excess = 2 * visit->motion.heat / (freedoms * visit->thermal_energy), factor = 1;
    for (int substep = 0; substep < CHAIN_SUBSTEPS; substep++) {
        for (int link = CHAIN_LENGTH - 1; link >= 0; link--)
            kick_link(friction, link, excess * factor * factor, freedoms, time / 2);
        factor *= maths_exp(-friction[0] * time);
        for (int link = 0; link < CHAIN_LENGTH; link++)
            kick_link(friction, link, excess * factor * factor, freedoms, time / 2);
    }
    return factor;
}

static void rescale(const struct system *system, const struct visit *visit, double factor)
{
    const double *flow = visit->motion.flow, lost = 1 - factor;
    motion_transform(system, visit->atoms, (double[3]){factor, factor, factor},
                     (double[3]){lost * flow[0], lost * flow[1], lost * flow[2]});
    *system->reservoir += visit->motion.heat * (1 - factor * factor);
}

static void add_noise(const struct system *system, const struct visit *visit, double kept)
{
    const struct columns *columns = dynamics_atoms(system->dynamics);
    const struct atom_view atoms = atoms_view(columns);
    const int32_t *groups = columns_data(columns, COLUMN_GROUPS);
    const bool flat = system->state->box.dimensions == 2;
    double spread[MAX_SPECIES];
    for (int s = 0; s < system->job->species_count; s++)
        spread[s] = sqrt((1 - kept * kept) * visit->thermal_energy /
                         (system->job->species[s].mass * system->units->mv2_energy));

    struct noise_batch batch = {0};
    for (size_t first = 0; first < atoms.count; first += NOISE_BATCH) {
        size_t count = atoms.count - first < NOISE_BATCH ? atoms.count - first : NOISE_BATCH;
        memcpy(batch.id, atoms.id + first, count * sizeof *batch.id);
        noise_for(system->setup->simd)(stream_for(system, RANDOM_LANGEVIN), &batch);
        for (size_t k = 0; k < count; k++) {
            if (!is_selected(visit->atoms, groups, first + k))
                continue;
            double *v = atoms.velocity[first + k], size = spread[atoms.species[first + k]];
            v[0] = kept * v[0] + size * batch.normal[0][k];
            v[1] = kept * v[1] + size * batch.normal[1][k];
            v[2] = flat ? 0 : kept * v[2] + size * batch.normal[2][k];
        }
    }
}

/* The exact Ornstein-Uhlenbeck step, after which the flow is put back as it was. */
static bool langevin(const struct system *system, const struct visit *visit, double kept)
{
    struct motion after;
    double shift[3];
    add_noise(system, visit, kept);
    if (!motion_sum(system, visit->atoms, &after))
        return false;
    for (int axis = 0; axis < 3; axis++)
        shift[axis] = visit->motion.flow[axis] - after.flow[axis];
    motion_transform(system, visit->atoms, (double[3]){1, 1, 1}, shift);
    *system->reservoir += visit->motion.heat - after.heat;
    return true;
}

bool thermostat_act(const struct system *system)
{
    const struct stage *stage = system->stage;
    int interval = coupling_interval(system, stage->tau, VISITS_PER_TAU);
    if (steps_taken(system) % interval != 0)
        return true;
    struct visit visit = {.atoms = free_atoms(stage),
                          .thermal_energy = target_thermal_energy(system, interval),
                          .duration = interval * stage->timestep / stage->tau};
    if (stage->thermostat_group != WHOLE_SYSTEM)
        visit.atoms.within = 1 << stage->thermostat_group;
    if (!motion_sum(system, visit.atoms, &visit.motion))
        return false;
    if (visit.motion.freedoms == 0)
        return true;

    if (stage->thermostat == THERMOSTAT_LANGEVIN)
        return langevin(system, &visit, maths_exp(-visit.duration));
    if (visit.motion.heat <= AT_REST * visit.motion.freedoms * visit.thermal_energy)
        return langevin(system, &visit, 0);
    /* A chain has no mass at a temperature of zero. */
    bool chain = stage->thermostat == THERMOSTAT_NOSE_HOOVER && visit.thermal_energy > 0;
    rescale(system, &visit, chain ? chain_factor(system, &visit) : bussi_factor(system, &visit));
    return true;
}
