/* Run files that are refused, each with its file, line and cause. */
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "common/memory.h"
#include "tests/support/files.h"
#include "tests/support/run_file.h"
#include "tests/unit/suites.h"

#define FCC(keys) "atoms: {lattice: fcc, species: Ar, " keys "}\n"
#define ARGON(keys) FCC("cells: 3, density: 0.8, " keys)
#define STAGE(keys) "stages: [{" keys "}]\n"
#define NVT(keys) STAGE("type: nvt, steps: 10, " keys)
#define NPT(keys) STAGE("type: npt, steps: 10, temperature: 1, " keys)
#define TOP "groups: {top: {block: {z: [2, 9]}}}\n"
#define FROM_FILE(keys) "atoms: {file: start, " keys "}\n"
#define CUBE(count, keys) #count "\nLattice=\"5 5 5\" " keys "\n"
#define TWO_TYPES(masses)                                                                                  \
    "\n2 atoms\n2 atom types\n0 9 xlo xhi\n0 9 ylo yhi\n0 9 zlo zhi\n" masses "Atoms\n1 1 0 0 0\n2 2 2 2 " \
    "2\n"
#define DUMP "ITEM: NUMBER OF ATOMS\n2\nITEM: BOX BOUNDS pp pp pp\n0 9\n0 9\n0 9\nITEM: ATOMS "
#define SILICON_CARBIDE "units: metal\n" LJ_OF(LJ_PAIR("Si-Si") ", " LJ_PAIR("C-C"))

struct refusal {
    const char *changes, *message;
    const char *file; /* the text of "start" */
};

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

static const struct refusal syntax[] = {
    {"timestpe: 1", "run.yaml:1: unknown key `timestpe`; did you mean `timestep`?"},
    {"colour: red", "run.yaml:1: unknown key `colour`; the keys here are units, seed,"},
    {"output:\n  thermo:\n    evry: 5", "run.yaml:3: unknown key `evry`; did you mean `every`?"},
    {NVT("temp: 1"), "run.yaml:1: unknown key `temp`; did you mean `temperature`?"},
    {"output: {thermo: {every:5}}", "with a space after the colon"},
    {"seed: 1\nSeed: 2", "run.yaml:2: `seed` is repeated; it is also on line 1"},
    {"species:\n  Ar: {}\n  Ar: {}", "run.yaml:3: `Ar` is repeated"},
    {"# units:", "run.yaml:2: `units` is missing"},
    {"# atoms:", "`atoms` is missing"},
    {"# potential:", "`potential` is missing"},
    {"# stages:", "`stages` is missing"},
    {"stages:\n  - type: nve", "run.yaml:2: `steps` is missing"},
    {STAGE("steps: 1"), "run.yaml:1: `type` is missing"},
    {"stages: []", "run.yaml:1: `stages` is empty"},
    {"stages: {type: nve, steps: 1}", "run.yaml:1: `stages` is a map, but must be a list"},
    {"units: si", "run.yaml:1: `units` is `si`, but must be lj, metal or real"},
    {"timestep:", "run.yaml:1: `timestep` has no value"},
    {"timestep: 0", "run.yaml:1: `timestep` is `0`, but must be a number above 0"},
    {"timestep: .nan", "run.yaml:1: `timestep` is `.nan`"},
    {"timestep: nan", "run.yaml:1: `timestep` is `nan`"},
    {"timestep: .inf", "run.yaml:1: `timestep` is `.inf`"},
    {"timestep: 1e999", "it is past the limit"},
    {"timestep: 0x10", "run.yaml:1: `timestep` is `0x10`"},
    {"timestep: 0,005", "write a decimal point"},
    {"timestep: 2 fs", "write a plain number, with no unit"},
    {"timestep: [1, 2]", "run.yaml:1: `timestep` is a list of 2"},
    {"dimensions: 4", "run.yaml:1: `dimensions` is `4`, but must be a whole number from 2 to 3"},
    {STAGE("type: nve, steps: 1.5"), "`steps` is `1.5`, but must be a whole number"},
    {STAGE("type: nve, steps: -1"), "`steps` is `-1`"},
    {STAGE("type: nve, steps: 10,000"), "a comma ends a value"},
    {STAGE("type: nve, steps: 1, tau: 1"), "`tau` does not apply to `nve`"},
    {"species: {=A: {}}", "`=A` is no name"},
    {"output:\n\tthermo: {}", "run.yaml:2: this line is indented with a tab"},
    {"# a\u00A0note\nseed:\u00A01", "run.yaml:2: this line has a no-break space"},
    {"output: {thermo: {}", "that began on line 1"},
    {"output: &a {thermo: *a}", "run.yaml:1: this alias refers to a value that contains it"},
    {"seed: *a", "run.yaml:1: this alias has no anchor"},
    {"seed: 1\n---", "run.yaml:3: a second document"},
    {"seed: 1\n# caf\xe9", "run.yaml:2: invalid"},
    {"seed: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "run.yaml:1: lists and maps are nested too deeply"},
    {"a: &a [1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]\nb: &b [*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a]\n"
     "c: &c [*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b]\n"
     "d: &d [*c,*c,*c,*c,*c,*c,*c,*c,*c,*c,*c,*c,*c,*c,*c,*c]\n"
     "e: [*d,*d,*d,*d,*d,*d,*d,*d,*d,*d,*d,*d,*d,*d,*d,*d]",
     "run.yaml:5: the aliases expand to too many values"},
};

static const struct refusal samples[] = {
    {"atoms: {cells: 3}", "run.yaml:1: `atoms` needs one of `lattice`, `file`"},
    {ARGON("file: a.xyz"), "`lattice` and `file` exclude each other"},
    {FCC("cells: 3"), "`atoms` has no size"},
    {ARGON("constant: 1"), "`constant` and `density` both set the size"},
    {FCC("cells: 3, packing: 0.4"), "`packing` applies only to hard spheres"},
    {FCC("cells: [3, 3], density: 1"), "`cells` must have 3 numbers"},
    {FCC("cells: 1000, density: 1"), "run.yaml:1: `cells` gives 4e+09 atoms; the limit is 1000000000"},
    {FCC("cells: 1e9, density: 1"), "the limit is 1000000000"},
    {"atoms: {random: 1e15, density: 1, species: Ar}", "the limit is 1000000000"},
    {FCC("cells: 3, constant: 3.6e-10"), "under a twentieth of the cutoff"},
    {FCC("cells: 20, constant: 3.6e-10, vacuum: {x: 9, y: 9, z: 9}"),
     "check the units of the lattice's size"},
    {FCC("cells: 9, density: 1400"), "neighbours within the cutoff"},
    {FCC("cells: 4, density: 1e-20"), "over 1e+07 cutoffs"},
    {"atoms: {lattice: fcc, cells: 3, density: 1}", "`species` is missing from `atoms`"},
    {"atoms: {lattice: fcc, cells: 3, density: 1, species: {A: 0.5, B: 0.4}}", "add up to 0.9"},
    {"atoms: {lattice: fcc, cells: 1, density: 1, species: {A: 0.999, B: 0.001}}", "leaves `B` none"},
    {"atoms: {lattice: fcc, cells: 3, density: 1, species: [A, B]}",
     "names each sublattice, and there are 4"},
    {"dimensions: 2", "`fcc` is a 3-D lattice"},
    {"atoms: {lattice: hex, cells: 3, constant: 1, species: Ar}", "`hex` is a flat lattice"},
    {"boundary: [open, wall]", "run.yaml:1: `boundary` has 2 entries"},
    {ARGON("c_over_a: 1.6"), "`c_over_a` applies only to hcp"},
    {ARGON("orient: {x: [1, 1, 0]}"), "needs the directions along two axes"},
    {ARGON("orient: {x: [1, 1, 0], y: [0, 1, 0]}"), "must be at right angles"},
    {ARGON("orient: {x: [0, 0, 0], y: [0, 1, 0]}"), "and not zero"},
    {ARGON("orient: {x: [0, 1, 0], y: [1, 0, 0], z: [0, 0, 1]}"), "left-handed"},
    {ARGON("edit: [{delete: {sphere: {centre: [99, 0, 0], radius: 1}}}]"),
     "the region of `delete` holds no atom"},
    {ARGON("edit: [{keep: {block: {x: [50, 60]}}}]"), "the region of `keep` holds no atom"},
    {ARGON("edit: [{delete: {species: Ar}}]"), "this deletes every atom"},
    {ARGON("edit: [{delete: {}}]"), "`delete` needs a block"},
    {ARGON("edit: [{delete: {block: {}}}]"), "`block` limits no axis"},
    {ARGON("edit: [{retype: {block: {x: [0, 1]}}}]"), "`to` is missing"},
    {"groups:\n  top: {block: {z: [50, 60]}}", "run.yaml:2: the region of `top` holds no atom; the box runs"},
    {"groups: {top: {block: {z: [2, 1]}}}", "runs backwards"},
    {"groups: {top: {species: Kr}}", "there is no species `Kr`; the species are Ar"},
    {"groups: {top: {half_space: {normal: [0, 0, 0]}}}", "the `normal` is zero"},
    {"groups: {top: {sphere: {centre: [0, 0], radius: 1}}}", "`centre` must have 3 numbers"},
    {"species: {ar: {mass: 2}}\n" LJ_OF(LJ_PAIR("Ar-Ar") ", " LJ_PAIR("ar-ar")),
     "no atom is of species `ar`"},
    {"species: {Ar: {diameter: 2}}", "`diameter` applies only to hard spheres"},
    {"units: metal\natoms: {lattice: sc, cells: 3, constant: 3, species: Q}\n" LJ_OF(LJ_PAIR("Q-Q")),
     "`Q` is no element's symbol, so its mass is unknown"},
    {"temperature: -1", "run.yaml:1: `temperature` is `-1`, but must be a number of 0 or more"},
    {"atoms: {checkpoint: none}", "run.yaml:1: cannot open "},
    {"atoms: {checkpoint: start}", "run.yaml:1: ", "no checkpoint\n"},
};

static const struct refusal files[] = {
    {FROM_FILE(""), "run.yaml:1: cannot open "},
    {"atoms: {file: .}", "cannot be read: Is a directory"},
    {FROM_FILE(""), "start:3: the frame ends after 1 of the 2", CUBE(2, "") "Ar 0 0 0\n"},
    {FROM_FILE(""), "start:3: y is 'NaN'", CUBE(1, "") "Ar 0 NaN 0\n"},
    {FROM_FILE(""), "start:5: atoms 1 (line 3) and 3 coincide", CUBE(3, "") "Ar 1 1 1\nAr 2 2 2\nAr 1 1 1\n"},
    {FROM_FILE(""), "start:4: atoms 1 (line 3) and 2 coincide", CUBE(2, "") "Ar 0 1 0\nAr 5 1 4.999999\n"},
    {FROM_FILE(""), "start:4: atoms 1 (line 3) and 2 coincide",
     "2\nLattice=\"5 0 0 2 5 0 1 -2 5\"\nAr 0 0 0\nAr 3 3 5\n"},
    {FROM_FILE(""), "start:4: atoms 1 (line 3) and 2 coincide", "2\n\nAr -7 1 0\nAr -7 1 0\n"},
    {FROM_FILE(""), "start:3: atom 1 is too far from the cell", CUBE(2, "") "Ar 1e30 0 0\nAr 1 1 1\n"},
    {FROM_FILE("") "boundary: wall", "start:4: atom 2 is 1 outside a wall along y",
     CUBE(2, "") "Ar 1 1 1\nAr 1 6 1\n"},
    {FROM_FILE("") "boundary: periodic", "run.yaml:2: the atoms come with no cell along x",
     "1\n\nAr 0 0 0\n"},
    {FROM_FILE("replicate: 2"), "the file has no cell to repeat", "2\n\nAr 0 0 0\nAr 1 1 1\n"},
    {FROM_FILE("replicate: 1e9"), "`replicate` gives 1e+27 atoms", CUBE(1, "") "Ar 0 0 0\n"},
    {FROM_FILE("") "dimensions: 2", "start:4: atom 2 lies or moves out of the plane",
     CUBE(2, "") "Ar 0 0 0\nAr 1 1 1\n"},
    {FROM_FILE(""), "a single atom has no temperature", CUBE(1, "") "Ar 0 0 0\n"},
    {FROM_FILE(""), "start:2: the file is in metal units", CUBE(1, "units=metal") "Ar 0 0 0\n"},
    {FROM_FILE(""), "start has a species `<b>`", CUBE(1, "") "<b> 0 0 0\n"},
    {FROM_FILE("species: Ar"), "has `Kr`, which is not in `species`", CUBE(1, "") "Kr 0 0 0\n"},
    {FROM_FILE("") SILICON_CARBIDE, "start only numbers its 2 atom types", TWO_TYPES("")},
    {FROM_FILE("species: Si") SILICON_CARBIDE, "`species` names 1 types, but start has 2", TWO_TYPES("")},
    {FROM_FILE("species: [C, Si]") SILICON_CARBIDE, "type 1 of start has a mass of 28.09, but `C` has 12.011",
     TWO_TYPES("Masses\n1 28.09\n2 12.01\n")},
    {FROM_FILE("species: [C, Si]") SILICON_CARBIDE, "makes type 1 `C`, but start calls it `Si`",
     TWO_TYPES("Masses\n1 28.09 # Si\n2 12.01 # C\n")},
    {FROM_FILE("species: [Co, Ni]") "units: metal", "type 1 of start has a mass of 58.69, but `Co` has",
     TWO_TYPES("Masses\n1 58.69\n2 58.93\n")},
    {FROM_FILE("species: [A, B]") "species: {A: {mass: 3}}",
     "run.yaml:2: `A` has a mass of 3, but start gives", TWO_TYPES("Masses\n1 1\n2 3\n")},
    /* LAMMPS calls every type C until `dump_modify element` says otherwise. */
    {FROM_FILE("") SILICON_CARBIDE, "start calls both type 1 and type 2 `C`",
     DUMP "type element x y z\n1 C 0 0 0\n2 C 2 2 2\n"},
    {FROM_FILE("species: Ar"), "start:7: the atoms have no positions", DUMP "type x y\n1 0 0\n1 2 2\n"},
    {FROM_FILE("species: {A: 1}"), "fractions apply to a lattice", TWO_TYPES("")},
    {FROM_FILE("velocity_unit: A/ps"), "velocities in lj units are reduced"},
};

static const struct refusal potentials[] = {
    {"potential: {type: lj, pairs: {" LJ_PAIR("Ar-Ar") "}}", "run.yaml:1: `cutoff` is missing"},
    {LJ_OF("Ar-Ar: {sigma: 1}"), "`epsilon` is missing"},
    {LJ_OF("Ar-Ar: 1"), "`Ar-Ar` must be a map {epsilon"},
    {LJ_OF(LJ_PAIR("ArAr")), "`ArAr` is no pair"},
    {LJ_OF(LJ_PAIR("Ar-Kr")), "there is no species `Kr`"},
    {"species: {Kr: {}}", "the pair `Kr-Kr` is missing"},
    {"species: {Kr: {}}\n" LJ_OF(LJ_PAIR("Ar-Kr") ", " LJ_PAIR("Kr-Ar")), "the pair `Kr-Ar` is repeated"},
    {"potential: {type: lj, cutoff: 2.5, tail: true, pairs: {" LJ_PAIR("Ar-Ar") "}}\nboundary: wall",
     "the tail correction is for a uniform fluid"},
    {"potential: {type: eam, file: none.eam}", "run.yaml:1: there is no potential file `none.eam`"},
    {"potential: {type: sw, file: start}", "start:1: the file has no element 'Ar', only Si",
     "Si Si Si 2.1683 2.0951 1.8 21 1.2 -0.333 7.05 0.602 4 0 0\n"},
    {"potential: {type: table, file: start, pairs: {Ar-Ar: AR}}",
     "start:5: ", "AR\nN 3\n\n1 1 0 0\n2 2 0 0\n"},
};

static const struct refusal stages[] = {
    {NVT("temperature: -5"), "run.yaml:1: `temperature` is `-5`"},
    {NVT("temperature: [1, -5]"), "an item of `temperature` is `-5`"},
    {NVT("temperature: 0, thermostat: nose-hoover"), "nose-hoover needs a `temperature` above 0"},
    {NVT("temperature: 1, thermostat: redraw"), "`redraw` does not apply to this potential"},
    {NVT("temperature: 1, tau: 0.001"), "`tau` is 0.001, under 2 timesteps"},
    {NVT("temperature: 1, thermostat_group: top"), "there is no group `top`"},
    {NVT("temperature: 1, thermostat_group: top, freeze: top") TOP,
     "every atom that this stage would thermostat"},
    {NVT("temperature: 1, freeze: top, move: {top: [1, 0, 0]}") TOP, "`top` is both frozen and moved"},
    {NPT("pressure: 0") "boundary: [periodic, periodic, open]", "run.yaml:1: the z axis is open"},
    {NPT("pressure: {x: 0}") "boundary: wall", "run.yaml:1: the x axis is walled"},
    {NPT("pressure: {}"), "`pressure` names no axis"},
    {NPT("pressure: {x: 0, y: 1}, coupling: iso"), "axes that change together need one pressure"},
    {NPT("pressure: 0, deform: {x: 0.1}"), "run.yaml:1: the x axis is both deformed and held at a pressure"},
    {NPT("pressure: {y: 0}, deform: {y: 0.1}"), "the y axis is both deformed and held"},
    {STAGE("type: nve, steps: 1000, deform: {z: -0.5}"), "the box would collapse at step 400"},
    {STAGE("type: nve, steps: 10, deform: {z: 1}") "boundary: open", "it has no box to deform"},
    {STAGE("type: minimize, box: iso") "boundary: open", "the x axis is open"},
    {STAGE("type: minimize, pressure: 1"), "`pressure` does not apply to a fixed box"},
    {STAGE("type: grow, packing: 0.5"), "`grow` applies only to hard spheres"},
    {"output: {trajectory: {format: dcd, include: velocities}}", "a DCD file holds only positions"},
    {"output: {rdf: {max: 1e6}}", "reaches too many periodic images"},
};

static const struct refusal spheres[] = {
    {FROM_FILE(""), "start:4: spheres 1 (line 3) and 2 overlap", CUBE(2, "") "Ar 1 1 1\nAr 1.9 1 1\n"},
    {FROM_FILE(""), "start:4: spheres 1 (line 3) and 2 overlap", CUBE(2, "") "Ar 0.2 1 1\nAr 4.5 1 1\n"},
    {FROM_FILE("") "boundary: wall", "start:4: sphere 2 reaches 0.25 through a wall along z",
     CUBE(2, "") "Ar 1 1 1\nAr 3 3 4.75\n"},
    {FROM_FILE(""), "run.yaml:1: the box is tilted", "1\nLattice=\"5 0 0 1 5 0 0 0 5\"\nAr 1 1 1\n"},
    {FROM_FILE("") "species: {Ar: {diameter: 1}}", "run.yaml:2: `diameter` is 1, but sphere 1 already has 2",
     CUBE(1, "Properties=species:S:1:pos:R:3:radius:R:1") "Ar 1 1 1 1\n"},
    {"boundary: [periodic, open, wall]", "run.yaml:1: the y axis is open"},
    {FCC("cells: 1, packing: 0.4"), "run.yaml:1: the box is too small"},
    {FCC("cells: 3, packing: 0.75"),
     "the lattice cannot hold a packing of 0.75: spheres 1 and 2 overlap, and do "
     "so above about 0.7405"},
    {"atoms: {random: 100, species: Ar, packing: 0.5}", "cannot be placed at random so densely"},
    {"units: metal", "`Ar` has no diameter"},
    {"# temperature:", "the spheres are all at rest"},
    {"precision: mixed", "always computed in double precision"},
    {STAGE("type: grow, packing: 0.3"), "the spheres already fill 0.418879 of the box"},
    {STAGE("type: minimize"), "`minimize` does not apply to hard spheres"},
    {NPT("pressure: 1"), "`npt` does not apply to hard spheres"},
    {NVT("temperature: 1, thermostat: langevin"), "use rescale or redraw"},
    {STAGE("type: nve, steps: 1, deform: {x: 1}"), "cannot be deformed"},
    {STAGE("type: nve, steps: 1, freeze: top") TOP, "hard spheres cannot be frozen"},
    {"output: {trajectory: {include: forces}}", "hard spheres have no `forces` to write"},
};

static void expect_refusal(struct refusal refusal)
{
    if (refusal.file != NULL)
        scratch_file("start", refusal.file);
    struct input input;
    struct error err;
    ck_assert_msg(!try_run_file(refusal.changes, &input, &err), "accepted: %s", refusal.changes);
    ck_assert_msg(strstr(err.text, refusal.message) != NULL, "%s\nlacks: %s", err.text, refusal.message);
    ck_assert(input.atoms.count == 0 && input.job.stages == NULL);
}

START_TEST(bad_syntax_is_refused)
{
    expect_refusal(syntax[_i]);
}
END_TEST

START_TEST(a_bad_sample_is_refused)
{
    expect_refusal(samples[_i]);
}
END_TEST

START_TEST(a_bad_structure_is_refused)
{
    expect_refusal(files[_i]);
}
END_TEST

START_TEST(a_bad_potential_is_refused)
{
    expect_refusal(potentials[_i]);
}
END_TEST

START_TEST(a_bad_stage_is_refused)
{
    expect_refusal(stages[_i]);
}
END_TEST

START_TEST(bad_hard_spheres_are_refused)
{
    struct refusal refusal = spheres[_i];
    char *changes = text_new("%s\n" HARD_SPHERES, refusal.changes);
    refusal.changes = changes;
    expect_refusal(refusal);
    free(changes);
}
END_TEST

START_TEST(a_system_past_the_memory_is_refused)
{
    ck_assert_int_eq(setrlimit(RLIMIT_RSS, &(struct rlimit){1000000000, 1000000000}), 0);
    expect_refusal((struct refusal){FCC("cells: 100, density: 1"), "4000000 atoms, which need about 2.0 GB"});
    expect_refusal((struct refusal){FROM_FILE(""), "start:1: 4000000 atoms are more than", "4000000\n\n"});
}
END_TEST

START_TEST(what_is_no_run_file_is_refused)
{
    static const char *const cases[][2] = {
        {"", ":1: the run file is empty"},
        {"# nothing\n---\n", ":1: the run file is empty"},
        {"units lj\nrun 100\n", ":1: this is no run file"},
        {"- units\n", ":1: this is no run file"},
        {"```yaml\nunits: lj\n```", ":1: this line is not YAML"},
        {"units: lj\natoms: {lattice: fcc, cel", ":2: what begins on this line is never finished"},
    };
    struct input input;
    struct error err;
    ck_assert(!input_load(scratch_file("run.yaml", cases[_i][0]), &input, &err));
    ck_assert_msg(strstr(err.text, cases[_i][1]) != NULL, "%s", err.text);
}
END_TEST

SUITE(input_refusals)
{
    tcase_add_loop_test(tests, bad_syntax_is_refused, 0, COUNT_OF(syntax));
    tcase_add_loop_test(tests, a_bad_sample_is_refused, 0, COUNT_OF(samples));
    tcase_add_loop_test(tests, a_bad_structure_is_refused, 0, COUNT_OF(files));
    tcase_add_loop_test(tests, a_bad_potential_is_refused, 0, COUNT_OF(potentials));
    tcase_add_loop_test(tests, a_bad_stage_is_refused, 0, COUNT_OF(stages));
    tcase_add_loop_test(tests, bad_hard_spheres_are_refused, 0, COUNT_OF(spheres));
    tcase_add_test(tests, a_system_past_the_memory_is_refused);
    tcase_add_loop_test(tests, what_is_no_run_file_is_refused, 0, 6);
}
