/* What surrounds the blocks of a checkpoint file: the header before them, and the summary after. */
#ifndef MASTER_STORE_ENVELOPE_H
#define MASTER_STORE_ENVELOPE_H

#include "master/store/store.h"

enum { CHECKPOINT_FORMAT = 1, HEADER_SIZE = 16, FOOTER_SIZE = 12 };

/* Only a damaged file may be passed over and removed. An unusable one may be the run's newest state. */
enum verdict { FILE_SOUND, FILE_DAMAGED, FILE_UNUSABLE, FILE_MISSING };

/* The blocks so far. All zeros is none. */
struct block_list {
    int64_t count, rows;
    uint32_t crc; /* of their CRCs, which ties them to the summary */
    struct columns shape;
    int64_t *offsets;
    size_t capacity;
};

/* False if the block is malformed, or has other columns than those before. Does not check its CRC. */
bool block_list_add(struct block_list *list, struct reader block);
/* The offset that follows the last block. */
int64_t block_list_end(const struct block_list *list);
void block_list_free(struct block_list *list);

void header_encode(struct bytes *out);
enum verdict header_check(struct reader header, struct error *err);

/* With the footer. `out` is empty. */
void summary_encode(int64_t serial, const struct closing *closing, const struct block_list *list,
                    struct bytes *out);
/* Where the file's last bytes say that the summary begins. */
int64_t summary_offset(struct reader footer);
/* Fills all of an empty checkpoint but its path, even on failure, and takes the list's memory. */
enum verdict summary_decode(struct reader summary, struct block_list *list, struct checkpoint *out,
                            struct error *err);

/* checkpoint_open, telling more. */
enum verdict checkpoint_examine(const char *path, struct checkpoint *out, struct error *err);

#endif
