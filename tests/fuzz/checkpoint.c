/* The checkpoint reader. A mutation would nearly always fail a CRC, so the CRCs are put right first: a real
 * checkpoint is a good seed. */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "common/packing.h"
#include "master/store/envelope.h"
#include "tests/fuzz/memory_file.h"

enum { CRC_SIZE = 4 };

static void mend_crc(uint8_t *part, size_t size)
{
    uint32_t crc = (uint32_t)crc32_z(0, part, size - CRC_SIZE);
    memcpy(part + size - CRC_SIZE, &crc, CRC_SIZE);
}

static void try_block(struct reader block)
{
    struct columns atoms = {0}, shape;
    bool described = packed_describe(block, &shape);
    if (unpack_atoms(&atoms, &block))
        REQUIRE(described && atoms.rows == shape.rows && columns_alike(&atoms, &shape));
    columns_free(&atoms);
}

static void count_rows(const struct columns *block, void *rows)
{
    *(int64_t *)rows += (int64_t)block->rows;
}

static void try_file(const char *path)
{
    struct checkpoint checkpoint;
    struct error err = {""};
    int64_t rows = 0;
    if (!checkpoint_open(path, &checkpoint, &err)) {
        REQUIRE(strstr(err.text, path) != NULL);
        return;
    }
    if (checkpoint_visit_atoms(&checkpoint, count_rows, &rows, &err))
        REQUIRE(rows == checkpoint.job.atom_count);
    checkpoint_free(&checkpoint);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes file = {0};
    put_bytes(&file, data, size);
    if (size >= HEADER_SIZE + FOOTER_SIZE) {
        size_t at = HEADER_SIZE, block = 0;
        while ((block = packed_size(reader_of(file.data + at, size - at))) >= 2 * CRC_SIZE &&
               block <= size - at && (int64_t)at != summary_offset(reader_of(data + size - FOOTER_SIZE, 8))) {
            mend_crc(file.data + at, block);
            try_block(reader_of(file.data + at, block));
            at += block;
        }
        if (size - at >= FOOTER_SIZE)
            mend_crc(file.data + at, size - at);
    }
    try_file(memory_file(file.data, file.size));
    bytes_free(&file);
    return 0;
}
