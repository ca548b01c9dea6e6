/* Finds an atom that is too close to a point, through periodic boundaries too, in any cell. Cells are hashed,
 * so memory follows the atoms and not the space between them. */
#ifndef MASTER_INPUT_SAMPLE_GRID_H
#define MASTER_INPUT_SAMPLE_GRID_H

#include "common/atoms.h"
#include "common/box.h"

#define NO_ATOM SIZE_MAX

struct grid {
    /* Set by the caller. Two atoms are too close within `range`; or, if there are diameters, within their
     * mean less `slack` of it, and `range` is then the largest. */
    const struct box *box;
    vector3 *position;
    const double *diameter;
    double range, slack;

    double cells[3], reach[3]; /* along each edge; the second is `range` in cells */
    size_t mask;
    uint32_t *first, *next; /* rows + 1, with 0 at the end of a chain */
};

/* For up to `count` atoms, in cells that are at least `width` wide. */
void grid_init(struct grid *grid, size_t count, double width);
void grid_free(struct grid *grid);
/* Returns an added atom that is too close to this one, with the distance. If there is none, adds this one
 * and returns NO_ATOM. */
size_t grid_try_add(struct grid *grid, size_t row, double *distance);
/* The same for the first `count` atoms in turn, until one, *row, is too close to another. */
size_t grid_add_all(struct grid *grid, size_t count, size_t *row, double *distance);

#endif
