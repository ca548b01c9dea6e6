/* Hard spheres on the rig: the same bytes in every way, the physics, and inputs that strain the search. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/maths.h"
#include "common/memory.h"
#include "common/random.h"
#include "tests/support/spheres.h"
#include "tests/unit/suites.h"

#define FCC(cells, packing) "atoms: {lattice: fcc, cells: " cells ", packing: " packing ", species: A}\n"
#define STAGE(keys) "stages: [{" keys "}]\n"
#define NVE STAGE("type: nve, steps: 100000")
#define TWO_SIZES "species: {A: {mass: 3, diameter: 1}, B: {mass: 1, diameter: 0.7}}\n"

static uint64_t digest(const struct input *input)
{
    return atoms_digest(&input->atoms, 0, input->atoms.rows) + state_digest(&input->state);
}

static double packing_of(const struct input *input)
{
    const double *diameter = columns_data(&input->atoms, COLUMN_DIAMETER);
    int dimensions = input->state.box.dimensions;
    double volume = 0;
    for (size_t i = 0; i < input->atoms.rows; i++)
        volume += pow(diameter[i], dimensions) * PI / (2 * dimensions);
    return volume / box_volume(&input->state.box);
}

static double mean_pressure(const struct input *input, const struct thermo *thermo)
{
    return (thermo->pressure[0] + thermo->pressure[1] + thermo->pressure[2]) / input->state.box.dimensions;
}

/* The boxes are long, so that a halo is only a part of them. */
static const struct {
    const char *changes;
    int steps; /* of each of three legs */
} systems[] = {
    {FCC("[30, 4, 4]", "0.45") NVE, 5},
    {FCC("[60, 3, 3]", "0.1") NVE, 40},
    {FCC("[40, 4, 3]", "0.25") NVE "boundary: wall", 12},
    {"atoms: {random: 2500, packing: 0.4, species: {A: 0.5, B: 0.5}}\ndimensions: 2\n" TWO_SIZES NVE, 20},
    {FCC("[24, 4, 4]", "0.3") STAGE("type: nvt, steps: 18, temperature: [1, 40]") "timestep: 0.03", 6},
    {FCC("[24, 4, 4]", "0.3") STAGE("type: nvt, steps: 18, temperature: 2, thermostat: redraw"), 6},
    {"atoms: {random: 1500, species: {A: 0.5, B: 0.5}}\ndimensions: 2\nboundary: [periodic, wall]\n" TWO_SIZES
         STAGE("type: grow, packing: 0.65, rate: 0.3"),
     12},
    {FCC("[24, 4, 4]", "0.3") STAGE("type: grow, packing: 0.45, rate: 0.1"), 5},
    {FCC("[20, 2, 2]", "0.002") NVE "timestep: 70", 3}, /* the clock is reset inside steps */
};

START_TEST(tasks_cells_and_restarts_change_no_bit)
{
    static const struct sphere_way ways[][3] = {
        {{2, CELLS_AUTO, 0, SIMD_AVX512},
         {5, CELLS_AUTO, 0, SIMD_AVX2},
         {2, CELLS_STAGGERED, 0, SIMD_AVX512}},
        {{5, CELLS_STAGGERED, 2, SIMD_AVX2}, {1, CELLS_AUTO, 0, SIMD_SCALAR}, {4, CELLS_PLAIN, 1, SIMD_AVX2}},
    };
    struct input whole = load_spheres(systems[_i].changes), usual = load_spheres(systems[_i].changes);
    struct input other[] = {load_spheres(systems[_i].changes), load_spheres(systems[_i].changes)};
    for (int leg = 0; leg < 3; leg++) {
        struct rig_run expected = run_spheres(&usual, USUAL_WAY, systems[_i].steps);
        for (size_t k = 0; k < COUNT_OF(other); k++) {
            struct rig_run run = run_spheres(&other[k], ways[k][leg], systems[_i].steps);
            ck_assert_msg(digest(&other[k]) == digest(&usual), "way %zu differs in leg %d", k, leg);
            ck_assert_mem_eq(&run.thermo, &expected.thermo, sizeof run.thermo);
        }
    }
    struct rig_run run = run_spheres(&whole, USUAL_WAY, 3 * (int64_t)systems[_i].steps);
    ck_assert_uint_eq(digest(&whole), digest(&usual));
    ck_assert_int_gt(run.thermo.collisions, 2 * (int64_t)whole.atoms.rows);
    ck_assert_double_lt(deepest_overlap(&whole), 1e-9);
    input_free(&whole);
    input_free(&usual);
    input_free(&other[0]);
    input_free(&other[1]);
}
END_TEST

static int pick(struct random_stream *stream, int count)
{
    return (int)(random_bits(stream) % (uint64_t)count);
}

static char *random_system(struct random_stream *stream)
{
    static const char *const stages[] = {"nve, steps: 9", "nvt, steps: 9, temperature: [3, 0.01]",
                                         "nvt, steps: 9, temperature: 1, thermostat: redraw",
                                         "grow, packing: 0.4, rate: 0.1"};
    static const char *const boundaries[] = {"periodic", "wall"};
    static const double packings[] = {0.003, 0.05, 0.15, 0.22};
    bool is_flat = pick(stream, 3) == 0;
    int draw[9], counts[] = {2, 2, 2, 4, 4, 25, 3, 3, 3};
    for (size_t k = 0; k < COUNT_OF(draw); k++)
        draw[k] = pick(stream, counts[k]);
    return text_new("seed: %d\ndimensions: %d\nboundary: [%s, %s%s%s]\ntimestep: %g\nstages: [{type: %s}]\n"
                    "atoms: {lattice: %s, cells: [%d, %d%s], packing: %g, species: {A: 0.5, B: 0.5}}\n"
                    "species: {A: {mass: %d}, B: {mass: 1, diameter: %g}}",
                    pick(stream, 1000), 3 - is_flat, boundaries[draw[0]], boundaries[draw[1]],
                    is_flat ? "" : ", ", is_flat ? "" : boundaries[draw[2]], 0.05 / packings[draw[3]],
                    stages[draw[4]], is_flat ? "square" : "fcc", (4 + draw[5]) * (1 + is_flat),
                    (3 + draw[6]) * (is_flat ? 4 : 1), is_flat ? "" : ", 3", packings[draw[3]],
                    1 + 20 * draw[7], 1 - 0.1 * draw[8]);
}

START_TEST(random_systems_have_the_same_bytes_on_any_tasks)
{
    struct random_stream stream = random_stream(_i, RANDOM_SAMPLE, 0, 0);
    char *changes = random_system(&stream);
    struct input one = load_spheres(changes), many = load_spheres(changes);
    struct sphere_way way = {.tasks = 2 + pick(&stream, 7)};
    way.cells = pick(&stream, 3);
    way.spheres_per_cell = pick(&stream, 4) == 0;
    way.simd = SIMD_AVX2 + pick(&stream, 2);
    struct thermo expected = run_spheres(&one, USUAL_WAY, 9).thermo,
                  found = run_spheres(&many, way, 9).thermo;
    ck_assert_msg(digest(&one) == digest(&many), "%d tasks differ on\n%s", way.tasks, changes);
    ck_assert_mem_eq(&found, &expected, sizeof found);
    ck_assert_double_lt(deepest_overlap(&one), 1e-9);
    input_free(&one);
    input_free(&many);
    free(changes);
}
END_TEST

/* Rows of spheres that all but touch pass a blow on at once, farther than any halo reaches at first. */
START_TEST(windows_that_fall_are_redone)
{
    struct input inputs[2];
    struct rig_run runs[2];
    for (int k = 0; k < 2; k++) {
        inputs[k] = load_spheres("atoms: {lattice: square, cells: [120, 3], constant: 1.0001, species: A}\n"
                                 "dimensions: 2\ntimestep: 0.02\n" NVE);
        struct atom_view atoms = atoms_view(&inputs[k].atoms);
        memset(atoms.velocity, 0, atoms.count * sizeof *atoms.velocity);
        atoms.velocity[0][0] = 1;
        runs[k] = run_spheres(&inputs[k], (struct sphere_way){1 + 3 * k, CELLS_AUTO, 0, SIMD_AVX2}, 3);
    }
    ck_assert_int_gt(runs[1].tally[TALLY_WINDOWS_REDONE], 0);
    ck_assert_uint_eq(digest(&inputs[0]), digest(&inputs[1]));
    ck_assert_mem_eq(&runs[0].thermo, &runs[1].thermo, sizeof runs[0].thermo);
    input_free(&inputs[0]);
    input_free(&inputs[1]);
}
END_TEST

/* 600 units of time hold two resets of the clock. */
START_TEST(the_timestep_changes_no_collision)
{
    struct input one = load_spheres(FCC("2", "0.1") NVE "timestep: 600");
    struct input many = load_spheres(FCC("2", "0.1") NVE "timestep: 0.0234375");
    run_spheres(&one, USUAL_WAY, 1);
    run_spheres(&many, USUAL_WAY, 25600);
    ck_assert_uint_eq(atoms_digest(&one.atoms, 0, 32), atoms_digest(&many.atoms, 0, 32));
    input_free(&one);
    input_free(&many);
}
END_TEST

START_TEST(steps_shorter_than_a_tick_add_up)
{
    struct input input = load_spheres(FCC("2", "0.1") NVE "timestep: 1e-15");
    run_spheres(&input, USUAL_WAY, 100000);
    ck_assert_double_eq_tol(((double *)columns_data(&input.atoms, COLUMN_AGE))[0], 1e-10, 1e-13);
    input_free(&input);
}
END_TEST

START_TEST(a_step_without_end_is_refused)
{
    struct input input = load_spheres(FCC("2", "0.1") NVE);
    input.job.stages[0].timestep = 1e18;
    struct rig_run run;
    ck_assert(!try_spheres(&input, USUAL_WAY, 1, &run));
    ck_assert_ptr_nonnull(strstr(run.err.text, "shorten `timestep`"));
    input_free(&input);
}
END_TEST

static const struct {
    const char *changes;
    enum cell_grid cells;
    int searched;
} stencils[] = {
    {FCC("6", "0.1"), CELLS_PLAIN, 27},
    {FCC("6", "0.1"), CELLS_STAGGERED, 17},
    {"atoms: {random: 400, packing: 0.2, species: A}\ndimensions: 2", CELLS_PLAIN, 9},
    {"atoms: {random: 400, packing: 0.2, species: A}\ndimensions: 2", CELLS_STAGGERED, 7},
};

START_TEST(staggered_cells_search_fewer)
{
    struct input input = load_spheres(stencils[_i].changes);
    struct rig_run run = run_spheres(&input, (struct sphere_way){1, stencils[_i].cells, 2, SIMD_AVX2}, 10);
    ck_assert_int_gt(run.tally[TALLY_CELL_CROSSINGS], 0);
    ck_assert_int_eq(run.tally[TALLY_CELLS_SEARCHED], stencils[_i].searched * run.tally[TALLY_CELL_SEARCHES]);
    input_free(&input);
}
END_TEST

/* Each wall is hit once in 2 (L - d) / v. */
START_TEST(one_sphere_presses_on_the_walls)
{
    struct input input = load_spheres("atoms: {random: 1, packing: 0.01, species: A}\nboundary: wall\n"
                                      "species: {A: {mass: 3}}\n# temperature:\ntimestep: 1000\n" STAGE(
                                          "type: nvt, steps: 100, temperature: 1, thermostat: redraw"));
    double *v = atoms_view(&input.atoms).velocity[0], edge = input.state.box.cell[0][0];
    memcpy(v, (vector3){0.5, -1, 2}, sizeof(vector3));
    input.job.stages[0].type = STAGE_NVE;
    struct rig_run run = run_spheres(&input, USUAL_WAY, 100);
    for (int axis = 0; axis < 3; axis++) {
        double speed = 0.5 * (1 << axis);
        ck_assert_double_eq_tol(run.thermo.pressure[axis] * edge * edge * (edge - 1) / (3 * speed * speed), 1,
                                1e-4);
    }
    input_free(&input);
}
END_TEST

/* A change of units by powers of two is exact, so the engine must follow it to the bit. */
START_TEST(scales_change_no_collision)
{
    struct input plain = load_spheres(FCC("3", "0.4") NVE), scaled = load_spheres(FCC("3", "0.4") NVE);
    const double length = 0x1p-30, speed = 0x1p25, mass = 0x1p-70;
    struct atom_view atoms = atoms_view(&scaled.atoms);
    for (size_t i = 0; i < atoms.count; i++) {
        ((double *)columns_data(&scaled.atoms, COLUMN_DIAMETER))[i] *= length;
        for (int axis = 0; axis < 3; axis++) {
            atoms.position[i][axis] *= length;
            atoms.velocity[i][axis] *= speed;
        }
    }
    for (int axis = 0; axis < 3; axis++)
        scaled.state.box.cell[axis][axis] *= length;
    scaled.job.species[0].mass *= mass;
    scaled.job.stages[0].timestep *= length / speed;
    struct thermo a = run_spheres(&plain, USUAL_WAY, 30).thermo,
                  b = run_spheres(&scaled, USUAL_WAY, 30).thermo;
    ck_assert_int_eq(a.collisions, b.collisions);
    for (int k = 0; k < 6; k++)
        ck_assert(b.pressure[k] == a.pressure[k] * mass * speed * speed / (length * length * length));
    input_free(&plain);
    input_free(&scaled);
}
END_TEST

/* Z from Carnahan, Starling and Kolafa in 3-D, and from Henderson in 2-D. The long tests hold tighter bars.
 */
static const struct {
    const char *changes;
    double compressibility;
} fluids[] = {
    {FCC("6", "0.3") NVE, 3.9843},
    {FCC("6", "0.3") STAGE("type: nvt, steps: 1000, temperature: 1, thermostat: redraw"), 3.9843},
    {"atoms: {random: 900, packing: 0.3, species: A}\ndimensions: 2\n" NVE, 2.0638},
    {FCC("6", "0.3") NVE
     "units: metal\nspecies: {A: {mass: 40, diameter: 3.4}}\ntemperature: 300\ntimestep: 0.15",
     3.9843},
};

START_TEST(pressure_follows_the_equation_of_state)
{
    struct input input = load_spheres(fluids[_i].changes);
    const struct units *units = units_of(input.job.units);
    double temperature = run_spheres(&input, USUAL_WAY, 0).thermo.temperature;
    run_spheres(&input, USUAL_WAY, 50);
    struct thermo thermo = run_spheres(&input, USUAL_WAY, 500).thermo;
    double ideal = (double)(input.atoms.rows - 1) * units->boltzmann * temperature * units->pressure /
                   box_volume(&input.state.box);
    ck_assert_double_eq_tol(mean_pressure(&input, &thermo) / ideal / fluids[_i].compressibility, 1, 0.01);
    for (int k = 3; k < 6; k++)
        ck_assert_double_lt(fabs(thermo.pressure[k]), 0.02 * thermo.pressure[0]);
    input_free(&input);
}
END_TEST

START_TEST(rescaling_follows_the_ramp_and_books_its_heat)
{
    struct input input = load_spheres(FCC("3", "0.3") STAGE("type: nvt, steps: 10, temperature: [1, 201]"));
    double energy = run_spheres(&input, USUAL_WAY, 0).thermo.conserved;
    struct thermo thermo = run_spheres(&input, USUAL_WAY, 5).thermo;
    ck_assert_double_eq_tol(thermo.temperature, 101, 1e-10);
    ck_assert_double_eq_tol(thermo.conserved, energy, 1e-9);
    input_free(&input);
}
END_TEST

#define POINTS(count) "atoms: {random: " count ", species: A}\n"
#define THEN_NVE(grow) "stages: [{type: grow, " grow "}, {type: nve, steps: 10}]\n"

static const char *const growths[] = {
    POINTS("400") THEN_NVE("packing: 0.58, rate: 0.05") "species: {A: {mass: 1, polydispersity: 0.1}}",
    POINTS("200") THEN_NVE("packing: 0.45, rate: 0.1") "boundary: wall",
    POINTS("200") THEN_NVE("packing: 0.45, rate: 1000"),
    POINTS("200") THEN_NVE("packing: 0.4, rate: 0.003") "timestep: 1000\ndimensions: 2",
    FCC("3", "0.6") THEN_NVE("packing: 0.74, rate: 0.05"),
};

START_TEST(growth_ends_on_its_target_without_overlap)
{
    struct input input = load_spheres(growths[_i]);
    struct thermo grown = run_spheres(&input, USUAL_WAY, INT64_MAX).thermo;
    ck_assert(input.state.stage_done);
    ck_assert_double_eq_tol(packing_of(&input), input.job.stages[0].packing, 1e-12);
    ck_assert_double_eq_tol(grown.temperature, 1, 1e-12);
    ck_assert_double_lt(deepest_overlap(&input), 1e-9);
    next_stage(&input);
    input.job.stages[1].timestep = 0.01;
    struct thermo after = run_spheres(&input, USUAL_WAY, 10).thermo;
    ck_assert_double_eq_tol(after.kinetic_energy / grown.kinetic_energy, 1, 1e-12);
    ck_assert_double_eq_tol(packing_of(&input), input.job.stages[0].packing, 1e-12);
    ck_assert_double_lt(deepest_overlap(&input), 1e-9);
    input_free(&input);
}
END_TEST

/* Random close packing is near 0.64, and a crystal is jammed at pi / sqrt(18). */
static const struct {
    const char *changes;
    int tasks;
    double least, most;
} jams[] = {
    {POINTS("200") THEN_NVE("packing: 0.72, rate: 0.05"), 1, 0.60, 0.66},
    {POINTS("100") THEN_NVE("packing: 0.72, rate: 0.2") "timestep: 50", 2, 0.55, 0.66},
    {FCC("3", "0.74") THEN_NVE("packing: 0.8, rate: 5"), 1, 0.7404, 0.7406},
};

START_TEST(a_jam_names_the_packing_reached)
{
    struct input input = load_spheres(jams[_i].changes);
    struct rig_run run;
    ck_assert(
        !try_spheres(&input, (struct sphere_way){jams[_i].tasks, CELLS_AUTO, 0, SIMD_AVX2}, INT64_MAX, &run));
    const char *words = "jammed at a packing of ", *at = strstr(run.err.text, words);
    ck_assert_msg(at != NULL, "%s", run.err.text);
    double packing = strtod(at + strlen(words), NULL);
    ck_assert_msg(packing > jams[_i].least && packing < jams[_i].most, "%s", run.err.text);
    input_free(&input);
}
END_TEST

/* The mean density promises short lists, but a crystal fills one corner of the box. */
START_TEST(a_dense_drop_in_a_wide_box_overflows_no_list)
{
    static const struct sphere_way ways[] = {
        {1, CELLS_PLAIN, 0.25, SIMD_AVX2}, {1, CELLS_AUTO, 0, SIMD_AVX512}, {3, CELLS_AUTO, 0, SIMD_AVX2}};
    uint64_t expected = 0;
    for (size_t k = 0; k < COUNT_OF(ways); k++) {
        struct input input = load_spheres(FCC("5", "0.5") NVE);
        for (int axis = 0; axis < 3; axis++)
            input.state.box.cell[axis][axis] *= 12;
        run_spheres(&input, ways[k], 10);
        expected = k == 0 ? digest(&input) : expected;
        ck_assert_uint_eq(digest(&input), expected);
        ck_assert_double_lt(deepest_overlap(&input), 1e-9);
        input_free(&input);
    }
}
END_TEST

SUITE(spheres)
{
    tcase_add_loop_test(tests, tasks_cells_and_restarts_change_no_bit, 0, COUNT_OF(systems));
    tcase_add_loop_test(tests, random_systems_have_the_same_bytes_on_any_tasks, 0, 16);
    tcase_add_test(tests, windows_that_fall_are_redone);
    tcase_add_test(tests, the_timestep_changes_no_collision);
    tcase_add_test(tests, steps_shorter_than_a_tick_add_up);
    tcase_add_test(tests, a_step_without_end_is_refused);
    tcase_add_loop_test(tests, staggered_cells_search_fewer, 0, COUNT_OF(stencils));
    tcase_add_test(tests, one_sphere_presses_on_the_walls);
    tcase_add_test(tests, scales_change_no_collision);
    tcase_add_loop_test(tests, pressure_follows_the_equation_of_state, 0, COUNT_OF(fluids));
    tcase_add_test(tests, rescaling_follows_the_ramp_and_books_its_heat);
    tcase_add_loop_test(tests, growth_ends_on_its_target_without_overlap, 0, COUNT_OF(growths));
    tcase_add_loop_test(tests, a_jam_names_the_packing_reached, 0, COUNT_OF(jams));
    tcase_add_test(tests, a_dense_drop_in_a_wide_box_overflows_no_list);
}
