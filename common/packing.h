/* Atoms compressed for a checkpoint. Values are split into byte planes, and zlib gets only the planes that it
 * can shrink. A block tells its own size, and has a CRC over every byte. */
#ifndef COMMON_PACKING_H
#define COMMON_PACKING_H

#include "common/columns.h"

/* The most in a block. */
enum { PACKED_ROWS = 8192 };

/* Appends one block. */
void pack_atoms(const struct columns *atoms, size_t first, size_t count, struct bytes *out);
/* The size of the block that begins there, or 0 if too little of it is there to tell. */
size_t packed_size(struct reader in);
/* Appends one block's rows, as columns_decode does. False if it is damaged. */
bool unpack_atoms(struct columns *atoms, struct reader *in);

#endif
