#include "worker/forces/frame.h"

#include <math.h>

/* Of the box's size and distance from zero: far more than rounding can move a face. */
static const double FACE_MARGIN = 1e-12;

static void set_gradients(struct frame *frame)
{
    struct box at_zero = frame->box;
    for (int axis = 0; axis < 3; axis++)
        at_zero.origin[axis] = 0;
    for (int c = 0; c < 3; c++) {
        double fraction[3];
        box_to_fraction(&at_zero, (double[3]){c == 0, c == 1, c == 2}, fraction);
        for (int axis = 0; axis < 3; axis++)
            frame->gradient[axis][c] = fraction[axis];
    }
}

static void set_clearance(struct frame *frame, int axis, double farthest)
{
    const struct box *box = &frame->box;
    double face = 0, size = 0;
    for (int c = 0; c < 3; c++) {
        const double slant = c == axis ? 1 : frame->gradient[axis][c] * box->cell[axis][axis];
        frame->slant[axis][c] = slant;
        face += slant * box->origin[c];
        size += fabs(slant) * (fabs(box->origin[c]) + box->cell[c][c]);
    }
    const bool open = box->boundary[axis] == BOUNDARY_OPEN;
    frame->low[axis] = open ? -farthest : face + FACE_MARGIN * size;
    frame->high[axis] = open ? farthest : face + box->cell[axis][axis] - FACE_MARGIN * size;
}

void frame_set(struct frame *frame, const struct box *box, const struct domain *domain)
{
    frame->box = *box;
    frame->tilted = box_is_tilted(box);
    set_gradients(frame);
    frame->walled = false;
    for (int axis = 0; axis < 3; axis++) {
        frame->walled |= box->boundary[axis] == BOUNDARY_WALL;
        frame->height[axis] = box_height(box, axis);
        set_clearance(frame, axis, FARTHEST_POSITION * domain->cutoff);
        for (int c = 0; c < 3; c++) {
            const double quanta = box->cell[axis][c] * domain->quanta.length;
            frame->edge[axis][c] = fabs(quanta) < 0x1p126 ? nearest_wide(quanta) : 0;
        }
    }
}

void frame_shift(const struct frame *frame, const int32_t image[3], unsigned __int128 shift[3])
{
    for (int c = 0; c < 3; c++) {
        shift[c] = 0;
        for (int edge = c; edge < 3; edge++)
            shift[c] += (unsigned __int128)image[edge] * (unsigned __int128)frame->edge[edge][c];
    }
}

void frame_strain(const struct frame *frame, const struct box *to, double strain[3][3])
{
    for (int from = 0; from < 3; from++)
        for (int c = 0; c < 3; c++) {
            strain[from][c] = 0;
            for (int edge = 0; edge < 3; edge++)
                strain[from][c] +=
                    frame->gradient[edge][from] * (to->cell[edge][c] - frame->box.cell[edge][c]);
        }
}

/* Returns whether the position was beyond either wall of that axis. */
static bool mirror_once(const struct frame *frame, int axis, double position[3], double along[3])
{
    const double height = frame->height[axis];
    double normal[3], depth = 0, speed = 0;
    for (int c = 0; c < 3; c++) {
        normal[c] = frame->slant[axis][c] * (height / frame->box.cell[axis][axis]);
        depth += normal[c] * (position[c] - frame->box.origin[c]);
        speed += normal[c] * along[c];
    }
    const double beyond = depth < 0 ? depth : depth > height ? depth - height : 0;
    for (int c = 0; beyond != 0 && c < 3; c++) {
        position[c] -= 2 * beyond * normal[c];
        /* Rounding can leave an atom just outside that is on its way in. */
        if ((beyond < 0) == (speed < 0))
            along[c] -= 2 * speed * normal[c];
    }
    return beyond != 0;
}

void frame_mirror(const struct frame *frame, double position[3], double along[3])
{
    enum { MOST_BOUNCES = 64 };
    bool bounced = true;
    for (int round = 0; bounced && round < MOST_BOUNCES; round++) {
        bounced = false;
        for (int axis = 0; axis < 3; axis++)
            if (frame->box.boundary[axis] == BOUNDARY_WALL)
                bounced |= mirror_once(frame, axis, position, along);
    }
}
