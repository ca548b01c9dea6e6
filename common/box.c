#include "common/box.h"

#include <math.h>

double box_volume(const struct box *box)
{
    return box->cell[0][0] * box->cell[1][1] * box->cell[2][2];
}

bool box_is_tilted(const struct box *box)
{
    return box->cell[1][0] != 0 || box->cell[2][0] != 0 || box->cell[2][1] != 0;
}

double box_height(const struct box *box, int axis)
{
    const double (*cell)[3] = box->cell;
    /* The face's normal, scaled so that its part along the axis is 1. */
    double y = axis == 0 ? -cell[1][0] / cell[1][1] : axis == 1;
    double z = axis == 2 ? 1 : -((axis == 0) * cell[2][0] + y * cell[2][1]) / cell[2][2];
    return cell[axis][axis] / sqrt((axis == 0) + y * y + z * z);
}

/* Needs the fractions of the later axes. */
static double fraction_along(const struct box *box, const double position[3], const double fraction[3],
                             int axis)
{
    double rest = position[axis] - box->origin[axis];
    for (int edge = 2; edge > axis; edge--)
        rest -= fraction[edge] * box->cell[edge][axis];
    return rest / box->cell[axis][axis];
}

void box_to_fraction(const struct box *box, const double position[3], double fraction[3])
{
    for (int axis = 2; axis >= 0; axis--)
        fraction[axis] = fraction_along(box, position, fraction, axis);
}

static void add_edges(const struct box *box, const double from[3], const double edges[3], double out[3])
{
    for (int axis = 0; axis < 3; axis++) {
        double sum = 0;
        for (int edge = axis; edge < 3; edge++)
            sum += edges[edge] * box->cell[edge][axis];
        out[axis] = from[axis] + sum;
    }
}

void box_from_fraction(const struct box *box, const double fraction[3], double position[3])
{
    add_edges(box, box->origin, fraction, position);
}

void box_unwrap(const struct box *box, const double position[3], const int32_t image[3], double out[3])
{
    add_edges(box, position, (double[3]){image[0], image[1], image[2]}, out);
}

bool box_wrap(const struct box *box, double position[3], int32_t image[3])
{
    double fraction[3] = {0};
    for (int axis = 2; axis >= 0; axis--) {
        fraction[axis] = fraction_along(box, position, fraction, axis);
        if (!isfinite(fraction[axis]))
            return false;
        double crossed = floor(fraction[axis]);
        if (box->boundary[axis] != BOUNDARY_PERIODIC || crossed == 0)
            continue;
        if (fabs(crossed + image[axis]) > INT32_MAX)
            return false;
        for (int along = 0; along <= axis; along++)
            position[along] -= crossed * box->cell[axis][along];
        image[axis] = (int32_t)(crossed + image[axis]);
        fraction[axis] = fraction_along(box, position, fraction, axis);
    }
    return true;
}

void box_encode(const struct box *box, struct bytes *out)
{
    put_bytes(out, box->origin, sizeof box->origin);
    put_bytes(out, box->cell, sizeof box->cell);
    for (int axis = 0; axis < 3; axis++)
        put_i32(out, box->boundary[axis]);
    put_i32(out, box->dimensions);
}

void box_decode(struct box *box, struct reader *in)
{
    get_bytes(in, box->origin, sizeof box->origin);
    get_bytes(in, box->cell, sizeof box->cell);
    for (int axis = 0; axis < 3; axis++)
        box->boundary[axis] = (enum boundary)get_i32(in);
    box->dimensions = get_i32(in);
}
