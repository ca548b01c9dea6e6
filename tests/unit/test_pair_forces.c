/* Pair potentials through the whole force engine, against a direct sum over atoms and their images. */
#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "tests/support/rig.h"
#include "tests/support/run_file.h"
#include "tests/support/same_bits.h"
#include "tests/unit/suites.h"
#include "worker/potentials/shares.h"

#define FCC(more) "atoms: {lattice: fcc, density: 0.8, " more "}\n"
#define ARGON(cells) FCC("species: Ar, cells: " cells)
#define LJ_TO(cutoff, pairs) "potential: {type: lj, shift: true, cutoff: " cutoff ", pairs: {" pairs "}}\n"
#define LIKE(name, epsilon, sigma) name "-" name ": {epsilon: " epsilon ", sigma: " sigma "}, "
#define TWO_SPECIES LIKE("A", "1", "1") LIKE("B", "0.5", "0.88")
#define FIVE_SPECIES TWO_SPECIES LIKE("C", "1.3", "0.9") LIKE("D", "0", "1") LIKE("E", "0.7", "1.05")
#define NINE_SPECIES \
    FIVE_SPECIES LIKE("F", "2", "0.8") LIKE("G", "0.9", "0.95") LIKE("H", "1.1", "1") LIKE("I", "0.2", "1.1")
#define MORSE(pair, r0) pair ": {d0: 0.9, alpha: 5, r0: " r0 "}, "

enum { STEPS = 60 };

static const struct system {
    const char *name, *run_file;
    double tilt; /* of each edge along the earlier axes, as a fraction of their edges */
} SYSTEMS[] = {
    {"liquid", ARGON("5"), 0},
    {"tilted", ARGON("5"), 0.4},
    {"smaller than the cutoff", ARGON("1"), 0},
    {"tilted and smaller than the cutoff", ARGON("[1, 2, 1]"), -0.5},
    {"long and thin", ARGON("[2, 1, 120]"), 0},
    {"open", ARGON("4") "boundary: open\n", 0},
    {"walled", ARGON("4") "boundary: [wall, periodic, wall]\n", 0},
    {"drop in a vacuum", FCC("species: Ar, cells: 4, vacuum: {x: 200, y: 200, z: 200}"), 0},
    {"gas", "atoms: {random: 500, density: 0.05, species: Ar}\n", 0},
    {"flat", "dimensions: 2\natoms: {lattice: hex, cells: [20, 12], density: 0.7, species: Ar}\n", 0},
    {"short cutoff", ARGON("5") LJ_TO("1.122", LJ_PAIR("Ar-Ar")), 0},
    {"long cutoff", ARGON("4") LJ_TO("5", LJ_PAIR("Ar-Ar")), 0},
    {"past the narrow sums",
     "atoms: {random: 300, density: 1.9, species: Ar}\ntimestep: 0.0002\n" LJ_TO("2", LJ_PAIR("Ar-Ar")), 0},
    {"a cutoff for each pair",
     FCC("cells: 4, species: {A: 0.8, B: 0.2}")
         LJ_TO("2.5", TWO_SPECIES "A-B: {epsilon: 1.5, sigma: 0.8, cutoff: 2}"),
     0},
    {"five species",
     FCC("cells: 4, species: {A: 0.2, B: 0.2, C: 0.2, D: 0.2, E: 0.2}") LJ_TO("2.5", FIVE_SPECIES), 0},
    {"nine species",
     FCC("cells: 4, species: {A: 0.2, B: 0.1, C: 0.1, D: 0.1, E: 0.1, F: 0.1, G: 0.1, H: 0.1, I: 0.1}")
         LJ_TO("2.5", NINE_SPECIES),
     0},
    {"morse",
     FCC("cells: 4, species: {A: 0.5, B: 0.5}") "potential: {type: morse, shift: true, cutoff: 2.5, pairs: "
                                                "{" MORSE("A-A", "1.1") MORSE("A-B", "1")
                                                    MORSE("B-B", "1.2") "}}\n",
     0},
};

static struct input load_system(const struct system *system, enum precision precision)
{
    struct input input = load_run_file(system->run_file);
    const struct atom_view atoms = atoms_view(&input.atoms);
    const struct box upright = input.state.box;
    struct box *box = &input.state.box;
    input.job.precision = precision;
    box->cell[1][0] = box->cell[2][0] = system->tilt * box->cell[0][0];
    box->cell[2][1] = system->tilt * box->cell[1][1];
    for (size_t i = 0; system->tilt != 0 && i < atoms.count; i++) {
        double fraction[3];
        box_to_fraction(&upright, atoms.position[i], fraction);
        box_from_fraction(box, fraction, atoms.position[i]);
    }
    return input;
}

static struct rig_run run_system(struct input *input, int tasks)
{
    struct rig_run run = {.kind = &force_engine,
                          .job = &input->job,
                          .state = &input->state,
                          .atoms = &input->atoms,
                          .tasks = tasks,
                          .simd = simd_widest(),
                          .steps = STEPS,
                          .view = VIEW_ATOMS | VIEW_FORCES | VIEW_ENERGY | VIEW_STRESS};
    ck_assert_msg(rig_run(&run), "%s", run.err.text);
    return run;
}

/* ---- The direct sum ---- */

struct bond {
    double energy, force;
};

static double parameter(const struct job *job, const char *name, int pair)
{
    return ((const double *)columns_data(&job->potential.parameters, name))[pair];
}

static struct bond unshifted_bond(const struct job *job, int pair, double r)
{
    if (columns_find(&job->potential.parameters, "d0") != NULL) {
        const double depth = parameter(job, "d0", pair), alpha = parameter(job, "alpha", pair);
        const double x = exp(alpha * (parameter(job, "r0", pair) - r));
        return (struct bond){depth * x * (x - 2), 2 * depth * alpha * x * (x - 1)};
    }
    const double epsilon = parameter(job, "epsilon", pair), x = pow(parameter(job, "sigma", pair) / r, 6);
    return (struct bond){4 * epsilon * x * (x - 1), 24 * epsilon * x * (2 * x - 1) / r};
}

struct atom_sums {
    double force[3], energy, virial[6];
};

static void add_bond(struct atom_sums *sums, const struct job *job, int pair, double cutoff,
                     const double apart[3])
{
    const double r = sqrt(apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2]);
    if (r == 0 || r >= cutoff)
        return;
    const struct bond bond = unshifted_bond(job, pair, r);
    sums->energy += (bond.energy - (job->potential.shift ? unshifted_bond(job, pair, cutoff).energy : 0)) / 2;
    for (int c = 0; c < 3; c++)
        sums->force[c] += bond.force * apart[c] / r;
    for (int t = 0; t < 6; t++)
        sums->virial[t] += bond.force * apart[tensor_axis(t, 0)] * apart[tensor_axis(t, 1)] / r / 2;
}

static struct atom_sums sum_directly(const struct input *input, size_t i)
{
    const struct box *box = &input->state.box;
    const struct atom_view atoms = atoms_view(&input->atoms);
    const double *cutoffs = columns_data(&input->job.potential.parameters, "cutoff");
    struct atom_sums sums = {0};
    double own[3], reach[3];
    box_to_fraction(box, atoms.position[i], own);
    for (int c = 0; c < 3; c++)
        reach[c] = input->job.potential.cutoff / box_height(box, c);
    for (size_t j = 0; j < atoms.count; j++) {
        const int pair = atoms.species[i] * input->job.species_count + atoms.species[j];
        double other[3];
        int first[3] = {0}, last[3] = {0}, n[3];
        box_to_fraction(box, atoms.position[j], other);
        for (int c = 0; c < 3; c++)
            if (box->boundary[c] == BOUNDARY_PERIODIC) {
                first[c] = (int)ceil(own[c] - other[c] - reach[c]);
                last[c] = (int)floor(own[c] - other[c] + reach[c]);
            }
        for (n[0] = first[0]; n[0] <= last[0]; n[0]++)
            for (n[1] = first[1]; n[1] <= last[1]; n[1]++)
                for (n[2] = first[2]; n[2] <= last[2]; n[2]++) {
                    double image[3];
                    box_unwrap(box, atoms.position[j], n, image);
                    for (int c = 0; c < 3; c++)
                        image[c] = atoms.position[i][c] - image[c];
                    add_bond(&sums, &input->job, pair, cutoffs[pair], image);
                }
    }
    return sums;
}

/* ---- Tests ---- */

struct misfit {
    double error2, size2;
};

static void compare(struct misfit *misfit, double value, double wanted)
{
    misfit->error2 += (value - wanted) * (value - wanted);
    misfit->size2 += wanted * wanted;
}

static void assert_fits(struct misfit misfit, double tolerance, const char *system, const char *what)
{
    const double error = sqrt(misfit.error2 / misfit.size2);
    ck_assert_msg(error < tolerance, "%s: relative error %g in %s", system, error, what);
}

START_TEST(match_a_direct_sum)
{
    const struct system *system = &SYSTEMS[_i / 2];
    const double tolerance = _i % 2 == PRECISION_DOUBLE ? 1e-10 : 2e-5;
    struct input input = load_system(system, _i % 2);
    struct rig_run run = run_system(&input, 1 + _i / 2 % 3);
    const struct atom_view atoms = atoms_view(&input.atoms);
    const double *force = columns_data(&run.shown, COLUMN_FORCE);
    const double *energy = columns_data(&run.shown, COLUMN_ENERGY);
    const double *stress = columns_data(&run.shown, COLUMN_STRESS);
    struct misfit forces = {0}, energies = {0}, stresses = {0}, total = {0}, pressure = {0};
    double total_energy = 0, total_stress[6] = {0};
    for (size_t i = 0; i < atoms.count; i++) {
        const struct atom_sums wanted = sum_directly(&input, i);
        const double mass = input.job.species[atoms.species[i]].mass, *v = atoms.velocity[i];
        for (int c = 0; c < 3; c++)
            compare(&forces, force[3 * i + c], wanted.force[c]);
        compare(&energies, energy[i], wanted.energy);
        total_energy += wanted.energy;
        for (int t = 0; t < 6; t++) {
            const double push = wanted.virial[t] + mass * v[tensor_axis(t, 0)] * v[tensor_axis(t, 1)];
            compare(&stresses, stress[6 * i + t], -push);
            total_stress[t] += push;
        }
    }
    compare(&total, run.thermo.potential_energy, total_energy);
    for (int t = 0; t < 6; t++)
        compare(&pressure, run.thermo.pressure[t] * box_volume(&input.state.box), total_stress[t]);
    assert_fits(forces, tolerance, system->name, "the forces");
    assert_fits(energies, tolerance, system->name, "the atoms' energies");
    assert_fits(stresses, tolerance, system->name, "the atoms' stresses");
    assert_fits(total, tolerance / 2, system->name, "the energy");
    assert_fits(pressure, tolerance, system->name, "the pressure");
    columns_free(&run.shown);
    input_free(&input);
}
END_TEST

START_TEST(have_the_same_bits_on_any_layout_and_simd_level)
{
    const struct system *system = &SYSTEMS[_i / 2];
    struct input input = load_system(system, _i % 2);
    assert_same_bits(system->name, &input, STEPS, (int[SIMD_COUNT]){2, 7, 4});
    input_free(&input);
}
END_TEST

SUITE(pair_forces)
{
    tcase_add_loop_test(tests, match_a_direct_sum, 0, 2 * COUNT_OF(SYSTEMS));
    tcase_add_loop_test(tests, have_the_same_bits_on_any_layout_and_simd_level, 0, 2 * COUNT_OF(SYSTEMS));
}
