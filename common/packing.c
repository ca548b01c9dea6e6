#include "common/packing.h"

#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "common/memory.h"
#include "common/planes.h"

/* Stored in checkpoints: append only. */
enum plane_form { PLANE_CONSTANT, PLANE_RAW, PLANE_DEFLATED };

enum { SIZE_BYTES = 4, CRC_BYTES = 4, RAW_DEFLATE = -15, DEFLATE_MEMORY = 7 };

static size_t row_size(const struct columns *set)
{
    size_t size = 0;
    for (int c = 0; c < set->count; c++)
        size += column_row_size(&set->column[c]);
    return size;
}

/* A byte equals the one before it often both in long runs and among few values, and never much in noise. */
static enum plane_form choose_form(const uint8_t *plane, size_t rows)
{
    enum { SAMPLE = 256 };
    if (memcmp(plane, plane + 1, rows - 1) == 0)
        return PLANE_CONSTANT;
    size_t tried = 0, repeats = 0;
    for (size_t i = 1; i < rows; i += rows / SAMPLE + 1, tried++)
        repeats += plane[i] == plane[i - 1];
    return 6 * repeats > tried ? PLANE_DEFLATED : PLANE_RAW;
}

static void put_deflated(struct bytes *out, const struct bytes *planes)
{
    z_stream stream = {.next_in = planes->data, .avail_in = (uInt)planes->size};
    /* Matches other than runs are rare here, and the search for them takes most of zlib's time. */
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, RAW_DEFLATE, DEFLATE_MEMORY, Z_RLE) != Z_OK)
        fatal("out of memory: cannot start zlib");
    stream.avail_out = (uInt)deflateBound(&stream, planes->size);
    stream.next_out = bytes_extend(out, stream.avail_out);
    REQUIRE(deflate(&stream, Z_FINISH) == Z_STREAM_END);
    out->size -= stream.avail_out;
    deflateEnd(&stream);
}

static void put_planes(const struct columns *atoms, struct bytes *out)
{
    struct bytes planes = {0}, to_deflate = {0};
    size_t form_at = out->size, count = atoms->rows;
    bytes_extend(out, row_size(atoms));
    for (const struct column *column = atoms->column; column < atoms->column + atoms->count; column++) {
        planes.size = 0;
        planes_split(column, count, bytes_extend(&planes, count * column_row_size(column)));
        for (const uint8_t *plane = planes.data; plane < planes.data + planes.size; plane += count) {
            enum plane_form form = choose_form(plane, count);
            out->data[form_at++] = (uint8_t)form;
            put_bytes(form == PLANE_DEFLATED ? &to_deflate : out, plane, form == PLANE_CONSTANT ? 1 : count);
        }
    }
    if (to_deflate.size > 0)
        put_deflated(out, &to_deflate);
    bytes_free(&planes);
    bytes_free(&to_deflate);
}

void pack_atoms(const struct columns *atoms, size_t first, size_t count, struct bytes *out)
{
    REQUIRE(count <= PACKED_ROWS && first + count <= atoms->rows && row_size(atoms) <= PACKED_ROW_SIZE);
    size_t start = out->size;
    bytes_extend(out, SIZE_BYTES);
    put_i32(out, (int32_t)count);
    columns_encode(atoms, 0, 0, out);
    const struct columns rows = columns_slice(atoms, first, count);
    if (count > 0)
        put_planes(&rows, out);
    uint32_t size = (uint32_t)(out->size - start + CRC_BYTES);
    memcpy(out->data + start, &size, SIZE_BYTES);
    put_i32(out, (int32_t)crc32_z(0, out->data + start, size - CRC_BYTES));
}

size_t packed_size(struct reader in)
{
    uint32_t size = (uint32_t)get_i32(&in);
    if (in.failed)
        return 0;
    /* Even a damaged block has a size, so that whoever waits for the rest of it does not wait for ever. */
    return size >= SIZE_BYTES && size <= 2 * PACKED_ROWS * PACKED_ROW_SIZE ? size : SIZE_BYTES;
}

bool packed_is_sound(struct reader block)
{
    if (block.left < SIZE_BYTES + CRC_BYTES || packed_size(block) != block.left)
        return false;
    size_t covered = block.left - CRC_BYTES;
    uint32_t crc = (uint32_t)crc32_z(0, get_span(&block, covered), covered);
    return crc == (uint32_t)get_i32(&block);
}

static bool get_heading(struct reader *block, struct columns *out)
{
    get_span(block, SIZE_BYTES);
    uint32_t rows = (uint32_t)get_i32(block);
    if (rows > PACKED_ROWS || !columns_peek(out, block) || out->rows != 0)
        return false;
    out->rows = rows;
    return row_size(out) <= PACKED_ROW_SIZE;
}

bool packed_describe(struct reader block, struct columns *out)
{
    return get_heading(&block, out);
}

/* The stream has to fill `planes` and end with the reader. */
static bool get_deflated(struct reader in, uint8_t *planes, size_t size)
{
    if (size == 0)
        return in.left == 0;
    z_stream stream = {
        .next_in = in.at, .avail_in = (uInt)in.left, .next_out = planes, .avail_out = (uInt)size};
    if (inflateInit2(&stream, RAW_DEFLATE) != Z_OK)
        fatal("out of memory: cannot start zlib");
    bool ok = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_in == 0 && stream.avail_out == 0;
    inflateEnd(&stream);
    return ok;
}

static void append_planes(struct columns *atoms, size_t count, const uint8_t *form, const uint8_t *stored,
                          const uint8_t *inflated)
{
    struct plane planes[PACKED_ROW_SIZE];
    columns_resize(atoms, atoms->rows + count);
    const struct columns rows = columns_slice(atoms, atoms->rows - count, count);
    for (const struct column *column = rows.column; column < rows.column + rows.count; column++) {
        for (size_t byte = 0; byte < column_row_size(column); byte++, form++) {
            const uint8_t **next = *form == PLANE_DEFLATED ? &inflated : &stored;
            planes[byte] = (struct plane){*next, *form == PLANE_CONSTANT};
            *next += *form == PLANE_CONSTANT ? 1 : count;
        }
        planes_join(column, count, planes);
    }
}

bool unpack_atoms(struct columns *atoms, struct reader *in)
{
    size_t size = packed_size(*in);
    const uint8_t *start = get_span(in, size);
    if (start == NULL || !packed_is_sound(reader_of(start, size)))
        return false;
    struct reader block = reader_of(start, size - CRC_BYTES);
    struct columns shape;
    if (!get_heading(&block, &shape))
        return false;
    if (shape.rows == 0)
        return block.left == 0 && (atoms->rows > 0 || columns_conform(atoms, &shape));

    size_t planes = row_size(&shape), with_form[PLANE_DEFLATED + 1] = {0};
    const uint8_t *form = get_span(&block, planes);
    for (size_t plane = 0; form != NULL && plane < planes; plane++) {
        if (form[plane] >= COUNT_OF(with_form))
            return false;
        with_form[form[plane]]++;
    }
    const uint8_t *stored = get_span(&block, with_form[PLANE_CONSTANT] + with_form[PLANE_RAW] * shape.rows);
    uint8_t *inflated = reallocate(NULL, with_form[PLANE_DEFLATED], shape.rows);
    bool ok = !block.failed && get_deflated(block, inflated, with_form[PLANE_DEFLATED] * shape.rows) &&
              columns_conform(atoms, &shape);
    if (ok)
        append_planes(atoms, shape.rows, form, stored, inflated);
    free(inflated);
    return ok;
}
