/* A box as LAMMPS needs it. LAMMPS drops atoms outside the cell along an axis that is not periodic, and
 * refuses a tilt of more than half an edge. */
#ifndef MASTER_FORMATS_LAMMPS_BOX_H
#define MASTER_FORMATS_LAMMPS_BOX_H

#include "common/atoms.h"
#include "common/box.h"

struct lammps_box {
    struct box box; /* the same lattice, and large enough for every atom */
    double high[3];
    /* The old edge e is the new one plus shift[e][k] times the new edge k. */
    double shift[3][3];
    bool is_shifted;
};

struct lammps_box lammps_box_of(const struct box *box, const vector3 *position, size_t count);
/* Takes an atom from the old cell to the new, keeping its unwrapped position. False if the image overflows.
 */
bool lammps_box_move(const struct lammps_box *to, double position[3], int32_t image[3]);

/* A dump gives the bounds of the whole tilted cell: how far they lie below `origin` and above `high`. */
void lammps_overhang(const struct box *box, double below[3], double above[3]);

#endif
