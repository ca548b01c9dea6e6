/* A column as byte planes: a plane is the same byte of every row. In the planes, 32-bit integers count 0, -1,
 * 1, -2, ..., so that small negative ones leave the upper planes constant. */
#ifndef COMMON_PLANES_H
#define COMMON_PLANES_H

#include "common/columns.h"

struct plane {
    const uint8_t *bytes;
    bool is_constant; /* one byte stands for all */
};

/* Writes the planes one after another. */
void planes_split(const struct column *from, size_t rows, uint8_t *planes);
/* Takes a plane for each byte of a row. */
void planes_join(const struct column *to, size_t rows, const struct plane *planes);

#endif
