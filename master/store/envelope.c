#include "master/store/envelope.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "common/atoms.h"
#include "common/memory.h"
#include "common/packing.h"
#include "common/protocol.h"

[[gnu::nonstring]] static const char magic[8] = "steadmd\n";

enum { CRC_SIZE = 4 };

bool block_list_add(struct block_list *list, struct reader block)
{
    struct columns shape;
    if (!packed_describe(block, &shape) || (list->rows > 0 && !columns_alike(&list->shape, &shape)))
        return false;
    columns_conform(&list->shape, &shape);
    int64_t offset = block_list_end(list);
    GROW(list->offsets, list->capacity, (size_t)list->count + 2);
    list->offsets[list->count++] = offset;
    list->offsets[list->count] = offset + (int64_t)block.left;
    list->rows += (int64_t)shape.rows;
    list->crc = (uint32_t)crc32_z(list->crc, block.at + block.left - CRC_SIZE, CRC_SIZE);
    return true;
}

int64_t block_list_end(const struct block_list *list)
{
    return list->count > 0 ? list->offsets[list->count] : HEADER_SIZE;
}

void block_list_free(struct block_list *list)
{
    columns_free(&list->shape);
    free(list->offsets);
    *list = (struct block_list){0};
}

static void put_crc(struct bytes *out)
{
    put_i32(out, (int32_t)crc32_z(0, out->data, out->size));
}

static bool ends_with_its_crc(struct reader in)
{
    if (in.left < CRC_SIZE)
        return false;
    size_t covered = in.left - CRC_SIZE;
    uint32_t crc = (uint32_t)crc32_z(0, get_span(&in, covered), covered);
    return crc == (uint32_t)get_i32(&in);
}

static enum verdict damaged(struct error *err, const char *what)
{
    error_set(err, "%s", what);
    return FILE_DAMAGED;
}

void header_encode(struct bytes *out)
{
    put_bytes(out, magic, sizeof magic);
    put_i32(out, CHECKPOINT_FORMAT);
    put_crc(out);
}

enum verdict header_check(struct reader header, struct error *err)
{
    if (memcmp(header.at, magic, sizeof magic) != 0)
        return damaged(err, "it does not begin as a checkpoint of steadmd does");
    if (!ends_with_its_crc(header))
        return damaged(err, "its header fails the CRC");
    get_span(&header, sizeof magic);
    int format = get_i32(&header);
    if (format == CHECKPOINT_FORMAT)
        return FILE_SOUND;
    error_set(err, "it has checkpoint format %d, and this steadmd reads format %d; use a newer steadmd",
              format, CHECKPOINT_FORMAT);
    return FILE_UNUSABLE;
}

void summary_encode(int64_t serial, const struct closing *closing, const struct block_list *list,
                    struct bytes *out)
{
    put_i64(out, serial);
    put_i32(out, NUMERICS_VERSION);
    job_encode(closing->job, out);
    state_encode(closing->state, out);
    columns_encode_values(closing->ledger, out);
    put_i64(out, (int64_t)(state_digest(closing->state) + closing->atoms_digest));
    put_i64(out, list->count);
    put_i64(out, list->rows);
    put_i32(out, (int32_t)list->crc);
    put_text(out, closing->tables != NULL ? closing->tables : "");
    put_i64(out, block_list_end(list));
    put_crc(out);
}

int64_t summary_offset(struct reader footer)
{
    return get_i64(&footer);
}

static bool has_atom_columns(const struct columns *shape)
{
    struct columns needed = {0};
    atoms_resize(&needed, 0);
    bool ok = true;
    for (const struct column *want = needed.column; want < needed.column + needed.count; want++) {
        const struct column *found = columns_find(shape, want->name);
        ok = ok && found != NULL && found->type == want->type && found->width == want->width;
    }
    columns_free(&needed);
    return ok;
}

/* Whatever is later used as an index or a count. */
static bool is_consistent(const struct checkpoint *checkpoint)
{
    const struct state *state = &checkpoint->state;
    for (int axis = 0; axis < 3; axis++)
        if ((unsigned)state->box.boundary[axis] > BOUNDARY_WALL)
            return false;
    return checkpoint->serial > 0 && checkpoint->serial < INT64_MAX / 2 && state->stage >= 0 &&
           state->stage < checkpoint->job.stage_count && state->stage_start >= 0 &&
           state->step >= state->stage_start && (state->box.dimensions == 2 || state->box.dimensions == 3) &&
           state->run_values.rows <= 1 && state->stage_values.rows <= 1 && checkpoint->ledger.rows <= 1 &&
           has_atom_columns(&checkpoint->shape);
}

enum verdict summary_decode(struct reader summary, struct block_list *list, struct checkpoint *out,
                            struct error *err)
{
    struct block_list found = *list;
    *list = (struct block_list){0};
    out->blocks = found.count;
    out->offsets = found.offsets;
    out->shape = found.shape;
    if (!ends_with_its_crc(summary))
        return damaged(err, "its summary fails the CRC");

    out->serial = get_i64(&summary);
    out->numerics_version = get_i32(&summary);
    if (!job_decode(&out->job, &summary, err))
        return FILE_UNUSABLE;
    bool decoded = state_decode(&out->state, &summary) && columns_decode(&out->ledger, &summary);
    out->digest = (uint64_t)get_i64(&summary);
    int64_t count = get_i64(&summary), rows = get_i64(&summary);
    uint32_t crc = (uint32_t)get_i32(&summary);
    get_text(&summary);
    if (!decoded || summary.failed || summary.left != FOOTER_SIZE)
        return damaged(err, "its summary is malformed");
    if (count != found.count || rows != found.rows || crc != found.crc || rows != out->job.atom_count)
        return damaged(err, "its atoms are not those that its summary counts");
    return is_consistent(out) ? FILE_SOUND : damaged(err, "its summary contradicts itself");
}
