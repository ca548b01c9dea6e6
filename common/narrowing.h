/* Atoms as a DCD frame takes them. The tasks narrow their own, which halves what the master has to handle. */
#ifndef COMMON_NARROWING_H
#define COMMON_NARROWING_H

#include "common/atoms.h"
#include "common/box.h"

/* Columns of F32, beside COLUMN_ID. A position that is too large for that is infinite. */
extern const char *const AXIS_COLUMNS[3];

/* `out` is empty or holds an earlier result. With a box, the positions are unwrapped. */
void narrow_atoms(const struct columns *atoms, const struct box *unwrap_in, struct columns *out);

#endif
