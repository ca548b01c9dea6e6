#include "master/input/syntax/keys.h"

#include "common/job.h"

#define FORM(...) (&(const struct form){__VA_ARGS__})
#define NUMBER(least, most) FORM(.kind = FORM_NUMBER, .low = (least), .high = (most))
#define INTEGER(least, most) FORM(.kind = FORM_INTEGER, .low = (least), .high = (most))
#define CHOICES(...) .kind = FORM_WORD, .words = ((const char *const[]){__VA_ARGS__, NULL})
#define WORD(...) FORM(CHOICES(__VA_ARGS__))
#define ITEMS(of, least, most) .item = (of), .low = (least), .high = (most)
#define LIST(of, least, most) FORM(.kind = FORM_LIST, ITEMS(of, least, most))
#define ONE_OR_LIST(of, least, most) FORM(.kind = FORM_LIST, ITEMS(of, least, most), .or_single = true)
#define NAMED(of, most) FORM(.kind = FORM_NAMED, ITEMS(of, 1, most))
#define MAP(table) FORM(.kind = FORM_MAP, .keys = (table))
#define SECTION(name, table) FORM(.kind = FORM_MAP, .keys = (table), .title = (name))

/* Where a list of words matches an enum of job.h or box.h, it is in that enum's order. */

/* So that the steps of all stages add up within 64 bits. */
#define MAX_STEPS 1e14
#define DYNAMICS "nve, nvt, npt"

static const struct form any_number = {.kind = FORM_NUMBER, .low = -LARGEST_NUMBER, .high = LARGEST_NUMBER};
static const struct form positive = {.kind = FORM_NUMBER, .low = SMALLEST_POSITIVE, .high = LARGEST_NUMBER};
static const struct form not_negative = {.kind = FORM_NUMBER, .high = LARGEST_NUMBER};
static const struct form fraction = {.kind = FORM_NUMBER, .low = SMALLEST_POSITIVE, .high = 1};
static const struct form step_count = {.kind = FORM_INTEGER, .high = MAX_STEPS};
static const struct form flag = {.kind = FORM_FLAG};
static const struct form name = {.kind = FORM_NAME};
static const struct form text = {.kind = FORM_TEXT};
static const struct form axis = {CHOICES("x", "y", "z")};
static const struct form vector = {.kind = FORM_LIST, ITEMS(&any_number, 2, 3)};
static const struct form repeats = {.kind = FORM_LIST, ITEMS(INTEGER(1, 1e9), 2, 3), .or_single = true};
static const struct form bins = {.kind = FORM_INTEGER, .low = 1, .high = 10000};

#define AXES(form) ((const struct key[]){{"x", form}, {"y", form}, {"z", form}, {0}})

/* The rows leave out what they do not need. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

static const struct key sphere_keys[] = {
    {"radius", &positive, "Its radius.", ROLE_REQUIRED},
    {"centre", &vector, "Its centre.", .otherwise = "the middle of the box"},
    {0},
};

static const struct key cylinder_keys[] = {
    {"axis", &axis, "The direction along which it runs, without end.", ROLE_REQUIRED},
    {"radius", &positive, "Its radius.", ROLE_REQUIRED},
    {"centre", &vector, "A point on its axis.", .otherwise = "the middle of the box"},
    {0},
};

static const struct key half_space_keys[] = {
    {"normal", &vector, "Points from the plane into the region.", ROLE_REQUIRED},
    {"point", &vector, "A point on the plane.", .otherwise = "the middle of the box"},
    {0},
};

static const struct key region_keys[] = {
    {"block", MAP(AXES(LIST(&any_number, 2, 2))), "[low, high] along each axis that is limited."},
    {"sphere", MAP(sphere_keys), "A ball, or a disk in 2-D."},
    {"cylinder", MAP(cylinder_keys), "A cylinder along an axis."},
    {"half_space", MAP(half_space_keys), "One side of a plane."},
    {"outside", &flag, "Takes the atoms that are not inside all of the shapes.", .fallback = "false"},
    {"species", ONE_OR_LIST(&name, 1, MAX_SPECIES), "Takes only atoms of these species."},
    {0},
};
static const struct form region = {.kind = FORM_MAP, .keys = region_keys, .title = "region"};

static const struct key edit_keys[] = {
    {"keep", &region, "Deletes every atom that is not in the region.", ROLE_CHOICE},
    {"delete", &region, "Deletes the atoms in the region.", ROLE_CHOICE},
    {"retype", &region, "Changes the species of the atoms in the region.", ROLE_CHOICE},
    {"to", &name, "Their new species.", ROLE_REQUIRED, "retype"},
    {0},
};

static const struct key atoms_keys[] = {
    {"lattice", WORD("sc", "bcc", "fcc", "hcp", "diamond", "square", "hex", "honeycomb"),
     "Builds a crystal. The last three are flat: in 3-D they make one sheet.", ROLE_CHOICE},
    {"file", &text, "Reads a LAMMPS data file or dump, or extended or plain XYZ, gzipped or not.",
     ROLE_CHOICE},
    {"random", INTEGER(1, LARGEST_NUMBER), "Places this many atoms at random in a cube, none close together.",
     ROLE_CHOICE},
    {"checkpoint", &text, "Branches from a snapshot or checkpoint of another run.", ROLE_CHOICE},
    {"species",
     FORM(.kind = FORM_LIST, ITEMS(&name, 1, MAX_SPECIES), .or_single = true,
          .other = NAMED(&fraction, MAX_SPECIES)),
     "One name; or fractions, placed at random; or a list, which names a lattice's sublattices or a file's "
     "numbered types.",
     .only = "lattice, file, random", .otherwise = "the file's"},
    {"cells", &repeats, "Unit cells along each axis.", ROLE_REQUIRED, "lattice"},
    {"constant", &positive, "The lattice constant. Give this, `density` or `packing`.", .only = "lattice"},
    {"density", &positive, "Atoms in unit volume, or in unit area in 2-D.", .only = "lattice, random"},
    {"packing", &fraction, "The share of the volume that hard spheres fill.", .only = "lattice, random"},
    {"c_over_a", NUMBER(0.5, 5), "The axial ratio of `hcp`.", .only = "lattice",
     .otherwise = "the ideal 1.633"},
    {"orient", MAP(AXES(LIST(INTEGER(-20, 20), 2, 3))),
     "The crystal directions along two or three axes, for a cubic or square lattice.", .only = "lattice"},
    {"frame", FORM(CHOICES("first", "last"), .other = INTEGER(0, LARGEST_NUMBER)),
     "Which frame, counted from 0. Needed when the file has several.", .only = "file"},
    {"velocity_unit", WORD("A/ps", "A/fs"), "The unit of an XYZ `vel` column, when the file does not say.",
     .only = "file"},
    {"replicate", &repeats, "Copies of the file's cell along each axis.", .only = "file"},
    {"vacuum", MAP(AXES(&not_negative)), "Empty length to add along an axis, half on each side.",
     .only = "lattice, file, random"},
    {"edit", LIST(SECTION("edit", edit_keys), 0, 1000), "Cuts and changes the sample, in order.",
     .only = "lattice, file, random"},
    {0},
};

static const struct key species_keys[] = {
    {"mass", &positive, "The mass of an atom.",
     .otherwise = "the structure file's, the potential file's, or the element's; 1 in lj units"},
    {"diameter", &positive, "The mean diameter of a hard sphere.",
     .otherwise = "the structure file's; 1 in lj units"},
    {"polydispersity", NUMBER(0, 0.3),
     "The standard deviation of the diameters over their mean. They are Gaussian, cut at three deviations.",
     .fallback = "0"},
    {0},
};

static const struct key pair_keys[] = {
    {"epsilon", &not_negative, "The depth of the well.", ROLE_REQUIRED, "lj"},
    {"sigma", &positive, "The distance at which the energy is zero.", ROLE_REQUIRED, "lj"},
    {"d0", &not_negative, "The depth of the well.", ROLE_REQUIRED, "morse"},
    {"alpha", &positive, "The stiffness, an inverse length.", ROLE_REQUIRED, "morse"},
    {"r0", &positive, "The distance of the least energy.", ROLE_REQUIRED, "morse"},
    {"cutoff", &positive, "This pair's cutoff.", .only = "lj, morse", .otherwise = "the potential's"},
    {0},
};

static const struct key potential_keys[] = {
    {"type", WORD("lj", "morse", "table", "eam", "tersoff", "sw", "hard-spheres"), "The form of the energy.",
     ROLE_TYPE},
    {"file", &text,
     "A LAMMPS potential file: beside the run file, in $LAMMPS_POTENTIALS, or in "
     "/usr/share/lammps/potentials.",
     ROLE_REQUIRED, "table, eam, tersoff, sw"},
    {"pairs",
     FORM(.kind = FORM_NAMED, .of_pairs = true,
          ITEMS(FORM(.kind = FORM_MAP, .keys = pair_keys, .title = "pair", .other = &text), 1,
                MAX_SPECIES *(MAX_SPECIES + 1) / 2.0)),
     "Parameters for each pair, as `A-B`; for `table`, the keyword of its section. Unlike `lj` pairs that "
     "are left out follow the Lorentz-Berthelot rule.",
     ROLE_REQUIRED, "lj, morse, table"},
    {"elements", NAMED(&text, MAX_SPECIES), "What the file calls a species, as {Si: Si(B)}.",
     .only = "eam, tersoff, sw", .otherwise = "its own name"},
    {"cutoff", &positive, "Pairs that are farther apart do not interact.", .only = "lj, morse, table",
     .otherwise = "each pair's own"},
    {"shift", &flag, "Shifts the energy to zero at the cutoff.", .only = "lj, morse", .fallback = "false"},
    {"tail", &flag, "Adds the long-range correction to energy and pressure.", .only = "lj",
     .fallback = "false"},
    {"cells", WORD("auto", "plain", "staggered"),
     "The grid of the search for collisions. Changes speed only.", .only = "hard-spheres",
     .fallback = "auto"},
    {"spheres_per_cell", NUMBER(0.01, 1000),
     "Searches cells of this size, without lists. Changes speed only.", .only = "hard-spheres"},
    {0},
};

#define EVERY(steps) {"every", &step_count, "Steps between them; 0 for never.", .fallback = (steps)}

static const struct key thermo_keys[] = {
    {"every", &step_count, "Steps between rows; 0 for only the first and each stage's last.",
     .fallback = "100"},
    {0},
};
static const struct key msd_keys[] = {EVERY("100"), {0}};
static const struct key snapshot_keys[] = {EVERY("100000"), {0}};

static const struct key trajectory_keys[] = {
    EVERY("1000"),
    {"format", WORD("xyz", "dump", "dcd"), "Extended XYZ, a LAMMPS dump, or DCD.", .fallback = "xyz"},
    {"include", ONE_OR_LIST(WORD("velocities", "forces", "unwrapped", "energy", "stress"), 0, 5),
     "What a frame holds besides positions. DCD can take only `unwrapped`."},
    {0},
};

static const struct key rdf_keys[] = {
    EVERY("100"),
    {"bins", &bins, "The number of bins.", .fallback = "200"},
    {"max", &positive, "The largest distance, which may be past the cutoff.",
     .otherwise = "the cutoff; three diameters for hard spheres"},
    {0},
};

static const struct key profile_keys[] = {
    EVERY("100"),
    {"axis", &axis, "The axis along which the box is sliced.", .otherwise = "the last"},
    {"bins", &bins, "The number of slices.", .fallback = "50"},
    {0},
};

static const struct key output_keys[] = {
    {"thermo", MAP(thermo_keys), "Rows of thermo.csv, from which averages.csv is made.", .fallback = ""},
    {"trajectory", MAP(trajectory_keys), "Frames of all atoms."},
    {"rdf", MAP(rdf_keys), "Samples for rdf.csv, the radial distribution of each pair.", .only = DYNAMICS},
    {"msd", MAP(msd_keys), "Rows of msd.csv, the mean squared displacement since the stage began.",
     .only = DYNAMICS},
    {"profile", MAP(profile_keys), "Samples for profile.csv, density and temperature along an axis.",
     .only = DYNAMICS},
    {"snapshot", MAP(snapshot_keys), "Checkpoints that are kept in snapshots/, to branch from."},
    {0},
};
static const struct form output = {.kind = FORM_MAP, .keys = output_keys, .title = "output"};

static const struct key stage_keys[] = {
    {"type", WORD("nve", "nvt", "npt", "minimize", "grow"),
     "Constant energy, temperature or pressure; minimisation; or the growth of hard spheres.", ROLE_TYPE},
    {"steps", &step_count, "The number of steps; 0 only evaluates energy and forces.", ROLE_REQUIRED,
     DYNAMICS},
    {"steps", &step_count, "The most steps that it may take.", .only = "minimize", .fallback = "10000"},
    {"steps", &step_count, "The most steps that it may take.", .only = "grow",
     .otherwise = "as many as it needs"},
    {"timestep", &positive, "The length of a step.", .otherwise = "the run's"},
    {"output", &output, "Replaces single keys of the run's `output`."},
    {"temperature", ONE_OR_LIST(&not_negative, 2, 2), "The target, or a linear ramp [first, last].",
     ROLE_REQUIRED, "nvt, npt"},
    {"temperature", ONE_OR_LIST(&positive, 1, 1), "Velocities are rescaled to this at each step.",
     .only = "grow", .otherwise = "the run's"},
    {"thermostat", WORD("bussi", "langevin", "nose-hoover", "rescale", "redraw"),
     "The last two are for hard spheres.", .only = "nvt, npt",
     .otherwise = "bussi; rescale for hard spheres"},
    {"tau", &positive, "The thermostat's coupling time.", .only = "nvt, npt",
     .otherwise = "100 timesteps; 200 for langevin"},
    {"thermostat_group", &name, "The one group that the thermostat acts on.", .only = "nvt, npt",
     .otherwise = "all atoms"},
    {"pressure",
     FORM(.kind = FORM_NUMBER, .low = -LARGEST_NUMBER, .high = LARGEST_NUMBER,
          .other = MAP(AXES(&any_number))),
     "The target of all axes, or of those that are named.", ROLE_REQUIRED, "npt"},
    {"pressure",
     FORM(.kind = FORM_NUMBER, .low = -LARGEST_NUMBER, .high = LARGEST_NUMBER,
          .other = MAP(AXES(&any_number))),
     "With `box`, the target of all axes, or of those that are named.", .only = "minimize", .otherwise = "0"},
    {"coupling", WORD("iso", "aniso"), "Whether the held axes change together, or each by itself.",
     .only = "npt", .otherwise = "iso for one pressure, aniso for named axes"},
    {"pressure_tau", &positive, "The barostat's coupling time.", .only = "npt",
     .otherwise = "1000 timesteps"},
    {"deform", MAP(AXES(&any_number)), "Engineering strain in unit time, from the stage's first box.",
     .only = DYNAMICS},
    {"freeze", ONE_OR_LIST(&name, 0, MAX_GROUPS), "Groups that stay where they are.",
     .only = DYNAMICS ", minimize"},
    {"move", NAMED(&vector, MAX_GROUPS), "Groups that move at a velocity, whatever the forces.",
     .only = DYNAMICS},
    {"force", &positive, "It ends when no atom's force is larger.", .only = "minimize", .fallback = "1e-4"},
    {"box", WORD("fixed", "iso", "aniso"), "Relaxes the box too: its axes together, or each by itself.",
     .only = "minimize", .fallback = "fixed"},
    {"packing", &fraction, "The share of the volume to fill.", ROLE_REQUIRED, "grow"},
    {"rate", &positive, "The growth of a diameter in unit time, over its size when the stage began.",
     .only = "grow", .otherwise = "a thousandth in a default timestep"},
    {0},
};

static const struct key run_keys[] = {
    {"units", WORD("lj", "metal", "real"), "The unit system, as in LAMMPS.", ROLE_REQUIRED},
    {"seed", INTEGER(0, LARGEST_NUMBER), "Fixes every random number.", .fallback = "1"},
    {"dimensions", INTEGER(2, 3), "2 keeps the atoms in the xy plane.", .fallback = "3"},
    {"boundary", ONE_OR_LIST(WORD("periodic", "open", "wall"), 2, 3), "One for all axes, or one for each.",
     .otherwise = "the structure file's, else periodic"},
    {"atoms", SECTION("atoms", atoms_keys), "Where the first atoms and the box come from.", ROLE_REQUIRED},
    {"species", NAMED(SECTION("species", species_keys), MAX_SPECIES), "The properties of each species."},
    {"groups", NAMED(&region, MAX_GROUPS), "Sets of atoms for stages to name, fixed at the start."},
    {"potential", SECTION("potential", potential_keys), "How the atoms interact.",
     .otherwise = "required, unless a checkpoint gives it"},
    {"precision", WORD("mixed", "double"),
     "The arithmetic of the forces. Positions are always double. Left out, it is double if a species' "
     "epsilon or d0 is under a thousandth of the largest, or a cutoff is past 7 sigma.",
     .fallback = "mixed"},
    {"temperature", &not_negative, "Draws the first velocities.",
     .otherwise = "the file's velocities, else none"},
    {"timestep", &positive, "The length of a step.",
     .otherwise = "0.005 in lj units, else 1 fs; for hard spheres 0.1, or 100 fs"},
    {"stages", LIST(SECTION("stage", stage_keys), 1, MAX_STAGES), "What to do, in order.",
     .otherwise = "required, unless a checkpoint gives them"},
    {"output", &output, "What to write, in every stage.", .fallback = ""},
    {0},
};

const struct form run_file_form = {.kind = FORM_MAP, .keys = run_keys, .title = "run file"};
