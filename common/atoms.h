/* The columns that atoms have. A row is an atom, and rows are in no particular order. */
#ifndef COMMON_ATOMS_H
#define COMMON_ATOMS_H

#include "common/columns.h"

typedef double vector3[3];
typedef int32_t image3[3];

/* Always there. */
#define COLUMN_ID "id"             /* I32, positive and unique */
#define COLUMN_SPECIES "species"   /* U8, an index into the job's species */
#define COLUMN_POSITION "position" /* F64 x 3, wrapped into the box along periodic axes */
#define COLUMN_VELOCITY "velocity" /* F64 x 3 */
#define COLUMN_IMAGE "image"       /* I32 x 3; unwrapped = position + image x cell */

/* There when a feature needs them. An engine carries along any column that it does not know. */
#define COLUMN_GROUPS "groups"     /* I32, bit g is set for members of the job's group g */
#define COLUMN_DIAMETER "diameter" /* F64, every hard sphere has it */
/* F64. Spheres that start as points have it: what `grow` scales their diameters from. */
#define COLUMN_FULL_DIAMETER "full_diameter"
#define COLUMN_AGE                                                                           \
    "age" /* F64, in checkpoints of hard spheres: the time since they were at their position \
           */

/* Only in output. */
#define COLUMN_FORCE "force"   /* F64 x 3 */
#define COLUMN_ENERGY "energy" /* F64, potential */
#define COLUMN_STRESS "stress" /* F64 x 6, xx yy zz xy xz yz; pressure x volume, signed as LAMMPS's */

/* The columns that are always there. Valid until the set is resized. */
struct atom_view {
    size_t count;
    int32_t *id;
    uint8_t *species;
    vector3 *position, *velocity;
    image3 *image;
};

/* Sets the number of atoms, and adds whichever of the five columns are missing. */
struct atom_view atoms_resize(struct columns *atoms, size_t count);
struct atom_view atoms_view(const struct columns *atoms);
void atoms_sort_by_id(struct columns *atoms);
/* Covers every bit of a range of rows. Digests add, so neither order nor division matters. */
uint64_t atoms_digest(const struct columns *atoms, size_t first, size_t count);
/* One column's part of that. */
uint64_t column_digest(const struct column *column, const int32_t *id, size_t first, size_t count);

#endif
