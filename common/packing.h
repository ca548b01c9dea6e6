/* Atoms compressed for a checkpoint. Values are split into byte planes, and zlib gets only the planes that it
 * can shrink. A block tells its own size, and has a CRC over every byte. */
#ifndef COMMON_PACKING_H
#define COMMON_PACKING_H

#include "common/columns.h"

/* The most in a block. */
enum { PACKED_ROWS = 8192, PACKED_ROW_SIZE = 2048 };

/* Appends one block. */
void pack_atoms(const struct columns *atoms, size_t first, size_t count, struct bytes *out);
/* The size of the block that begins there, or 0 if too little of it is there to tell. */
size_t packed_size(struct reader in);
/* Whether this is exactly one block, with the right CRC. */
bool packed_is_sound(struct reader block);
/* A block's columns and number of rows, with no data and nothing to free. Does not check the CRC. */
bool packed_describe(struct reader block, struct columns *out);
/* Appends one block's rows, as columns_decode does. False if it is damaged. */
bool unpack_atoms(struct columns *atoms, struct reader *in);

#endif
