/* Between the atoms' columns, in the run's units, and a domain's slots. */
#ifndef WORKER_SPHERES_ROWS_H
#define WORKER_SPHERES_ROWS_H

#include "worker/spheres/system.h"

/* The bytes that each sphere has in columns which are only carried along. */
size_t rows_cargo_size(const struct columns *atoms);
/* The diameters at size 1. */
const double *rows_base_diameters(const struct sphere_system *system, const struct columns *atoms);
/* Where each row's sphere is now, as fractions of the box. The caller frees them. */
vector3 *rows_fractions(const struct sphere_system *system, const struct columns *atoms);
/* Adds the rows to the domain, as own spheres, in an order that keeps neighbours close in memory. */
void rows_import(struct sphere_system *system, const struct columns *atoms);
/* The own spheres: as they were at their last collisions, with their ages, or as they are now. */
void rows_export(const struct sphere_system *system, bool with_ages, struct columns *out);

#endif
