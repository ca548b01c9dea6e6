/* Frames of a DCD file. It holds only cells and positions; the rest comes from the run's checkpoint. */
#include <math.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/layout.h"
#include "common/memory.h"
#include "master/store/checkpoint.h"
#include "master/view/data/frames.h"

/* A record is its bytes between two counts of them. */
enum { COUNT_BYTES = 4, HEADER_BYTES = 196, ATOM_COUNT_AT = 188, CELL_BYTES = 56, VALUES_AT_ONCE = 16384 };
enum { ROSTER_SECONDS = 30 };

struct member {
    int32_t id;
    int32_t row; /* in a frame, where atoms are in order of id */
    float species, diameter;
};

/* The atoms that are shown. */
struct roster {
    double made; /* by clock_now */
    int64_t atoms;
    double centre[3]; /* which stays put when the box changes */
    struct member *members;
    size_t count, capacity;
};

static void enlist(const struct columns *block, void *context)
{
    struct roster *roster = context;
    struct atom_view atoms = atoms_view(block);
    const double *diameter = columns_data(block, COLUMN_DIAMETER);
    int64_t thinning = picture_thinning(roster->atoms);
    for (size_t i = 0; i < atoms.count; i++) {
        if (!atom_is_sampled(atoms.id[i], thinning))
            continue;
        GROW(roster->members, roster->capacity, roster->count + 1);
        roster->members[roster->count++] =
            (struct member){atoms.id[i], 0, atoms.species[i], diameter != NULL ? (float)diameter[i] : NAN};
    }
}

static int by_id(const void *a, const void *b)
{
    int32_t first = ((const struct member *)a)->id, second = ((const struct member *)b)->id;
    return (first > second) - (first < second);
}

/* Each atom is counted in the `row` of the first member after it. */
static void count_rows(const struct columns *block, void *context)
{
    struct roster *roster = context;
    struct atom_view atoms = atoms_view(block);
    for (size_t i = 0; i < atoms.count; i++) {
        size_t low = 0;
        for (size_t high = roster->count; low < high;) {
            size_t middle = (low + high) / 2;
            if (roster->members[middle].id <= atoms.id[i])
                low = middle + 1;
            else
                high = middle;
        }
        if (low < roster->count)
            roster->members[low].row++;
    }
}

static bool make_roster(const char *folder, struct roster *roster, struct error *err)
{
    struct checkpoint checkpoint;
    if (!checkpoint_open_newest(folder, &checkpoint, err))
        return false;
    roster->made = clock_now();
    roster->count = 0;
    roster->atoms = checkpoint.job.atom_count;
    box_from_fraction(&checkpoint.state.box, (double[3]){0.5, 0.5, 0.5}, roster->centre);
    bool ok = checkpoint_visit_atoms(&checkpoint, enlist, roster, err);
    if (roster->count > 0)
        qsort(roster->members, roster->count, sizeof *roster->members, by_id);
    ok = ok && checkpoint_visit_atoms(&checkpoint, count_rows, roster, err);
    for (size_t i = 1; i < roster->count; i++)
        roster->members[i].row += roster->members[i - 1].row;
    if (!ok)
        roster->atoms = 0;
    checkpoint_free(&checkpoint);
    return ok;
}

static bool read_cell(const struct folder_file *file, int64_t start, const double centre[3], struct box *box)
{
    struct {
        double a, cos_gamma, b, cos_beta, cos_alpha, c;
    } in;
    if (!folder_read(file, start + COUNT_BYTES, &in, sizeof in))
        return false;
    double (*cell)[3] = box->cell;
    cell[0][0] = in.a;
    cell[1][0] = in.b * in.cos_gamma;
    cell[1][1] = sqrt(in.b * in.b - cell[1][0] * cell[1][0]);
    cell[2][0] = in.c * in.cos_beta;
    cell[2][1] = (in.b * in.c * in.cos_alpha - cell[1][0] * cell[2][0]) / cell[1][1];
    cell[2][2] = sqrt(in.c * in.c - cell[2][0] * cell[2][0] - cell[2][1] * cell[2][1]);
    for (int axis = 0; axis < 3; axis++)
        box->origin[axis] = centre[axis] - (cell[0][axis] + cell[1][axis] + cell[2][axis]) / 2;
    return isfinite(box_volume(box));
}

static bool read_axis(const struct folder_file *file, int64_t start, const struct roster *roster, int axis,
                      struct picture *picture)
{
    float values[VALUES_AT_ONCE];
    size_t next = 0;
    for (int64_t first = 0; first < roster->atoms; first += VALUES_AT_ONCE) {
        int64_t count = roster->atoms - first < VALUES_AT_ONCE ? roster->atoms - first : VALUES_AT_ONCE;
        if (!folder_read(file, start + first * (int64_t)sizeof *values, values,
                         (size_t)count * sizeof *values))
            return false;
        for (; next < roster->count && roster->members[next].row < first + count; next++)
            picture->dots[next].position[axis] += values[roster->members[next].row - first];
    }
    return true;
}

bool picture_of_dcd(const char *folder, struct folder_file *file, int64_t offset, struct picture *picture,
                    struct error *err)
{
    static struct roster roster; /* kept for a while, since making it reads every atom twice */
    int32_t atoms = 0;
    if (!folder_read(file, ATOM_COUNT_AT, &atoms, sizeof atoms) || atoms <= 0)
        return error_set(err, "%s has no whole frame", file->name);
    bool stale = roster.atoms != atoms || clock_now() - roster.made > ROSTER_SECONDS;
    if (stale && !make_roster(folder, &roster, err))
        return false;
    if (roster.atoms != atoms)
        return error_set(err, "%s has other atoms than the run", file->name);

    int64_t axis_bytes = roster.atoms * (int64_t)sizeof(float) + 2 * COUNT_BYTES;
    int64_t frame_bytes = CELL_BYTES + 3 * axis_bytes, frames = (file->size - HEADER_BYTES) / frame_bytes;
    int64_t frame = offset > HEADER_BYTES ? (offset - HEADER_BYTES) / frame_bytes : 0;
    frame = frame < frames ? frame : frames - 1;
    int64_t start = HEADER_BYTES + frame * frame_bytes;
    bool ok = frames > 0 && read_cell(file, start, roster.centre, &picture->box);
    for (size_t i = 0; ok && i < roster.count; i++) {
        struct dot *dot = picture_add(picture, (double[3]){0}, NULL);
        dot->species = roster.members[i].species;
        dot->diameter = roster.members[i].diameter;
    }
    for (int axis = 0; ok && axis < 3; axis++)
        ok = read_axis(file, start + CELL_BYTES + axis * axis_bytes + COUNT_BYTES, &roster, axis, picture);
    picture_note(picture, "frame", (double)frame);
    picture_note(picture, "start", frame > 0 ? (double)start : 0);
    picture_note(picture, "end", (double)(start + frame_bytes));
    return ok || error_set(err, "%s has no whole frame there", file->name);
}
