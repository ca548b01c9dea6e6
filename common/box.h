/* The simulation cell. As in LAMMPS, its first edge lies along x and its second in the xy plane. */
#ifndef COMMON_BOX_H
#define COMMON_BOX_H

#include "common/bytes.h"

/* Stored in checkpoints: append only. */
enum boundary { BOUNDARY_PERIODIC, BOUNDARY_OPEN, BOUNDARY_WALL };

/* In 2-D, every z is 0, that axis is open, and its edge is (0, 0, 1). Atoms may lie outside the cell along
 * an open axis. */
struct box {
    double origin[3];
    double cell[3][3]; /* rows are edges: (lx, 0, 0), (xy, ly, 0), (xz, yz, lz) */
    enum boundary boundary[3];
    int dimensions;
};

double box_volume(const struct box *box);
bool box_is_tilted(const struct box *box);
/* The distance between the two faces that an edge joins. */
double box_height(const struct box *box, int axis);
void box_to_fraction(const struct box *box, const double position[3], double fraction[3]);
void box_from_fraction(const struct box *box, const double fraction[3], double position[3]);
/* Moves a position by whole edges into the cell along periodic axes, and counts them in `image`. One that
 * is inside keeps its bits; rounding may leave one on the far face. False if it is not finite or too far away
 * to count. */
bool box_wrap(const struct box *box, double position[3], int32_t image[3]);
void box_unwrap(const struct box *box, const double position[3], const int32_t image[3], double out[3]);

void box_encode(const struct box *box, struct bytes *out);
void box_decode(struct box *box, struct reader *in);

#endif
