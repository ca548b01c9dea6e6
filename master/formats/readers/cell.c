/* From any three edges to the form of box.h. Atoms are only ever rotated, never mirrored: a left-handed cell
 * has an edge reversed, which leaves the region and the lattice as they were. */
#include <math.h>
#include <string.h>

#include "common/maths.h"
#include "master/formats/readers/draft.h"

static void cross(const double a[3], const double b[3], double out[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

static void normalise(double v[3])
{
    double length = sqrt(dot3(v, v));
    for (int i = 0; i < 3; i++)
        v[i] /= length;
}

static bool is_zero(const double v[3])
{
    return v[0] == 0 && v[1] == 0 && v[2] == 0;
}

/* ASE writes a zero edge along the open axis of a sheet or a wire. It becomes a unit normal to the others. */
static void supply_edge(double cell[3][3], int edge)
{
    const double *next = cell[(edge + 1) % 3];
    const double *last = cell[(edge + 2) % 3];
    if (!is_zero(next) && !is_zero(last)) {
        cross(next, last, cell[edge]);
    } else {
        const double *given = is_zero(next) ? last : next;
        double guess[3] = {0};
        double side[3];
        guess[given[edge] * given[edge] > 0.75 * dot3(given, given) ? (edge + 1) % 3 : edge] = 1;
        cross(given, guess, side);
        cross(side, given, cell[edge]);
    }
    normalise(cell[edge]);
}

/* Stretches a supplied edge over the atoms. */
static void fit_edge(struct draft *draft, int edge)
{
    struct box *box = &draft->out.box;
    double least = INFINITY;
    double most = -INFINITY;
    for (size_t i = 0; i < draft->count; i++) {
        double fraction[3];
        box_to_fraction(box, draft->atoms.position[i], fraction);
        least = fmin(least, fraction[edge]);
        most = fmax(most, fraction[edge]);
    }
    double length = fmax(most - least, 1);
    for (int i = 0; i <= edge; i++) {
        box->origin[i] += (least + most - length) / 2 * box->cell[edge][i];
        box->cell[edge][i] *= length;
    }
}

static void reverse_edge(struct draft *draft, int edge)
{
    struct box *box = &draft->out.box;
    for (int i = 0; i < 3; i++) {
        box->origin[i] += box->cell[edge][i];
        box->cell[edge][i] = 0 - box->cell[edge][i];
    }
    for (size_t i = 0; i < draft->count; i++)
        draft->atoms.image[i][edge] = -draft->atoms.image[i][edge];
}

static void rotate(double axes[3][3], double v[3])
{
    double rotated[3] = {dot3(axes[0], v), dot3(axes[1], v), dot3(axes[2], v)};
    memcpy(v, rotated, sizeof rotated);
}

static void rotate_everything(struct draft *draft)
{
    struct box *box = &draft->out.box;
    double axes[3][3];
    memcpy(axes[0], box->cell[0], sizeof axes[0]);
    cross(box->cell[0], box->cell[1], axes[2]);
    cross(axes[2], axes[0], axes[1]);
    for (int i = 0; i < 3; i++)
        normalise(axes[i]);
    if (dot3(axes[2], box->cell[2]) < 0)
        reverse_edge(draft, 2);

    rotate(axes, box->origin);
    for (int edge = 0; edge < 3; edge++)
        rotate(axes, box->cell[edge]);
    box->cell[0][1] = box->cell[0][2] = box->cell[1][2] = 0;
    for (size_t i = 0; i < draft->count; i++) {
        rotate(axes, draft->atoms.position[i]);
        rotate(axes, draft->atoms.velocity[i]);
    }
    draft->out.was_rotated = true;
}

static bool has_volume(double cell[3][3])
{
    double normal[3];
    cross(cell[0], cell[1], normal);
    double squares = dot3(cell[0], cell[0]) * dot3(cell[1], cell[1]) * dot3(cell[2], cell[2]);
    return isnormal(squares) && fabs(dot3(normal, cell[2])) > 1e-9 * sqrt(squares);
}

bool draft_orient(struct draft *draft)
{
    double (*cell)[3] = draft->out.box.cell;
    bool supplied[3];
    for (int edge = 0; edge < 3; edge++) {
        supplied[edge] = is_zero(cell[edge]);
        if (supplied[edge] && draft->out.box.boundary[edge] == BOUNDARY_PERIODIC)
            return draft_fail_at(draft, draft->cell_line,
                                 "edge %d of the cell is zero, so that axis cannot be "
                                 "periodic",
                                 edge + 1);
        if (supplied[edge])
            supply_edge(cell, edge);
    }
    if (!has_volume(cell))
        return draft_fail_at(draft, draft->cell_line,
                             "the cell has no usable volume: its edges lie in one plane, or "
                             "are far too short or long");

    if (cell[0][1] != 0 || cell[0][2] != 0 || cell[1][2] != 0)
        rotate_everything(draft);
    for (int edge = 0; edge < 3; edge++)
        if (cell[edge][edge] < 0)
            reverse_edge(draft, edge);
    for (int edge = 0; edge < 3; edge++)
        if (supplied[edge])
            fit_edge(draft, edge);
    return true;
}
