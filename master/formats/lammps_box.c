#include "master/formats/lammps_box.h"

#include <math.h>

/* In edges: far more than the rounding of a face's position, and too little to matter. */
static const double MARGIN = 1e-6;

/* Edges that are not periodic may be stretched at will: no image lies along them. */
static void enclose(struct box *box, const vector3 *position, size_t count)
{
    bool has_faces = false;
    for (int axis = 0; axis < box->dimensions; axis++)
        has_faces |= box->boundary[axis] != BOUNDARY_PERIODIC;
    if (!has_faces)
        return;

    double least[3] = {1, 1, 1};
    double most[3] = {0};
    for (size_t i = 0; i < count; i++) {
        double fraction[3];
        box_to_fraction(box, position[i], fraction);
        for (int axis = 0; axis < 3; axis++) {
            least[axis] = fraction[axis] < least[axis] ? fraction[axis] : least[axis];
            most[axis] = fraction[axis] > most[axis] ? fraction[axis] : most[axis];
        }
    }
    for (int axis = 0; axis < box->dimensions; axis++) {
        if (box->boundary[axis] == BOUNDARY_PERIODIC)
            continue;
        /* The lower face belongs to the cell, but unless it lies at 0, rounding can put an atom below it. */
        double safe = box_is_tilted(box) || box->origin[axis] != 0 ? MARGIN / 2 : 0;
        double margin = MARGIN * fmax(1, fmax(most[axis], -least[axis]));
        double low = least[axis] < safe ? least[axis] - margin : 0;
        double high = most[axis] > 1 - MARGIN / 2 ? most[axis] + margin : 1;
        for (int along = 0; along <= axis; along++) {
            box->origin[along] += low * box->cell[axis][along];
            box->cell[axis][along] *= high - low;
        }
    }
}

/* Takes whole periodic edges `base` off a later edge. */
static void reduce_tilt(struct lammps_box *out, int edge, int base)
{
    double (*cell)[3] = out->box.cell;
    if (out->box.boundary[base] != BOUNDARY_PERIODIC)
        return;
    double ratio = cell[edge][base] / cell[base][base];
    if (fabs(ratio) > 0.5 + 1e-14) {
        out->shift[edge][base] = round(ratio);
        out->is_shifted = true;
        for (int along = 0; along <= base; along++)
            cell[edge][along] -= round(ratio) * cell[base][along];
    }
    /* LAMMPS finds the length by subtraction, so a tilt of exactly half can come out a little more. */
    double half = (out->high[base] - out->box.origin[base]) / 2;
    cell[edge][base] = fmax(-half, fmin(cell[edge][base], half));
}

struct lammps_box lammps_box_of(const struct box *box, const vector3 *position, size_t count)
{
    struct lammps_box out = {.box = *box};
    enclose(&out.box, position, count);
    if (box->dimensions == 2)
        out.box.origin[2] = -0.5;
    for (int axis = 0; axis < 3; axis++)
        out.high[axis] = out.box.origin[axis] + out.box.cell[axis][axis];
    reduce_tilt(&out, 1, 0);
    reduce_tilt(&out, 2, 1);
    reduce_tilt(&out, 2, 0);
    return out;
}

bool lammps_box_move(const struct lammps_box *to, double position[3], int32_t image[3])
{
    if (!to->is_shifted)
        return true;
    for (int base = 0; base < 2; base++) {
        double count = image[base];
        for (int edge = base + 1; edge < 3; edge++)
            count += image[edge] * to->shift[edge][base];
        if (fabs(count) > INT32_MAX)
            return false;
        image[base] = (int32_t)count;
    }
    return box_wrap(&to->box, position, image);
}

void lammps_overhang(const struct box *box, double below[3], double above[3])
{
    for (int axis = 0; axis < 3; axis++) {
        below[axis] = above[axis] = 0;
        for (int edge = axis + 1; edge < 3; edge++) {
            below[axis] -= fmin(box->cell[edge][axis], 0);
            above[axis] += fmax(box->cell[edge][axis], 0);
        }
    }
}
