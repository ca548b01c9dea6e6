#include "master/output/collect.h"

#include <string.h>

#include "common/atoms.h"

/* A part's values are not aligned. */
static size_t row_of(const uint8_t *ids, size_t index)
{
    uint32_t id;
    memcpy(&id, ids + index * sizeof id, sizeof id);
    return (size_t)id - 1;
}

static inline void scatter_sized(uint8_t *to, const uint8_t *from, const uint8_t *ids, size_t count,
                                 size_t size)
{
    enum { AHEAD = 24 };
    for (size_t i = 0; i < count; i++) {
        if (i + AHEAD < count)
            __builtin_prefetch(to + row_of(ids, i + AHEAD) * size, 1);
        memcpy(to + row_of(ids, i) * size, from + i * size, size);
    }
}

/* The usual sizes are spelled out, so that each copy compiles to a move or two. */
static void scatter(void *to, const struct column *from, const uint8_t *ids, size_t count)
{
    size_t size = column_row_size(from);
    if (size == 1)
        scatter_sized(to, from->data, ids, count, 1);
    else if (size == 4)
        scatter_sized(to, from->data, ids, count, 4);
    else if (size == 24)
        scatter_sized(to, from->data, ids, count, 24);
    else
        scatter_sized(to, from->data, ids, count, size);
}

bool collection_add(struct collection *collection, struct reader *part, size_t total, bool ids_are_rows)
{
    struct columns *atoms = &collection->atoms, block;
    if (!columns_peek(&block, part) || block.rows > total - collection->count)
        return false;
    if (block.rows == 0)
        return true;
    const uint8_t *ids = columns_data(&block, COLUMN_ID);
    if (ids == NULL || !columns_conform(atoms, &block))
        return false;
    for (size_t i = 0; ids_are_rows && i < block.rows; i++)
        if (row_of(ids, i) >= total)
            return false;
    columns_resize(atoms, total);
    /* So that a row that is never filled cannot pass for an atom. */
    if (collection->count == 0)
        memset(columns_data(atoms, COLUMN_ID), 0, total * sizeof(int32_t));

    for (int c = 0; c < block.count; c++) {
        size_t size = column_row_size(&block.column[c]);
        if (ids_are_rows)
            scatter(atoms->column[c].data, &block.column[c], ids, block.rows);
        else
            memcpy((uint8_t *)atoms->column[c].data + collection->count * size, block.column[c].data,
                   block.rows * size);
    }
    collection->count += block.rows;
    return true;
}

static bool ids_ascend(const struct columns *atoms)
{
    const int32_t *id = columns_data(atoms, COLUMN_ID);
    for (size_t i = 1; i < atoms->rows; i++)
        if (id[i] <= id[i - 1])
            return false;
    return atoms->rows == 0 || id[0] > 0;
}

const struct columns *collection_finish(struct collection *collection, size_t total)
{
    struct columns *atoms = &collection->atoms;
    if (collection->count != total)
        return NULL;
    if (ids_ascend(atoms))
        return atoms;
    atoms_sort_by_id(atoms);
    return ids_ascend(atoms) ? atoms : NULL;
}

void collection_reuse(struct collection *collection)
{
    columns_resize(&collection->atoms, 0);
    collection->count = 0;
}
