/* Structure files that are read. test_structure_refusals.c has the others. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "master/formats/structure.h"
#include "tests/support/files.h"
#include "tests/unit/suites.h"

static struct structure read_text(const char *text, struct structure_request request)
{
    request.path = scratch_file("structure", text);
    request.most_atoms = 1000;
    struct structure structure;
    struct error err;
    ck_assert_msg(structure_read(&request, &structure, &err), "%s", err.text);
    return structure;
}

static const struct structure_request METAL = {.units = UNITS_METAL, .frame = FRAME_ONLY};

static void expect_near(const double got[3], const double wanted[3])
{
    for (int k = 0; k < 3; k++)
        ck_assert_msg(fabs(got[k] - wanted[k]) < 1e-9, "part %d is %.12g, want %.12g", k, got[k], wanted[k]);
}

#define XYZ_CELL "Lattice=\"10 0 0 2 8 0 -1 1 5\" Origin=\"-1 0 0\" "
#define DATA_HEADER \
    "title\n\n2 atoms\n2 atom types\n-1 9 xlo xhi\n0 8 ylo yhi\n0 5 zlo zhi\n2 -1 1 xy xz yz\n\n"
#define LABELS "Atom Type Labels\n\n1 Si\n2 C\n\n"
#define VELOCITIES "\nVelocities\n\n3 4 5 6\n7 0 0 0\n"
#define DUMP_HEADER                                                                                          \
    "ITEM: TIMESTEP\n5\nITEM: NUMBER OF ATOMS\n2\nITEM: BOX BOUNDS xy xz yz pp pp pp\n-2 11 2\n0 9 -1\n0 5 " \
    "1\n"

/* In each, Si number 7 rests at (-1, 0, 0), and C number 3 is at (14.5, 4.5, 2.5) with velocity (4, 5, 6). */
static const char *const same_structure[] = {
    "2\n" XYZ_CELL
    "Properties=species:S:1:pos:R:3:vel:R:3:id:I:1 units=metal\nSi -1 0 0 0 0 0 7\nC 14.5 4.5 2.5 4 5 6 3",
    "\xEF\xBB\xBF\r\n 2 \r\nproperties = \"ID:I:1:x:S:2:Pos:R:3:Z:I:1:velo:R:3\" flag note=\"a \\\" "
    "Lattice=1\" "
    "LATTICE = [[10, 0, 0], [2, 8, 0], [-1, 1, 5]] origin={-1 0 0} pbc=[True,true,T]\r\n"
    "7\ta b -1. 0 0 14 0 0 0\r\n\r\n3 a b 1.45D1 +4.5 2.5 6 .004 5e-3 6e-3 # moving\r\n\r\n",
    "2\n" XYZ_CELL
    "Properties=species:S:1:pos:R:3:masses:R:1:momenta:R:3:id:I:1:initial_charges:R:1:move_mask:L:1\n"
    "Si -1 0 0 28 0 0 0 7 0.0 T\nC 14.5 4.5 2.5 10 0.40722022684627 0.50902528355784 0.61083034026940 3 -0.0 "
    "T\n",
    DATA_HEADER LABELS "Atoms\n\n7 1 -1 0 0\n3 2 14.5 4.5 2.5\n" VELOCITIES,
    DATA_HEADER LABELS "Atoms\nid type x y z\n7 1 -1 0 0\n3 2 14.5 4.5 2.5\n" VELOCITIES,
    DATA_HEADER LABELS "Atoms\nid type x1 x2 x3\n7 1 -1 0 0\n3 2 14.5 4.5 2.5\n" VELOCITIES,
    DATA_HEADER LABELS
    "Pair Coeffs\ntype epsilon r0\n1 1 1\n2 1 1\n\nAtoms\n7 1 -1 0 0\n3 2 14.5 4.5 2.5\n" VELOCITIES,
    DATA_HEADER LABELS "Bond Coeffs\nAtoms\n7 1 -1 0 0\n3 2 14.5 4.5 2.5\n" VELOCITIES,
    DATA_HEADER LABELS "Atoms # atomic/kk\n\n7 Si -1 0 0 0 0 0\n3 C 4.5 4.5 2.5 1 0 0\n" VELOCITIES,
    DATA_HEADER LABELS "Atoms\n\n7 1 0 -1 0 0\n3 2 0.0 14.5 4.5 2.5\n" VELOCITIES,
    DATA_HEADER LABELS "Atoms\n\n7 0 1 -1 0 0\n3 1 2 14.5 4.5 2.5\n" VELOCITIES,
    DATA_HEADER LABELS "Atoms # molecular\n\n7 1 1 -1 0 0\n3 1 2 14.5 4.5 2.5\n" VELOCITIES,
    DATA_HEADER LABELS
    "Atoms # id mol type q x y z\n7 1 1 0 -1 0 0 0 0 0\n3 1 2 0 4.5 4.5 2.5 1 0 0\n" VELOCITIES,
    "2\n2\tATOM  types\n0 bonds\n1 bond types\n2 atoms # two\n10 0 0 avec\n2 8 0 bvec\n-1 1 5 cvec\n-1 0 0 "
    "abc origin\n"
    "Bond Coeffs\n\n1 5 5\n\nATOMS\n\n7 1 -1 0 0\n# aside\n3 2 14.5 4.5 2.5\n" VELOCITIES
    "Masses\n2 12 # C\n1 28 #Si",
    DUMP_HEADER
    "ITEM: ATOMS id type element x y z vx vy vz\n7\u00A01 Si\u00A0-1 0 0 0 0 0\n3 2 C 14.5 4.5 2.5 4 5 6\n",
    "ITEM: UNITS\nmetal\nITEM: TIME\n0.5\n" DUMP_HEADER
    "ITEM: ATOMS element xs ys zs ix iy iz vx vy vz c_pe id\n"
    "Si 0 0 0 0 0 0 0 0 0 -4 7\nC 0.5 0.5 0.5 1 0 0 4 5 6 -4 3\n",
    DUMP_HEADER "ITEM: ATOMS id element xu yu zu ix iy iz vx vy vz\n7 Si -1 0 0 0 0 0 0 0 0\n3 C 14.5 4.5 "
                "2.5 1 0 0 4 5 6\n",
    "ITEM: NUMBER OF ATOMS\n2\nITEM: BOX BOUNDS abc origin pp pp pp\n10 0 0 -1\n2 8 0 0\n-1 1 5 0\n"
    "ITEM: ATOMS id element x y z xsu ysu zsu vx vy vz\n7 Si -1 0 0 0 0 0 0 0 0\n3 C 4.5 4.5 2.5 1.5 0.5 0.5 "
    "4 5 6\n",
};

START_TEST(every_spelling_gives_the_same_structure)
{
    struct structure structure = read_text(same_structure[_i], METAL);
    const double cell[3][3] = {{10, 0, 0}, {2, 8, 0}, {-1, 1, 5}};
    for (int edge = 0; edge < 3; edge++) {
        expect_near(structure.box.cell[edge], cell[edge]);
        ck_assert_int_eq(structure.box.boundary[edge], BOUNDARY_PERIODIC);
    }
    expect_near(structure.box.origin, (vector3){-1, 0, 0});
    struct atom_view atoms = atoms_view(&structure.atoms);
    ck_assert(atoms.count == 2 && atoms.id[0] == 7 && atoms.id[1] == 3 && !structure.was_rotated);
    ck_assert_str_eq(structure.species[atoms.species[0]].name, "Si");
    ck_assert_str_eq(structure.species[atoms.species[1]].name, "C");
    vector3 unwrapped;
    box_unwrap(&structure.box, atoms.position[1], atoms.image[1], unwrapped);
    expect_near(unwrapped, (vector3){14.5, 4.5, 2.5});
    expect_near(atoms.position[0], (vector3){-1, 0, 0});
    expect_near(atoms.velocity[0], (vector3){0});
    expect_near(atoms.velocity[1], (vector3){4, 5, 6});
    structure_free(&structure);
}
END_TEST

static const struct {
    const char *column;
    enum unit_system units;
    enum velocity_unit stated;
    double scale;
} velocity_units[] = {
    {"velo", UNITS_METAL, VELOCITY_UNSTATED, 1000},
    {"velo", UNITS_REAL, VELOCITY_UNSTATED, 1},
    {"velo", UNITS_LJ, VELOCITY_UNSTATED, 1},
    {"velo", UNITS_METAL, VELOCITY_A_PER_PS, 1},
    {"vel", UNITS_METAL, VELOCITY_A_PER_FS, 1000},
    {"vel", UNITS_METAL, VELOCITY_A_PER_PS, 1},
    {"vel", UNITS_REAL, VELOCITY_A_PER_PS, 0.001},
    {"vel", UNITS_REAL, VELOCITY_UNSTATED, 1},
    {"vel", UNITS_LJ, VELOCITY_UNSTATED, 1},
    {"momenta", UNITS_METAL, VELOCITY_UNSTATED, 98.2269478846},
    {"momenta", UNITS_LJ, VELOCITY_UNSTATED, 1},
};

START_TEST(velocities_come_in_the_units_of_the_run)
{
    char *text =
        text_new("1\nProperties=species:S:1:pos:R:3:%s:R:3\nAr 0 0 0 0 -1 0\n", velocity_units[_i].column);
    struct structure structure =
        read_text(text, (struct structure_request){.units = velocity_units[_i].units,
                                                   .velocity_unit = velocity_units[_i].stated});
    expect_near(atoms_view(&structure.atoms).velocity[0], (vector3){0, -velocity_units[_i].scale, 0});
    ck_assert(structure.holds_momenta == (strcmp(velocity_units[_i].column, "momenta") == 0));
    structure_free(&structure);
    free(text);
}
END_TEST

static const char *const free_comments[] = {
    "lattice = 5.431",
    "Si, lattice=5.431 A, 64 atoms, 300 K",
    "lattice = \"face centred cubic\", lattice \"fcc\"",
    "properties = unknown, pbc = none",
    "note = 'unclosed, range = [0, 1)",
    "units = eV units = A",
};

START_TEST(a_plain_comment_is_free_text)
{
    char *text = text_new("1\n%s\nSi 1 2 3\n", free_comments[_i]);
    struct structure got = read_text(text, METAL);
    ck_assert(!got.has_cell);
    ck_assert_int_eq(got.note != NULL, strstr(text, "lattice") != NULL);
    expect_near(atoms_view(&got.atoms).position[0], (vector3){1, 2, 3});
    structure_free(&got);
    free(text);
}
END_TEST

START_TEST(atoms_whose_ids_are_all_zero_are_numbered_in_order)
{
    static const char *const files[] = {
        DATA_HEADER "Atoms\n\n0 1 0 0 0\n0 2 1 1 1\n\nVelocities\n\n0 0 0 0\n0 4 5 6\n",
        DUMP_HEADER "ITEM: ATOMS id type x y z vx vy vz\n0 1 0 0 0 0 0 0\n0 2 1 1 1 4 5 6\n",
    };
    struct structure got = read_text(files[_i], METAL);
    struct atom_view atoms = atoms_view(&got.atoms);
    ck_assert(atoms.id[0] == 1 && atoms.id[1] == 2);
    expect_near(atoms.velocity[1], (vector3){4, 5, 6});
    structure_free(&got);
}
END_TEST

#define BY_NUMBER(column) "3\nProperties=" column ":I:1:pos:R:3:mass:R:1\n"

/* Of the first atom. Types have no name. */
static const struct {
    const char *text;
    enum unit_system units;
    int species;
    const char *name;
} numbers[] = {
    {BY_NUMBER("species") "8 0 0 0 16\n1 1 0 0 1\n1 0 1 0 1\n", UNITS_METAL, 0, "O"},
    {BY_NUMBER("species") "8 0 0 0 16\n1 1 0 0 1\n1 0 1 0 1\n", UNITS_LJ, 7, ""},
    {BY_NUMBER("type") "8 0 0 0 16\n1 1 0 0 1\n1 0 1 0 1\n", UNITS_METAL, 7, ""},
    {BY_NUMBER("species") "3 0 0 0 16\n1 1 0 0 1\n2 0 1 0 1\n", UNITS_METAL, 2, ""},
};

START_TEST(numbers_in_xyz_are_types_or_else_elements)
{
    struct structure got =
        read_text(numbers[_i].text, (struct structure_request){.units = numbers[_i].units});
    const struct species *species = &got.species[numbers[_i].species];
    ck_assert_int_eq(atoms_view(&got.atoms).species[0], numbers[_i].species);
    ck_assert_str_eq(species->name, numbers[_i].name);
    ck_assert(species->mass == 16 && species->count == 1);
    structure_free(&got);
}
END_TEST

START_TEST(a_frame_is_chosen)
{
    static const char *const movies[] = {
        "1\n1\nA 0 0 0\n2\n\nA 1 0 0\nB 1 1 1\n\n1\n64 atoms\nA 2 0 0 ignored\n\n",
        DUMP_HEADER "ITEM: ATOMS type x y z q\n1 0 0 0 0\n1 1 1 1 0\n" DUMP_HEADER
                    "ITEM: ATOMS type x y z\n1 1 0 0\n1 1 1 1\n" DUMP_HEADER
                    "ITEM: ATOMS type x y z\n1 2 0 0\n1 1 1 1\n",
    };
    int frame = _i / 2 + FRAME_LAST;
    struct structure structure = read_text(movies[_i % 2], (struct structure_request){.frame = frame});
    ck_assert_double_eq(atoms_view(&structure.atoms).position[0][0], frame == FRAME_LAST ? 2 : frame);
    structure_free(&structure);
}
END_TEST

static double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static double triple(const double a[3], const double b[3], const double c[3])
{
    return dot(a, (vector3){b[1] * c[2] - b[2] * c[1], b[2] * c[0] - b[0] * c[2], b[0] * c[1] - b[1] * c[0]});
}

/* Lengths, angles and handedness of the atom's vectors are kept, and so is its place in the cell. */
START_TEST(any_cell_is_rotated_and_never_mirrored)
{
    enum { A, B, C, ORIGIN, POSITION, VELOCITY, VECTORS };
    unsigned short seed[3] = {(unsigned short)_i, 9, 9};
    vector3 v[VECTORS];
    char *words[VECTORS];
    for (int i = 0; i < VECTORS; i++) {
        for (int k = 0; k < 3; k++)
            v[i][k] = _i % 4 == 0 && i < k ? 0 : 10 * erand48(seed) - 5;
        words[i] = text_new("%.17g %.17g %.17g", v[i][0], v[i][1], v[i][2]);
    }
    char *text =
        text_new("\n1 atoms\n1 atom types\n%s avec\n%s bvec\n%s cvec\n%s abc origin\nAtoms\n1 1 %s 1 -2 3\n"
                 "Velocities\n1 %s\n",
                 words[A], words[B], words[C], words[ORIGIN], words[POSITION], words[VELOCITY]);
    struct structure got = read_text(text, METAL);
    struct atom_view atoms = atoms_view(&got.atoms);
    ck_assert(got.was_rotated == (_i % 4 != 0));

    vector3 before[4], after[3], fraction;
    for (int k = 0; k < 3; k++) {
        before[0][k] = v[POSITION][k];
        before[1][k] = v[VELOCITY][k];
        before[2][k] = v[POSITION][k] + v[A][k] - 2 * v[B][k] + 3 * v[C][k];
        before[3][k] = v[POSITION][k] - v[ORIGIN][k];
        after[0][k] = atoms.position[0][k];
        after[1][k] = atoms.velocity[0][k];
    }
    box_unwrap(&got.box, atoms.position[0], atoms.image[0], after[2]);
    ck_assert_double_eq_tol(triple(after[0], after[1], after[2]), triple(before[0], before[1], before[2]),
                            1e-9);
    box_to_fraction(&got.box, atoms.position[0], fraction);
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++)
            ck_assert_double_eq_tol(dot(after[i], after[j]), dot(before[i], before[j]), 1e-9);
        ck_assert_double_gt(got.box.cell[i][i], 0);
        double was = triple(before[3], v[(i + 1) % 3], v[(i + 2) % 3]) / triple(v[A], v[B], v[C]);
        ck_assert_double_eq_tol(fabs(fraction[i] - 0.5), fabs(was - 0.5), 1e-9);
    }
    for (int i = 0; i < VECTORS; i++)
        free(words[i]);
    free(text);
    structure_free(&got);
}
END_TEST

START_TEST(a_missing_open_edge_spans_the_atoms)
{
    static const char *const cells[] = {"Lattice=\"4 0 0 0 5 0 0 0 0\" pbc=\"T T F\"",
                                        "Lattice=\"0 0 0 0 5 0 0 0 0\""};
    char *text = text_new("2\n%s\nC 0 0 -1\nC 4 1 2\n", cells[_i]);
    struct structure got = read_text(text, METAL);
    ck_assert(!got.was_rotated && got.box.boundary[1] == BOUNDARY_PERIODIC &&
              got.box.boundary[2] == BOUNDARY_OPEN);
    expect_near(got.box.origin, (vector3){0, 0, -1});
    ck_assert_double_eq_tol(box_volume(&got.box), 4 * 5 * 3, 1e-12);
    structure_free(&got);
    free(text);
}
END_TEST

START_TEST(ids_of_any_spacing_find_their_velocities)
{
    enum { COUNT = 1000 };
    const int spacing = _i == 0 ? 1 : 1 << 21;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    fprintf(out, "\n%d atoms\n1 atom types\n0 1 xlo xhi\n0 1 ylo yhi\nAtoms\n", COUNT);
    for (int i = 0; i < COUNT; i++)
        fprintf(out, "%d 1 %d 0 0\n", i * 37 % COUNT * spacing + 1, i * 37 % COUNT);
    fprintf(out, "Velocities\n");
    for (int i = 0; i < COUNT; i++)
        fprintf(out, "%d %d 0 0\n", i * spacing + 1, i);
    fclose(out);
    struct structure got = read_text(text, METAL);
    struct atom_view atoms = atoms_view(&got.atoms);
    ck_assert_mem_eq(atoms.velocity, atoms.position, COUNT * sizeof(vector3));
    ck_assert_uint_eq(got.line[COUNT - 1], 6 + COUNT);
    structure_free(&got);
    free(text);
}
END_TEST

/* The reference files that hold what cannot be simulated. */
static const char *const refused[][2] = {
    {"ase-slab.xyz", ":3: the atom has a charge"},
    {"ase-full.data", ":12: the atom has a charge"},
    {"lammps-full.data", ":20: the atom has a charge"},
    {"topotools-methane.data", ":3: the file has 32 bonds"},
};

static void expect_counts(const struct structure *got, char *counts, bool numbered)
{
    int kinds = 0;
    for (char *name; (name = strsep(&counts, ":")) != NULL; kinds++) {
        int s = numbered ? kinds : 0;
        while (!numbered && s < got->species_count && strcmp(got->species[s].name, name) != 0)
            s++;
        ck_assert_int_eq(got->species[s].count, strtol(strsep(&counts, " "), NULL, 10));
    }
    ck_assert_int_eq(got->species_count, kinds);
}

static void expect_row(const char *folder, char *row, bool is_data)
{
    const char *name = strsep(&row, ",");
    char *path = text_new("%s/%s", folder, name);
    struct structure_request request = {
        .path = path, .units = UNITS_METAL, .skip_velocities = true, .most_atoms = 1000};
    struct structure got;
    struct error err = {0};
    bool ok = structure_read(&request, &got, &err);
    size_t reason = 0;
    while (reason < COUNT_OF(refused) && strcmp(name, refused[reason][0]) != 0)
        reason++;
    ck_assert_msg(reason < COUNT_OF(refused) ? strstr(err.text, refused[reason][1]) != NULL : ok, "%s: %s",
                  name, err.text);
    if (ok) {
        ck_assert_uint_eq(got.atoms.rows, strtoul(strsep(&row, ","), NULL, 10));
        expect_counts(&got, strsep(&row, ","), is_data);
        double volume = strtod(strsep(&row, ","), NULL);
        ck_assert_msg(got.has_cell == (volume > 0) && fabs(box_volume(&got.box) - volume) <= 1e-9 * volume,
                      "%s", name);
        request.frame = is_data ? 1 : strtol(strsep(&row, ","), NULL, 10);
        for (int axis = 0; axis < 3; axis++)
            ck_assert((got.box.boundary[axis] == BOUNDARY_PERIODIC) == (is_data || row[axis] == 'T'));
        structure_free(&got);
        ck_assert(!structure_read(&request, &got, &err));
        request.frame--;
        ck_assert_msg(structure_read(&request, &got, &err), "%s", err.text);
        structure_free(&got);
    }
    free(path);
}

START_TEST(files_of_other_programs_are_read_as_expected)
{
    const char *folder = shared_path(_i == 0 ? "reference/extxyz" : "reference/lammps-data");
    char *path = text_new("%s/expected.csv", folder);
    FILE *table = fopen(path, "r");
    ck_assert_ptr_nonnull(table);
    char row[256];
    int rows = 0;
    for (; fgets(row, sizeof row, table) != NULL; rows++)
        if (rows > 0)
            expect_row(folder, row, _i == 1);
    ck_assert_int_gt(rows, 12);
    fclose(table);
    free(path);
}
END_TEST

SUITE(structure)
{
    tcase_add_loop_test(tests, every_spelling_gives_the_same_structure, 0, COUNT_OF(same_structure));
    tcase_add_loop_test(tests, velocities_come_in_the_units_of_the_run, 0, COUNT_OF(velocity_units));
    tcase_add_loop_test(tests, a_plain_comment_is_free_text, 0, COUNT_OF(free_comments));
    tcase_add_loop_test(tests, atoms_whose_ids_are_all_zero_are_numbered_in_order, 0, 2);
    tcase_add_loop_test(tests, numbers_in_xyz_are_types_or_else_elements, 0, COUNT_OF(numbers));
    tcase_add_loop_test(tests, a_frame_is_chosen, 0, 8);
    tcase_add_loop_test(tests, any_cell_is_rotated_and_never_mirrored, 0, 24);
    tcase_add_loop_test(tests, a_missing_open_edge_spans_the_atoms, 0, 2);
    tcase_add_loop_test(tests, ids_of_any_spacing_find_their_velocities, 0, 2);
    if (shared_is_present("structure files of other programs"))
        tcase_add_loop_test(tests, files_of_other_programs_are_read_as_expected, 0, 2);
}
