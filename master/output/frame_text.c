/* A frame as extended XYZ, as a LAMMPS dump, and as a LAMMPS data file. */
#include <inttypes.h>

#include "common/memory.h"
#include "master/output/atom_text.h"
#include "master/output/frame.h"

static struct atom_table table_of(const struct frame *frame, const struct field *fields, size_t count)
{
    return (struct atom_table){frame->job, fields, count, frame->count, frame->digits};
}

static const char *if_periodic(const struct box *box, int axis, const char *yes, const char *no)
{
    return box->boundary[axis] == BOUNDARY_PERIODIC ? yes : no;
}

bool write_xyz(struct result_file *file, struct frame *frame, struct error *err)
{
    const struct report *report = frame->report;
    const struct box *box = &report->box;
    /* ASE takes a species for an element's symbol unless there are atomic numbers, in which 0 is a dummy. */
    const uint8_t *dummies = species_are_elements(frame->job) ? NULL : frame->species;
    const struct field fields[] = {
        {"species:S:1", FIELD_NAME, 1, frame->species},   {":pos:R:3", FIELD_REALS, 3, frame->position},
        {":vel:R:3", FIELD_REALS, 3, frame->velocity},    {":forces:R:3", FIELD_REALS, 3, frame->force},
        {":id:I:1", FIELD_INTEGERS, 1, frame->id},        {":diameter:R:1", FIELD_REALS, 1, frame->diameter},
        {":energies:R:1", FIELD_REALS, 1, frame->energy}, {":atom_stress:R:6", FIELD_REALS, 6, frame->stress},
        {":Z:I:1", FIELD_ATOMIC_NUMBER, 1, dummies},
    };
    struct atom_table table = table_of(frame, fields, COUNT_OF(fields));

    text_put(file, "%zu\nLattice=\"", frame->count);
    for (int edge = 0; edge < 3; edge++)
        text_put_numbers(file, box->cell[edge], 3, edge < 2 ? " " : "\" ");
    if (box->origin[0] != 0 || box->origin[1] != 0 || box->origin[2] != 0) {
        text_put(file, "Origin=\"");
        text_put_numbers(file, box->origin, 3, "\" ");
    }
    text_put(file, "Properties=");
    text_put_headings(file, &table);
    text_put(file, " pbc=\"%s %s %s\" units=%s step=%" PRId64 " time=", if_periodic(box, 0, "T", "F"),
             if_periodic(box, 1, "T", "F"), if_periodic(box, 2, "T", "F"), units_of(frame->job->units)->name,
             report->step);
    text_put_numbers(file, &report->time, 1, "\n");
    return text_put_atoms(file, &table, err);
}

static void put_dump_box(struct result_file *file, const struct lammps_box *fitted)
{
    const struct box *box = &fitted->box;
    bool tilted = box_is_tilted(box);
    text_put(file, "ITEM: BOX BOUNDS %s%s %s %s\n", tilted ? "xy xz yz " : "",
             if_periodic(box, 0, "pp", "ff"), if_periodic(box, 1, "pp", "ff"),
             if_periodic(box, 2, "pp", "ff"));
    double tilt[3] = {box->cell[1][0], box->cell[2][0], box->cell[2][1]};
    double below[3];
    double above[3];
    lammps_overhang(box, below, above);
    for (int axis = 0; axis < 3; axis++) {
        double line[3] = {box->origin[axis] - below[axis], fitted->high[axis] + above[axis], tilt[axis]};
        text_put_numbers(file, line, tilted ? 3 : 2, "\n");
    }
}

bool write_dump(struct result_file *file, struct frame *frame, struct error *err)
{
    struct lammps_box box;
    if (!frame_fit_lammps(frame, &box, err))
        return false;
    const struct field fields[] = {
        {" id", FIELD_INTEGERS, 1, frame->id},
        {" type", FIELD_TYPE, 1, frame->species},
        {frame->is_unwrapped ? " xu yu zu" : " x y z", FIELD_REALS, 3, frame->position},
        {" vx vy vz", FIELD_REALS, 3, frame->velocity},
        {" fx fy fz", FIELD_REALS, 3, frame->force},
        {" diameter", FIELD_REALS, 1, frame->diameter},
        {" c_energy", FIELD_REALS, 1, frame->energy},
        {" c_stress[1] c_stress[2] c_stress[3] c_stress[4] c_stress[5] c_stress[6]", FIELD_REALS, 6,
         frame->stress},
        {" element", FIELD_NAME, 1, species_are_elements(frame->job) ? frame->species : NULL},
    };
    struct atom_table table = table_of(frame, fields, COUNT_OF(fields));

    text_put(file, "ITEM: TIMESTEP\n%" PRId64 "\nITEM: NUMBER OF ATOMS\n%zu\n", frame->report->step,
             frame->count);
    put_dump_box(file, &box);
    text_put(file, "ITEM: ATOMS");
    text_put_headings(file, &table);
    text_put(file, "\n");
    return text_put_atoms(file, &table, err);
}

static void put_data_header(struct result_file *file, const struct frame *frame,
                            const struct lammps_box *fitted)
{
    const struct job *job = frame->job;
    const struct box *box = &fitted->box;
    /* LAMMPS wants z periodic in 2-D. */
    text_put(file,
             "LAMMPS data file from steadmd, timestep = %" PRId64 ", units = %s, dimension = %d, "
             "boundary = %s %s %s\n\n%zu atoms\n%d atom types\n\n",
             frame->report->step, units_of(job->units)->name, box->dimensions, if_periodic(box, 0, "p", "f"),
             if_periodic(box, 1, "p", "f"), box->dimensions == 2 ? "p" : if_periodic(box, 2, "p", "f"),
             frame->count, job->species_count);
    static const char *const bounds[] = {" xlo xhi\n", " ylo yhi\n", " zlo zhi\n"};
    for (int axis = 0; axis < 3; axis++)
        text_put_numbers(file, (double[]){box->origin[axis], fitted->high[axis]}, 2, bounds[axis]);
    if (box_is_tilted(box))
        text_put_numbers(file, (double[]){box->cell[1][0], box->cell[2][0], box->cell[2][1]}, 3,
                         " xy xz yz\n");

    text_put(file, "\nMasses\n\n");
    for (int s = 0; s < job->species_count; s++) {
        text_put(file, "%d ", s + 1);
        text_put_numbers(file, &job->species[s].mass, 1, " # ");
        text_put(file, "%s\n", job->species[s].name);
    }
}

bool write_data(struct result_file *file, struct frame *frame, struct error *err)
{
    struct lammps_box box;
    if (!frame_fit_lammps(frame, &box, err))
        return false;
    /* Diameters go in comments, since ASE cannot read LAMMPS's sphere style. */
    const struct field atoms[] = {
        {NULL, FIELD_INTEGERS, 1, frame->id},
        {NULL, FIELD_TYPE, 1, frame->species},
        {NULL, FIELD_REALS, 3, frame->position},
        {NULL, FIELD_INTEGERS, 3, frame->image},
        {NULL, FIELD_TEXT, 1, frame->diameter != NULL ? "# diameter" : NULL},
        {NULL, FIELD_REALS, 1, frame->diameter},
    };
    const struct field velocities[] = {
        {NULL, FIELD_INTEGERS, 1, frame->id},
        {NULL, FIELD_REALS, 3, frame->velocity},
    };
    put_data_header(file, frame, &box);
    text_put(file, "\nAtoms # atomic\n\n");
    struct atom_table table = table_of(frame, atoms, COUNT_OF(atoms));
    if (!text_put_atoms(file, &table, err))
        return false;
    text_put(file, "\nVelocities\n\n");
    table = table_of(frame, velocities, COUNT_OF(velocities));
    return text_put_atoms(file, &table, err);
}
