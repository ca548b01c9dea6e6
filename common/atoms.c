#include "common/atoms.h"

#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/memory.h"

struct atom_view atoms_resize(struct columns *atoms, size_t count)
{
    columns_resize(atoms, count);
    columns_ensure(atoms, COLUMN_ID, TYPE_I32, 1);
    columns_ensure(atoms, COLUMN_SPECIES, TYPE_U8, 1);
    columns_ensure(atoms, COLUMN_POSITION, TYPE_F64, 3);
    columns_ensure(atoms, COLUMN_VELOCITY, TYPE_F64, 3);
    columns_ensure(atoms, COLUMN_IMAGE, TYPE_I32, 3);
    return atoms_view(atoms);
}

struct atom_view atoms_view(const struct columns *atoms)
{
    return (struct atom_view){
        .count = atoms->rows,
        .id = columns_data(atoms, COLUMN_ID),
        .species = columns_data(atoms, COLUMN_SPECIES),
        .position = columns_data(atoms, COLUMN_POSITION),
        .velocity = columns_data(atoms, COLUMN_VELOCITY),
        .image = columns_data(atoms, COLUMN_IMAGE),
    };
}

/* A radix sort, since frames are sorted often and ids may have gaps. */
void atoms_sort_by_id(struct columns *atoms)
{
    enum { BITS = 11, DIGITS = 1 << BITS };
    const uint32_t *id = columns_data(atoms, COLUMN_ID);
    size_t count = atoms->rows, in_order = 1;
    while (in_order < count && id[in_order - 1] < id[in_order])
        in_order++;
    if (in_order >= count)
        return;
    uint32_t *order = reallocate(NULL, count, sizeof *order), *spare = allocate(count, sizeof *spare);
    uint32_t used_bits = 0;
    for (size_t i = 0; i < count; i++) {
        order[i] = (uint32_t)i;
        used_bits |= id[i];
    }
    for (int shift = 0; shift < 32 && used_bits >> shift != 0; shift += BITS) {
        uint32_t start[DIGITS + 1] = {0}, *sorted = spare;
        for (size_t i = 0; i < count; i++)
            start[(id[i] >> shift) % DIGITS + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            start[digit] += start[digit - 1];
        for (size_t i = 0; i < count; i++)
            sorted[start[(id[order[i]] >> shift) % DIGITS]++] = order[i];
        spare = order;
        order = sorted;
    }
    free(spare);
    columns_select(atoms, order, count);
    free(order);
}

uint64_t atoms_digest(const struct columns *atoms, size_t first, size_t count)
{
    const int32_t *id = columns_data(atoms, COLUMN_ID);
    uint64_t sum = 0;
    for (const struct column *column = atoms->column; column < atoms->column + atoms->count; column++)
        sum += column_digest(column, id, first, count);
    return sum;
}

static inline uint64_t digest_sized(const struct column *column, const int32_t *id, size_t first,
                                    size_t count, size_t size)
{
    uint64_t sum = 0, name = XXH3_64bits(column->name, strlen(column->name));
    for (size_t i = first; i < first + count; i++) {
        /* The second hash ties the value to its atom and its column. */
        uint64_t words[2] = {name + (uint64_t)id[i],
                             XXH3_64bits((const uint8_t *)column->data + i * size, size)};
        sum += XXH3_64bits(words, sizeof words);
    }
    return sum;
}

/* The usual sizes are spelled out, so that each hash compiles to a few products. */
__attribute__((flatten)) uint64_t column_digest(const struct column *column, const int32_t *id, size_t first,
                                                size_t count)
{
    size_t size = column_row_size(column);
    if (size == 1)
        return digest_sized(column, id, first, count, 1);
    if (size == 4)
        return digest_sized(column, id, first, count, 4);
    if (size == 12)
        return digest_sized(column, id, first, count, 12);
    if (size == 24)
        return digest_sized(column, id, first, count, 24);
    return digest_sized(column, id, first, count, size);
}
