/* Many-body potentials through the whole force engine: against finite differences, and against themselves. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/memory.h"
#include "tests/support/rig.h"
#include "tests/support/run_file.h"
#include "tests/support/same_bits.h"
#include "tests/unit/suites.h"

static const char *const POTENTIALS = "/usr/share/lammps/potentials";

static const struct material {
    const char *type, *file, *lattice, *species;
    double constant;
} MATERIALS[] = {
    {"tersoff", "Si.tersoff", "diamond", "Si", 5.2},
    {"tersoff", "SiC_1989.tersoff", "diamond", "{Si: 0.5, C: 0.5}", 4.3},
    {"tersoff", "GaN.tersoff", "diamond", "{Ga: 0.5, N: 0.5}", 4.6},
    {"tersoff", "BNC.tersoff", "diamond", "{B: 0.25, N: 0.25, C: 0.5}", 3.6},
    {"sw", "Si.sw", "diamond", "Si", 5.2},
    {"sw", "CdTeZnSeHgS0.sw", "diamond", "{Cd: 0.25, Te: 0.25, Zn: 0.125, Se: 0.125, Hg: 0.125, S: 0.125}",
     6},
    {"eam", "Cu_mishin1.eam.alloy", "fcc", "Cu", 3.6},
    {"eam", "CoAl.eam.alloy", "fcc", "{Co: 0.5, Al: 0.5}", 3.7},
    {"eam", "CuZr_mm.eam.fs", "fcc", "{Cu: 0.5, Zr: 0.5}", 4.1},
};

static const struct shape {
    const char *name, *cells, *boundary;
    double tilt;    /* of each edge along the earlier axes, as a fraction of their edges */
    double squeeze; /* of the lattice constant */
} SHAPES[] = {
    {"cluster", "2", "open", 0, 1},
    {"tilted and smaller than the cutoff", "[1, 1, 2]", "periodic", 0.1, 1},
    {"slab", "[4, 3, 2]", "[periodic, periodic, wall]", 0, 1},
    {"past the narrow sums", "3", "periodic", 0, 0.6},
};
enum { CLUSTER_SHAPE, SMALL_SHAPE };

/* Every atom is shifted at random by up to 6% of the lattice constant along each axis. */
static struct input load_shaken(const struct material *material, const struct shape *shape,
                                enum precision precision)
{
    const double constant = material->constant * shape->squeeze;
    char *text = text_new("units: metal\ntemperature: 5000\ntimestep: %g\nboundary: %s\n"
                          "atoms: {lattice: %s, cells: %s, constant: %g, species: %s}\n"
                          "potential: {type: %s, file: %s}\n",
                          shape->squeeze < 1 ? 0.0002 : 0.001, shape->boundary, material->lattice,
                          shape->cells, constant, material->species, material->type, material->file);
    struct input input = load_run_file(text);
    free(text);
    input.job.precision = precision;
    const struct atom_view atoms = atoms_view(&input.atoms);
    const struct box upright = input.state.box;
    struct box *box = &input.state.box;
    box->cell[1][0] = box->cell[2][0] = shape->tilt * box->cell[0][0];
    box->cell[2][1] = shape->tilt * box->cell[1][1];
    unsigned short seed[3] = {7, 11, 13};
    for (size_t i = 0; i < atoms.count; i++) {
        double fraction[3];
        box_to_fraction(&upright, atoms.position[i], fraction);
        box_from_fraction(box, fraction, atoms.position[i]);
        for (int c = 0; c < 3; c++)
            atoms.position[i][c] += 0.12 * constant * (erand48(seed) - 0.5);
        ck_assert(box_wrap(box, atoms.position[i], atoms.image[i]));
    }
    return input;
}

static struct rig_run evaluate(struct input *input, unsigned view)
{
    struct rig_run run = {.kind = &force_engine,
                          .job = &input->job,
                          .state = &input->state,
                          .atoms = &input->atoms,
                          .tasks = 1,
                          .simd = simd_widest(),
                          .view = view};
    ck_assert_msg(rig_run(&run), "%s", run.err.text);
    return run;
}

static double energy_after_moving(struct input *input, vector3 *direction, double distance)
{
    const struct atom_view atoms = atoms_view(&input->atoms);
    for (size_t i = 0; i < atoms.count; i++) {
        for (int c = 0; c < 3; c++)
            atoms.position[i][c] += distance * direction[i][c];
        ck_assert(box_wrap(&input->state.box, atoms.position[i], atoms.image[i]));
    }
    return evaluate(input, 0).thermo.potential_energy;
}

/* Along random directions in which all atoms move, so that a wrong force on any of them shows. */
START_TEST(forces_are_the_slope_of_the_energy)
{
    const struct material *material = &MATERIALS[_i / 2];
    struct input input =
        load_shaken(material, &SHAPES[_i % 2 ? SMALL_SHAPE : CLUSTER_SHAPE], PRECISION_DOUBLE);
    const size_t count = input.atoms.rows;
    const double step = 2e-6;
    vector3 *direction = allocate(count, sizeof *direction);
    unsigned short seed[3] = {1, 2, (unsigned short)_i};
    for (int trial = 0; trial < 3; trial++) {
        struct rig_run run = evaluate(&input, VIEW_ATOMS | VIEW_FORCES);
        vector3 *force = columns_data(&run.shown, COLUMN_FORCE);
        double slope = 0, size2 = 0;
        for (size_t i = 0; i < count; i++)
            for (int c = 0; c < 3; c++) {
                direction[i][c] = 2 * erand48(seed) - 1;
                slope -= force[i][c] * direction[i][c];
                size2 += force[i][c] * force[i][c];
            }
        const double ahead = energy_after_moving(&input, direction, step);
        const double wanted = (ahead - energy_after_moving(&input, direction, -2 * step)) / (2 * step);
        ck_assert_msg(fabs(slope - wanted) < 1e-6 * sqrt(size2), "%s: the slope is %.12g, and not %.12g",
                      material->file, slope, wanted);
        columns_free(&run.shown);
    }
    free(direction);
    input_free(&input);
}
END_TEST

START_TEST(have_the_same_bits_on_any_layout_and_simd_level)
{
    const struct material *material = &MATERIALS[_i / 2 / COUNT_OF(SHAPES)];
    const struct shape *shape = &SHAPES[_i / 2 % COUNT_OF(SHAPES)];
    struct input input = load_shaken(material, shape, _i % 2);
    char *name = text_new("%s, %s", material->file, shape->name);
    assert_same_bits(name, &input, 20, (int[SIMD_COUNT]){2, 3, 4});
    free(name);
    input_free(&input);
}
END_TEST

SUITE(manybody)
{
    if (access(POTENTIALS, R_OK) != 0) {
        printf("skipping the many-body potentials: %s is absent (Debian: lammps-data)\n", POTENTIALS);
        return;
    }
    tcase_add_loop_test(tests, forces_are_the_slope_of_the_energy, 0, 2 * COUNT_OF(MATERIALS));
    tcase_add_loop_test(tests, have_the_same_bits_on_any_layout_and_simd_level, 0,
                        2 * COUNT_OF(SHAPES) * COUNT_OF(MATERIALS));
}
