/* In a crystal, a cut through a plane of atoms makes the clusters on both sides ragged, and each then meets
 * more tiles. These move the cuts into the gaps between planes. They change no result. */
#ifndef WORKER_FORCES_PLANES_H
#define WORKER_FORCES_PLANES_H

#include "common/atoms.h"

/* A column's side is placed to within one slice of its width. */
enum { PLANE_SLICES = 16, MOST_FITTED_COLUMNS = 512 };

/* The atoms fill so many even columns along an axis, `scale` to a unit of length from `origin`. Writes the
 * better column of each of their slices, and of one more. False if the atoms form no planes. */
bool columns_between_planes(struct atom_view atoms, int axis, double origin, double scale, int columns,
                            uint16_t *column);
/* How many of a column's rows, which are sorted along the axis, its first cluster should take. */
size_t first_cut_between_planes(struct atom_view atoms, int axis, const uint32_t *rows, size_t count);

#endif
