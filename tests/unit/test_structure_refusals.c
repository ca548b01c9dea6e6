/* Structure files that are refused, each with its line and cause. */
#include <string.h>

#include "common/memory.h"
#include "master/formats/structure.h"
#include "tests/support/files.h"
#include "tests/unit/suites.h"

#define XYZ(comment) "1\n" comment "\nAr 0 0 0\n"
#define COLUMNS(more) "Properties=species:S:1:pos:R:3" more "\n"
#define COUNTS "title\n2 atoms\n2 atom types\n"
/* Its sections start on line 7. */
#define DATA COUNTS "0 5 xlo xhi\n0 5 ylo yhi\n0 5 zlo zhi\n"
#define ATOMS "Atoms\n1 1 0 0 0\n2 2 1 1 1\n"
/* Its columns are on line 9. */
#define DUMP \
    "ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n2\nITEM: BOX BOUNDS pp pp pp\n0 5\n0 5\n0 5\nITEM: ATOMS "

static const struct {
    const char *text, *message;
} cases[] = {
    {"\n \n", ":2: the file is empty"},
    {"CRYST1 10 10 10\nATOM 1 C\n", ":1: this is not the start of"},
    {"0\n\n", ":1: there are no atoms"},
    {"-1\n\n", ":1: the number of atoms is '-1'"},
    {"5000000000\n\n", ":1: 5000000000 atoms are more than the limit of 1000"},
    {"1\n", ":1: the file ends before the comment"},
    {"2\n\nAr 0 0 0\n", ":3: the frame ends after 1 of the 2 atoms that line 1"},
    {"2\n\nAr 0 0 0\n2\n\nAr 0 0 0\n", ":4: the frame ends after 1 of the 2"},
    {XYZ("") "Ar 1 1 1\n", ":4: the frame goes on past the 1 atoms"},
    {XYZ("") XYZ(""), ":4: a second frame starts here"},
    {"1\n\nAr 0 0\n", ":3: the atom has 3 columns, but must have the 4"},
    {"1\n" COLUMNS("") "Ar 0 0 0 1\n", ":3: the atom has 5 columns"},
    {"1\n\nAr 0 nan 0\n", ":3: y is 'nan'"},
    {"1\n\nAr 0 0 1,5\n", ":3: z is '1,5'"},
    {"1\n\n0.5 0 0 0\n", ":3: the species is '0.5'"},
    {"1\n\n200 0 0 0\n", ":3: the species is 200"},
    {"1\nProperties=type:I:1:pos:R:3\n79 0 0 0\n", ":3: the type is 79"},
    {"2\n\nAr 0 0 0\n1 1 1 1\n", ":4: the species is a number"},
    {"2\n\n1 0 0 0\nAr 1 1 1\n", ":4: the species is 'Ar', but earlier ones are numbers"},
    {"1\n\nAnExtremelyLongNameForOneSpecies 0 0 0\n", ":3: the name"},
    {XYZ("Lattice=\"1 0 0 0 1 0 0 0\""), ":2: Lattice has 8 values"},
    {XYZ("Lattice=1 0 0 0 1 0 0 0 1"), ":2: Lattice has 1 values"},
    {"1\nLattice=5.431 " COLUMNS("") "Ar 0 0 0\n", ":2: Lattice has 1 values"},
    {XYZ("note='open Lattice=\"1 1 1\""), ":2: the ' that opens the value of 'note' is never closed"},
    {XYZ("Lattice=\"l 0 0 0 1 0 0 0 1\""), ":2: a value of Lattice is 'l'"},
    {XYZ("Lattice \"1 0 0 0 1 0 0 0 1\""), ":2: Lattice needs an ="},
    {XYZ("Lattice=\"1 0 0 0 1 0 0 0 1"), ":2: the \" that opens the value of 'Lattice' is never closed"},
    {XYZ("Lattice=\"1 1 1\" lattice=\"2 2 2\""), ":2: the key 'lattice' is given twice"},
    {XYZ("Lattice=\"1 0 0 0 1 0 1 1 0\""), ":2: the cell has no usable volume"},
    {XYZ("Lattice=\"1 1 0\" pbc=\"T T T\""), ":2: edge 3 of the cell is zero"},
    {XYZ("pbc=\"T T T\""), ":2: pbc makes an axis periodic, but there is no Lattice"},
    {XYZ("Lattice=\"1 1 1\" pbc=\"T T\""), ":2: pbc must be three"},
    {XYZ("units=real"), ":2: the file is in real units"},
    {XYZ("Properties=species:S:1:pos:R"), ":2: Properties is malformed at 'pos'"},
    {XYZ("Properties=species:S:1:pos:R:2"), ":2: Properties gives 'pos' 2 columns"},
    {XYZ("Properties=species:S:1:xyz:R:3"), ":2: Properties lacks pos"},
    {XYZ("Properties=species:S:1:pos:R:3:a:R:99999999999"), ":2: Properties has more than the limit"},
    {"1\n" COLUMNS(":vel:R:3") "Ar 0 0 0 1 0 0\n", ":2: the velocities could be in A/ps"},
    {"1\n" COLUMNS(":velo:R:3") "Ar 0 0 0 1e308 0 0\n", ":3: the atom's position or velocity is too large"},
    {"1\n" COLUMNS(":charge:R:1") "Ar 0 0 0 0.1\n", ":3: the atom has a charge of 0.1"},
    {"1\n" COLUMNS(":move_mask:L:3") "Ar 0 0 0 T T F\n", ":3: move_mask fixes this atom"},
    {"1\n" COLUMNS(":radius:R:1") "Ar 0 0 0 0\n", ":3: the radius is 0"},
    {"2\n" COLUMNS(":masses:R:1") "H 0 0 0 1\nH 1 1 1 2\n", ":4: the mass is 2 here and 1 earlier"},
    {"2\n" COLUMNS(":id:I:1") "H 0 0 0 5\nH 1 1 1 5\n", ":4: the id 5 is repeated from line 3"},

    {"a title, units = lj\n2 atoms\n2 atom types\n", ":1: the file is in lj units"},
    {"2 atoms\n2 atom types\n0 5 xlo xhi\nAtoms\n", ":4: the header ends here without its 'atoms' line"},
    {COUNTS "0 5 xlo xhi\n" ATOMS, ":5: the header ends here without its 'ylo yhi' line"},
    {COUNTS "0 5 xlo xhi\n0 5 ylo yhi\n" ATOMS, ":8: z is not 0"},
    {COUNTS "5 5 xlo xhi\n0 5 ylo yhi\n" ATOMS, ":4: xhi must be above xlo"},
    {COUNTS "0 5 6 xlo xhi\n", ":4: there is a word too many before 'xlo xhi'"},
    {"title\n2 atoms\n33 atom types\n", ":3: the number of atom types is '33'"},
    {DATA "3 atoms\n", ":7: 'atoms' is repeated from line 2"},
    {DATA "1 bonds\n", ":7: the file has 1 bonds"},
    {DATA "2 ellipsoids\n", ":7: the file has 2 ellipsoids"},
    {DATA "1 2 3 xy xz\n", ":7: '1 2 3 xy xz' is not a header line"},
    {DATA "5 0 0 avec\n" ATOMS, ":4: 'xlo xhi' cannot stand with avec"},
    {DATA, ":6: the file ends without an Atoms section"},
    {DATA "Atoms\n1 1 0 0 0\n", ":8: the Atoms section ends after 1 of the 2 rows"},
    {DATA "Atoms\n1 1 0 0 0\nVelocities\n", ":9: the Atoms section ends after 1 of the 2 rows"},
    {DATA ATOMS "3 1 2 2 2\n", ":10: the Atoms section has more rows"},
    {DATA ATOMS ATOMS, ":10: there is a second Atoms section"},
    {DATA ATOMS "Bonds\n1 1 1 2\n", ":10: the section 'Bonds' cannot be used"},
    {DATA "Atoms\n1 1 0 0 0\n1 2 1 1 1\n", ":9: the id 1 is repeated from line 8"},
    {DATA "Atoms\n0 1 0 0 0\n1 1 1 1 1\n", ":9: the id is 1, but that on line 8 is 0"},
    {DATA "Atoms\n1 1 0 0 0\n0 1 1 1 1\n", ":9: the id is 0, but that on line 8 is 1"},
    {DATA "Atoms\n0 1 0 0 0\n0 1 1 1 1\nVelocities\n2 0 0 0\n", ":11: no atom has the id 2"},
    {DATA ATOMS "Velocities\n0 0 0 0\n", ":11: no atom has the id 0"},
    {DATA "Atoms\n1 3 0 0 0\n", ":8: the type is 3, but the header has 2"},
    {DATA "Atoms\n1 Si 0 0 0\n", ":8: the type 'Si' is neither"},
    {DATA "Atoms\n1 1 0 0 0 0 0 0.5\n", ":8: the z image flag is '0.5'"},
    {DATA "Atoms\n1 1 0 0 0 0 0 3000000000\n", ":8: the z image flag is '3000000000'"},
    {DATA "Atoms\n1 1 0 0 0\n2 1 0 0 0 0 0 0\n",
     ":9: the atom has 8 columns, but must have the 5 that line 8"},
    {DATA "Atoms # atomic\n1 1 0 0 0 0\n", ":8: the atom has 6 columns, but its style has 5"},
    {DATA "Atoms # sphere\n1 1 1 1 0 0 0\n", ":7: the atom style 'sphere'"},
    {DATA "Atoms\n1 1 -1 0 0 0\n", ":8: the atom has a charge of -1"},
    {DATA "Atoms\n1 1 1 0 0 0\n2 2 2 1 1 1\n", ":7: the second and third columns could be"},
    {DATA "Velocities\n1 0 0 0\n", ":7: Velocities must come after Atoms"},
    {DATA ATOMS "Velocities\n1 0 0 0\n", ":11: the Velocities section ends after 1 of the 2"},
    {DATA ATOMS "Velocities\n1 0 0 0\n1 0 0 0\n", ":12: the id 1 is repeated"},
    {DATA ATOMS "Velocities\n9 0 0 0\n", ":11: no atom has the id 9"},
    {DATA ATOMS "Velocities\n1 0 0 0 1 1 1\n", ":11: '1' follows the velocity"},
    {DATA "Masses\n1 1\n" ATOMS, ":9: the Masses section ends after 1 of the 2"},
    {DATA "Masses\n1 1\n1 1\n", ":9: type 1 already has a mass"},
    {DATA "Masses\n1 -1\n", ":8: the mass is -1"},
    {DATA "Atom Type Labels\n1 C\n2 C\n", ":9: the label 'C' is already type 1's"},

    {"ITEM: UNITS\nlj\n" DUMP, ":2: the file is in lj units"},
    {"ITEM: TIMESTEP\n0\n", ":2: the file ends inside a frame's header"},
    {"ITEM: TIMESTEP\n0\nITEM: NUMBER OF ENTRIES\n2\n", ":3: 'ITEM: NUMBER OF ENTRIES' is no part"},
    {"ITEM: NUMBER OF ATOMS\n1\nITEM: ATOMS type x y z\n", ":3: ITEM: BOX BOUNDS must come before"},
    {"ITEM: BOX BOUNDS pp pp pp\n0 5\n5 0\n0 5\n", ":1: the box has no length along y"},
    {DUMP "id type x y\n", ":9: the atoms have no positions"},
    {DUMP "id x y z\n", ":9: the atoms have no species"},
    {DUMP "type x y z vx vy\n", ":9: the column vz is missing"},
    {DUMP "type x y z\n1 0 0 0\n" DUMP, ":11: the frame ends after 1 of the 2 atoms that line 4"},
    {DUMP "type x y z q\n1 0 0 0 0\n1 1 1 1 2\n", ":11: the atom has a charge of 2"},
    {DUMP "type element x y z\n1 Si 0 0 0\n1 C 1 1 1\n", ":11: type 1 is named 'C' here and 'Si' earlier"},
};

static void expect_refusal(const char *text, struct structure_request request, const char *message)
{
    request.path = scratch_file("bad", text);
    request.units = UNITS_METAL;
    request.most_atoms = 1000;
    struct structure structure;
    struct error err;
    ck_assert_msg(!structure_read(&request, &structure, &err), "read, but want %s", message);
    ck_assert_msg(strstr(err.text, message) == err.text + strlen(request.path), "got %s, want %s", err.text,
                  message);
}

START_TEST(bad_files_are_refused_with_line_and_cause)
{
    expect_refusal(cases[_i].text, (struct structure_request){.frame = FRAME_ONLY}, cases[_i].message);
}
END_TEST

START_TEST(requests_that_the_file_cannot_meet_are_refused)
{
    expect_refusal(XYZ("") XYZ(""), (struct structure_request){.frame = 2},
                   ":6: the file ends after 2 frames");
    expect_refusal(DATA ATOMS, (struct structure_request){.frame = 1}, ":9: the file ends after 1 frame,");
    expect_refusal(XYZ("") "1\n\n", (struct structure_request){.frame = FRAME_LAST},
                   ":5: the frame ends after 0");
    expect_refusal("1\nunits=metal " COLUMNS(":vel:R:3") "Ar 0 0 0 1 0 0\n",
                   (struct structure_request){.velocity_unit = VELOCITY_A_PER_FS},
                   ":2: the file names its units");
}
END_TEST

SUITE(structure_refusals)
{
    tcase_add_loop_test(tests, bad_files_are_refused_with_line_and_cause, 0, COUNT_OF(cases));
    tcase_add_test(tests, requests_that_the_file_cannot_meet_are_refused);
}
