/* The first atoms that a run file gives, against crystallography and brute force. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/maths.h"
#include "common/memory.h"
#include "tests/support/files.h"
#include "tests/support/run_file.h"
#include "tests/unit/suites.h"

#define FLAT "dimensions: 2\n"
#define CRYSTAL(keys) "atoms: {species: Ar, constant: 2, " keys "}\n"
#define A_AND_B LJ_OF(LJ_PAIR("A-A") ", " LJ_PAIR("B-B"))
/* The points from 0 to 5 along each axis. */
#define GRID(keys) \
    "atoms: {lattice: sc, cells: 6, constant: 1, species: A, " keys "}\n" A_AND_B "species: {B: {}}\n"

/* For boxes with right angles. */
static double distance(const struct input *input, size_t i, size_t j)
{
    const struct box *box = &input->state.box;
    vector3 *position = atoms_view(&input->atoms).position;
    double sum = 0;
    for (int k = 0; k < 3; k++) {
        double apart = position[i][k] - position[j][k];
        if (box->boundary[k] == BOUNDARY_PERIODIC)
            apart = remainder(apart, box->cell[k][k]);
        sum += apart * apart;
    }
    return sqrt(sum);
}

static const struct {
    const char *changes;
    int neighbours;
    double nearest, volume; /* of an atom; both for a constant of 1 */
} crystals[] = {
    {CRYSTAL("lattice: sc, cells: 3"), 6, 1, 1},
    {CRYSTAL("lattice: bcc, cells: [2, 3, 4]"), 8, 0.8660254038, 0.5},
    {CRYSTAL("lattice: fcc, cells: 2"), 12, M_SQRT1_2, 0.25},
    {CRYSTAL("lattice: hcp, cells: [3, 2, 2]"), 12, 1, M_SQRT1_2},
    {CRYSTAL("lattice: hcp, cells: [3, 2, 2], c_over_a: 2"), 6, 1, 0.8660254038},
    {CRYSTAL("lattice: diamond, cells: 2"), 4, 0.4330127019, 0.125},
    {CRYSTAL("lattice: square, cells: 3") FLAT, 4, 1, 1},
    {CRYSTAL("lattice: hex, cells: 3") FLAT, 6, 1, 0.8660254038},
    {CRYSTAL("lattice: honeycomb, cells: 3") FLAT, 3, 0.5773502692, 0.4330127019},
    {CRYSTAL("lattice: fcc, cells: [3, 2, 2], orient: {x: [1, -1, 0], z: [1, 1, 1]}"), 12, M_SQRT1_2, 0.25},
    {CRYSTAL("lattice: fcc, cells: [1, 1, 2], orient: {x: [3, 1, 0], y: [-1, 3, 0]}"), 12, M_SQRT1_2, 0.25},
    {CRYSTAL("lattice: bcc, cells: [3, 2, 2], orient: {x: [2, 2, 2], y: [-1, 1, 0]}"), 8, 0.8660254038, 0.5},
    {CRYSTAL("lattice: diamond, cells: 2, orient: {y: [1, 1, -2], z: [1, 1, 1]}"), 4, 0.4330127019, 0.125},
    {CRYSTAL("lattice: square, cells: 2, orient: {x: [2, 1]}") FLAT, 4, 1, 1},
};

START_TEST(every_atom_of_a_crystal_has_its_neighbours)
{
    struct input input = load_run_file(crystals[_i].changes);
    size_t count = input.atoms.rows;
    ck_assert_double_eq_tol(box_volume(&input.state.box) / (double)count,
                            crystals[_i].volume * (1 << input.state.box.dimensions), 1e-8);
    for (size_t i = 0; i < count; i++) {
        int nearest = 0, nearer = 0;
        for (size_t j = 0; j < count; j++) {
            nearest += fabs(distance(&input, i, j) - 2 * crystals[_i].nearest) < 1e-8;
            nearer += j != i && distance(&input, i, j) < 2 * crystals[_i].nearest - 1e-8;
        }
        ck_assert_int_eq(nearest, crystals[_i].neighbours);
        ck_assert_int_eq(nearer, 0);
    }
    input_free(&input);
}
END_TEST

/* In zincblende and in caesium chloride, every nearest neighbour is of the other species. */
START_TEST(sublattices_keep_their_order_when_turned)
{
    char *changes =
        text_new("atoms: {lattice: %s, cells: 2, constant: 2, species: [A, B], orient: {x: [1, 1, 1], "
                 "y: [-1, 1, 0]}}\n" A_AND_B,
                 _i == 0 ? "diamond" : "bcc");
    struct input input = load_run_file(changes);
    struct atom_view atoms = atoms_view(&input.atoms);
    for (size_t i = 0; i < atoms.count; i++) {
        int unlike = 0;
        for (size_t j = 0; j < atoms.count; j++)
            unlike += distance(&input, i, j) < (_i == 0 ? 0.9 : 1.8) && atoms.species[i] != atoms.species[j];
        ck_assert_int_eq(unlike, _i == 0 ? 4 : 8);
    }
    input_free(&input);
    free(changes);
}
END_TEST

START_TEST(fractions_are_exact_and_follow_the_seed)
{
#define MIXTURE "atoms: {lattice: fcc, cells: 5, density: 1.2, species: {B: 0.2, A: 0.8}}\n" A_AND_B
    struct input one = load_run_file(MIXTURE), other = load_run_file(MIXTURE "seed: 2");
    ck_assert_str_eq(one.job.species[0].name, "B");
    ck_assert(one.job.species[0].count == 100 && other.job.species[0].count == 100);
    ck_assert_double_eq_tol(box_volume(&one.state.box), 500 / 1.2, 1e-10);
    ck_assert_mem_ne(atoms_view(&one.atoms).species, atoms_view(&other.atoms).species, 500);
    input_free(&one);
    input_free(&other);
}
END_TEST

static const struct {
    const char *region;
    int64_t count;
} regions[] = {
    {"{block: {x: [1, 2], z: [-9, 0]}}", 12},
    {"{sphere: {radius: 1}}", 7},
    {"{sphere: {centre: [0, 0, 0], radius: 1}}", 4},
    {"{cylinder: {axis: y, radius: 1.5}}", 54},
    {"{cylinder: {axis: z, centre: [0, 0, 77], radius: 1}}", 18},
    {"{half_space: {normal: [0, -2, 0]}}", 144},
    {"{half_space: {normal: [1, 1, 1], point: [5, 5, 4]}}", 4},
    {"{sphere: {radius: 1}, block: {z: [3, 9]}}", 6},
    {"{sphere: {radius: 1}, outside: true}", 209},
};

START_TEST(a_region_holds_its_atoms_in_every_use)
{
    char *changes = text_new(GRID("edit: [{retype: &r %s, to: B}]") "groups: {r: *r, b: {species: B}}",
                             regions[_i].region);
    char *kept = text_new(GRID("edit: [{keep: %s}]"), regions[_i].region);
    char *deleted = text_new(GRID("edit: [{delete: %s}]"), regions[_i].region);
    struct input inputs[] = {load_run_file(changes), load_run_file(kept), load_run_file(deleted)};
    int64_t count = regions[_i].count;
    const struct job *job = &inputs[0].job;
    ck_assert_int_eq(job->species[1].count, count);
    ck_assert(job->groups[0].count == count && job->groups[1].count == count);
    const int32_t *groups = columns_data(&inputs[0].atoms, COLUMN_GROUPS);
    for (size_t i = 0; i < 216; i++)
        ck_assert_int_eq(groups[i], 3 * atoms_view(&inputs[0].atoms).species[i]);
    ck_assert_int_eq(inputs[1].job.atom_count, count);
    ck_assert_int_eq(inputs[2].job.atom_count, 216 - count);
    ck_assert_int_eq(atoms_view(&inputs[2].atoms).id[215 - count], 216 - count);
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        input_free(&inputs[i]);
    free(changes);
    free(kept);
    free(deleted);
}
END_TEST

START_TEST(vacuum_widens_the_box_around_the_atoms)
{
    struct input bulk = load_run_file(GRID("")), slab = load_run_file(GRID("vacuum: {z: 10}"));
    ck_assert_double_eq_tol(slab.state.box.cell[2][2], 16, 1e-12);
    ck_assert_double_eq_tol(slab.state.box.origin[2], -5, 1e-12);
    ck_assert_mem_eq(atoms_view(&bulk.atoms).position, atoms_view(&slab.atoms).position,
                     216 * sizeof(vector3));
    input_free(&bulk);
    input_free(&slab);
}
END_TEST

/* Two atoms in a cell from 0 to 10. Heights are of the first, the second and the last atom. */
static const struct {
    double given[2];
    const char *keys;
    double heights[3];
} slabs[] = {
    {{-0.5, 2}, "vacuum: {z: 20}", {-0.5, 2, 2}},
    {{-0.5, 10.5}, "vacuum: {z: 20}", {-0.5, 10.5, 10.5}},
    {{-0.5, 2}, "vacuum: {z: 20}, replicate: [1, 1, 2]", {-0.5, 2, 12}},
    {{-4, 2}, "vacuum: {z: 2}", {8, 2, 2}},    /* still one piece, through the new boundary */
    {{-19, 34}, "vacuum: {z: 20}", {1, 4, 4}}, /* unwrapped positions */
    {{-0.5, 2}, "vacuum: {y: 20}", {9.5, 2, 2}},
};

START_TEST(vacuum_does_not_tear_a_slab)
{
    char *text =
        text_new("2\nLattice=\"10 10 10\"\nA -1 1 %g\nA 3 3 %g\n", slabs[_i].given[0], slabs[_i].given[1]);
    char *changes = text_new("atoms: {file: start, %s}\n" LJ_OF(LJ_PAIR("A-A")), slabs[_i].keys);
    scratch_file("start", text);
    struct input input = load_run_file(changes);
    struct atom_view atoms = atoms_view(&input.atoms);
    ck_assert_double_eq_tol(atoms.position[0][0], 9, 1e-12);
    for (size_t i = 0; i < 3; i++)
        ck_assert_double_eq_tol(atoms.position[i < 2 ? i : atoms.count - 1][2], slabs[_i].heights[i], 1e-12);
    ck_assert_int_eq(input.notes != NULL && strstr(input.notes, "unwrapped") != NULL,
                     slabs[_i].given[1] == 34);
    input_free(&input);
    free(changes);
    free(text);
}
END_TEST

START_TEST(copies_follow_the_tilted_edges)
{
    scratch_file("start", "2\nLattice=\"4 0 0 1 5 0 -1 2 6\" Properties=species:S:1:pos:R:3:vel:R:3:id:I:1\n"
                          "B 5 1 1 1 2 3 7\nA 2 2 2 0 0 0 3\n");
    struct input input = load_run_file(
        "atoms: {file: start, replicate: [2, 1, 3], species: [A, B]}\n# temperature:\n" A_AND_B);
    struct atom_view atoms = atoms_view(&input.atoms);
    const double cell[3][3] = {{8, 0, 0}, {1, 5, 0}, {-3, 6, 18}};
    ck_assert_mem_eq(input.state.box.cell, cell, sizeof cell);
    ck_assert(atoms.count == 12 && atoms.id[0] == 3 && atoms.id[11] == 42 && atoms.species[11] == 1);
    ck_assert_mem_eq(atoms.position[11], ((vector3){3, 5, 13}), sizeof(vector3));
    ck_assert_mem_eq(atoms.velocity[11], ((vector3){1, 2, 3}), sizeof(vector3));
    input_free(&input);
}
END_TEST

#define DATA(sections) "\n2 atoms\n3 atom types\n0 9 xlo xhi\n0 9 ylo yhi\n0 9 zlo zhi\n" sections
#define DUMP "ITEM: NUMBER OF ATOMS\n2\nITEM: BOX BOUNDS pp pp pp\n0 9\n0 9\n-1 1\nITEM: ATOMS "

/* In each, silicon is at x = 1 and carbon at x = 2. */
static const char *const silicon_carbide[][2] = {
    {"2\n\nC 2 0 0\nSi 1 0 0\n", "}"},
    {"2\n\nSI 1 0 0\nc 2 0 0\n", ", species: [C, Si]}"},
    {"2\n\n2 1 0 0\n1 2 0 0\n", ", species: [C, Si]}"},
    {"2\n\n14 1 0 0\n6 2 0 0\n", "}"},
    {"2\n\n14 1 0 0\n6 2 0 0\n", ", species: [C, Si]}"},
    {"2\n\n3 1 0 0\n1 2 0 0\n", ", species: [C, C, Si]}"},
    {DATA("Masses\n1 12 # CA\n2 28.1 # SI\n3 12 # CT\nAtoms\n1 2 1 0 0\n2 1 2 0 0\n"),
     ", species: [C, Si, C]}"},
    {DATA("Masses\n1 12 # c\n2 28.1 # SI\n3 12 # C\nAtoms\n1 2 1 0 0\n2 1 2 0 0\n"), "}"},
    {DUMP "type element x y z\n1 C 1 0 0\n2 C 2 0 0\n", ", species: [Si, C]}"},
    {DATA("Atoms\n1 3 1 0 0\n2 2 2 0 0\n"), ", species: [Si, C, Si]}"},
    {DATA("Masses\n1 12 # C\n2 28.1 # Si\n3 12 # C\nAtoms\n1 2 1 0 0\n2 3 2 0 0\n"), "}"},
    {DATA("Atom Type Labels\n1 C\n3 Si\n2 spare\nAtoms\n1 Si 1 0 0\n2 C 2 0 0\n"), ", species: [Si, C]}"},
    {DUMP "type element x y z\n3 Si 1 0 0\n1 C 2 0 0\n", "}"},
    {DUMP "type element x y z\n2 Si 1 0 0\n1 C 2 0 0\n", ", species: [Si, C]}"},
    {DUMP "element x y vx vy ix iy\nSi 1 0 0 0 0 0\nC 2 0 0 0 0 0\n", "}\n" FLAT},
};

START_TEST(atoms_keep_their_element)
{
    scratch_file("start", silicon_carbide[_i][0]);
    char *changes =
        text_new("atoms: {file: start%s\nunits: metal\n" LJ_OF(LJ_PAIR("Si-Si") ", " LJ_PAIR("C-C")),
                 silicon_carbide[_i][1]);
    struct input input = load_run_file(changes);
    struct atom_view atoms = atoms_view(&input.atoms);
    for (size_t i = 0; i < 2; i++) {
        const struct species *species = &input.job.species[atoms.species[i]];
        ck_assert_str_eq(species->name, atoms.position[i][0] == 1 ? "Si" : "C");
        ck_assert_double_eq_tol(species->mass, atoms.position[i][0] == 1 ? 28.1 : 12, 0.1);
    }
    input_free(&input);
    free(changes);
}
END_TEST

static const struct {
    const char *text, *keys, *species, *note;
} guesses[] = {
    {DUMP "type element x y z\n1 C 1 0 0\n1 C 2 0 0\n", "species: Si", "Si", "calls every atom C"},
    {DUMP "type element x y z\n2 C 1 0 0\n2 C 2 0 0\n", "species: [C, Si]", "C", NULL},
    {"2\nProperties=species:S:1:pos:R:3:mass:R:1\nCA 1 0 0 12\nCA 2 0 0 12\n", "", "CA", NULL},
    {"2\n\n79 1 0 0\n79 2 0 0\n", "", "Au", "atomic numbers"},
};

START_TEST(a_doubtful_name_gives_the_right_species)
{
    const char *name = guesses[_i].species;
    scratch_file("start", guesses[_i].text);
    char *changes =
        text_new("atoms: {file: start, %s}\nunits: metal\n" LJ_OF("%s" LJ_PAIR("%s-%s")), guesses[_i].keys,
                 strchr(guesses[_i].keys, '[') != NULL ? LJ_PAIR("Si-Si") ", " : "", name, name);
    struct input input = load_run_file(changes);
    ck_assert_str_eq(input.job.species[atoms_view(&input.atoms).species[0]].name, name);
    if (guesses[_i].note != NULL)
        ck_assert(input.notes != NULL && strstr(input.notes, guesses[_i].note) != NULL);
    input_free(&input);
    free(changes);
}
END_TEST

/* Boltzmann's constant in amu A^2 / ps^2 K, from the SI values. */
static const double BOLTZMANN = 1.380649e-23 / 1.66053906660e-27 * 1e-4;

START_TEST(first_velocities_have_the_temperature_and_no_momentum)
{
    struct input input =
        load_run_file("units: metal\ntemperature: 300\n"
                      "atoms: {lattice: bcc, cells: 10, constant: 4, species: [H, Au]}\n" LJ_OF(
                          LJ_PAIR("H-H") ", " LJ_PAIR("Au-Au")));
    struct atom_view atoms = atoms_view(&input.atoms);
    double momentum[3] = {0}, twice_kinetic[2] = {0};
    for (size_t i = 0; i < atoms.count; i++) {
        for (int k = 0; k < 3; k++) {
            double mass = input.job.species[atoms.species[i]].mass;
            momentum[k] += mass * atoms.velocity[i][k];
            twice_kinetic[atoms.species[i]] += mass * atoms.velocity[i][k] * atoms.velocity[i][k];
        }
    }
    ck_assert_double_lt(fabs(momentum[0]) + fabs(momentum[1]) + fabs(momentum[2]), 1e-9);
    ck_assert_double_eq_tol((twice_kinetic[0] + twice_kinetic[1]) / (3 * 1999 * BOLTZMANN), 300, 1e-3);
    ck_assert_double_eq_tol(twice_kinetic[0] / twice_kinetic[1], 1, 0.15);
    input_free(&input);
}
END_TEST

START_TEST(hard_spheres_fill_their_packing_without_overlap)
{
    static const char *const cases[] = {
        "atoms: {random: 300, packing: 0.3, species: A}\nspecies: {A: {polydispersity: 0.1}}\n" HARD_SPHERES,
        "atoms: {random: 300, packing: 0.3, species: A}\nboundary: wall\n" FLAT HARD_SPHERES,
        "atoms: {lattice: fcc, cells: 4, packing: 0.3, species: A}\nboundary: wall\n" HARD_SPHERES,
    };
    struct input input = load_run_file(cases[_i]);
    const struct box *box = &input.state.box;
    const double *diameter = columns_data(&input.atoms, COLUMN_DIAMETER);
    double volume = 0, gap = INFINITY;
    for (size_t i = 0; i < input.atoms.rows; i++) {
        volume += PI / (2 * box->dimensions) * pow(diameter[i], box->dimensions);
        for (size_t j = 0; j < i; j++)
            gap = fmin(gap, distance(&input, i, j) - (diameter[i] + diameter[j]) / 2);
    }
    ck_assert_double_eq_tol(volume / box_volume(box), 0.3, 1e-12);
    ck_assert_double_ge(gap, 0);
    input_free(&input);
}
END_TEST

#define HALVES "atoms: {lattice: sc, cells: 6, constant: 1, species: {A: 0.5, B: 0.5}}\nspecies: {B: {}}\n"
#define B_WITH(epsilon) LJ_OF(LJ_PAIR("A-A") ", B-B: {sigma: 1, epsilon: " epsilon "}")
#define MORSE_PAIR(pair, d0) pair ": {alpha: 4, r0: 1, d0: " d0 "}, "

static const struct {
    const char *changes;
    enum precision precision;
} precisions[] = {
    {HALVES B_WITH("0.0009"), PRECISION_DOUBLE},
    {HALVES B_WITH("1100"), PRECISION_DOUBLE},
    {HALVES B_WITH("0.0011"), PRECISION_MIXED},
    {HALVES B_WITH("0"), PRECISION_MIXED},
    {HALVES B_WITH("0.0009") "precision: mixed", PRECISION_MIXED},
    {"atoms: {lattice: sc, cells: 6, constant: 1, species: A}\nspecies: {B: {}}\n" B_WITH("0.0009"),
     PRECISION_MIXED},
    {HALVES LJ_OF(LJ_PAIR("A-A") ", B-B: {sigma: 1, epsilon: 1, cutoff: 7}"), PRECISION_MIXED},
    {HALVES LJ_OF(LJ_PAIR("A-A") ", B-B: {sigma: 1, epsilon: 1, cutoff: 7.1}"), PRECISION_DOUBLE},
    {HALVES "potential: {type: morse, cutoff: 2.5, pairs: {" MORSE_PAIR("A-A", "1") MORSE_PAIR("A-B", "1")
         MORSE_PAIR("B-B", "0.0009") "}}",
     PRECISION_DOUBLE},
};

START_TEST(a_faint_force_gets_double_precision_and_a_note)
{
    struct input input = load_run_file(precisions[_i].changes);
    ck_assert_int_eq(input.job.precision, precisions[_i].precision);
    ck_assert_int_eq(input.notes != NULL && strstr(input.notes, "double precision") != NULL,
                     precisions[_i].precision == PRECISION_DOUBLE);
    input_free(&input);
}
END_TEST

SUITE(sample)
{
    tcase_add_loop_test(tests, every_atom_of_a_crystal_has_its_neighbours, 0, COUNT_OF(crystals));
    tcase_add_loop_test(tests, sublattices_keep_their_order_when_turned, 0, 2);
    tcase_add_test(tests, fractions_are_exact_and_follow_the_seed);
    tcase_add_loop_test(tests, a_region_holds_its_atoms_in_every_use, 0, COUNT_OF(regions));
    tcase_add_test(tests, vacuum_widens_the_box_around_the_atoms);
    tcase_add_loop_test(tests, vacuum_does_not_tear_a_slab, 0, COUNT_OF(slabs));
    tcase_add_test(tests, copies_follow_the_tilted_edges);
    tcase_add_loop_test(tests, atoms_keep_their_element, 0, COUNT_OF(silicon_carbide));
    tcase_add_loop_test(tests, a_doubtful_name_gives_the_right_species, 0, COUNT_OF(guesses));
    tcase_add_test(tests, first_velocities_have_the_temperature_and_no_momentum);
    tcase_add_loop_test(tests, hard_spheres_fill_their_packing_without_overlap, 0, 3);
    tcase_add_loop_test(tests, a_faint_force_gets_double_precision_and_a_note, 0, COUNT_OF(precisions));
}
