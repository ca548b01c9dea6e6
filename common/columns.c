#include "common/columns.h"

#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

size_t value_size(enum value_type type)
{
    static const size_t sizes[TYPE_COUNT] = {
        [TYPE_U8] = 1, [TYPE_I32] = 4, [TYPE_I64] = 8, [TYPE_F32] = 4, [TYPE_F64] = 8};
    return sizes[type];
}

size_t column_row_size(const struct column *column)
{
    return value_size(column->type) * column->width;
}

static uint8_t *row_at(const struct column *column, size_t row)
{
    return (uint8_t *)column->data + row * column_row_size(column);
}

void columns_free(struct columns *set)
{
    for (int c = 0; c < set->count; c++)
        free(set->column[c].data);
    set->rows = set->capacity = 0;
    set->count = 0;
}

void columns_set_capacity(struct columns *set, size_t capacity)
{
    REQUIRE(capacity >= set->rows);
    set->capacity = capacity;
    for (struct column *column = set->column; column < set->column + set->count; column++)
        column->data = reallocate(column->data, capacity, column_row_size(column));
}

void columns_resize(struct columns *set, size_t rows)
{
    size_t roomy = set->capacity + set->capacity / 4;
    if (rows > set->capacity)
        columns_set_capacity(set, rows > roomy ? rows : roomy);
    set->rows = rows;
}

const struct column *columns_find(const struct columns *set, const char *name)
{
    for (int c = 0; c < set->count; c++)
        if (strcmp(set->column[c].name, name) == 0)
            return &set->column[c];
    return NULL;
}

void *columns_data(const struct columns *set, const char *name)
{
    const struct column *column = columns_find(set, name);
    return column != NULL ? column->data : NULL;
}

void *columns_ensure(struct columns *set, const char *name, enum value_type type, size_t width)
{
    const struct column *found = columns_find(set, name);
    if (found != NULL) {
        REQUIRE(found->type == type && found->width == width);
        return found->data;
    }
    REQUIRE(set->count < MAX_COLUMNS && strlen(name) < COLUMN_NAME_SIZE);
    struct column *column = set->column + set->count++;
    for (; column > set->column && strcmp(column[-1].name, name) > 0; column--)
        column[0] = column[-1];
    *column = (struct column){.type = type, .width = width};
    memcpy(column->name, name, strlen(name) + 1);
    column->data = allocate(set->capacity, column_row_size(column));
    return column->data;
}

void *columns_values(struct columns *set, const char *name, enum value_type type, size_t count)
{
    REQUIRE(set->rows == 1 || set->count == 0);
    columns_resize(set, 1);
    return columns_ensure(set, name, type, count);
}

void columns_remove(struct columns *set, const char *name)
{
    const struct column *found = columns_find(set, name);
    if (found == NULL)
        return;
    int at = (int)(found - set->column);
    free(found->data);
    set->count--;
    memmove(set->column + at, set->column + at + 1, (size_t)(set->count - at) * sizeof *found);
}

bool columns_alike(const struct columns *a, const struct columns *b)
{
    for (int c = 0; c < a->count && c < b->count; c++)
        if (strcmp(a->column[c].name, b->column[c].name) != 0 || a->column[c].type != b->column[c].type ||
            a->column[c].width != b->column[c].width)
            return false;
    return a->count == b->count;
}

bool columns_conform(struct columns *set, const struct columns *model)
{
    if (columns_alike(set, model))
        return true;
    if (set->rows > 0)
        return false;
    columns_free(set);
    for (const struct column *column = model->column; column < model->column + model->count; column++)
        columns_ensure(set, column->name, column->type, column->width);
    return true;
}

static void append_all(struct columns *to, const struct columns *from)
{
    size_t first = to->rows;
    columns_resize(to, first + from->rows);
    for (int c = 0; c < to->count && from->rows > 0; c++)
        memcpy(row_at(&to->column[c], first), from->column[c].data,
               from->rows * column_row_size(&from->column[c]));
}

void columns_copy(struct columns *to, const struct columns *from)
{
    to->rows = 0;
    columns_conform(to, from);
    append_all(to, from);
}

struct columns columns_slice(const struct columns *set, size_t first, size_t count)
{
    struct columns slice = *set;
    slice.rows = count;
    slice.capacity = 0;
    for (int c = 0; c < set->count; c++)
        slice.column[c].data = row_at(&set->column[c], first);
    return slice;
}

static inline void gather_sized(uint8_t *to, const uint8_t *from, const uint32_t *rows, size_t count,
                                size_t size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * size, from + rows[i] * size, size);
}

/* The usual sizes are spelled out, so that each copy compiles to a move or two. */
static void gather(uint8_t *to, const struct column *from, const uint32_t *rows, size_t count)
{
    size_t size = column_row_size(from);
    if (size == 1)
        gather_sized(to, from->data, rows, count, 1);
    else if (size == 4)
        gather_sized(to, from->data, rows, count, 4);
    else if (size == 12)
        gather_sized(to, from->data, rows, count, 12);
    else if (size == 24)
        gather_sized(to, from->data, rows, count, 24);
    else
        gather_sized(to, from->data, rows, count, size);
}

void columns_append(struct columns *to, const struct columns *from, const uint32_t *rows, size_t count)
{
    REQUIRE(columns_conform(to, from));
    size_t first = to->rows;
    columns_resize(to, first + count);
    for (int c = 0; c < to->count; c++)
        gather(row_at(&to->column[c], first), &from->column[c], rows, count);
}

/* One column at a time, so that the set is never in memory twice. */
void columns_select(struct columns *set, const uint32_t *rows, size_t count)
{
    for (struct column *column = set->column; column < set->column + set->count; column++) {
        uint8_t *selected = reallocate(NULL, count, column_row_size(column));
        gather(selected, column, rows, count);
        free(column->data);
        column->data = selected;
    }
    set->rows = set->capacity = count;
}

void columns_thin(struct columns *set, const uint32_t *rows, size_t count)
{
    size_t stay = 0;
    while (stay < count && rows[stay] == stay)
        stay++;
    for (int c = 0; c < set->count; c++)
        gather(row_at(&set->column[c], stay), &set->column[c], rows + stay, count - stay);
    set->rows = count;
}

void columns_encode(const struct columns *set, size_t first, size_t count, struct bytes *out)
{
    put_i64(out, (int64_t)count);
    put_i32(out, set->count);
    for (const struct column *column = set->column; column < set->column + set->count; column++) {
        put_text(out, column->name);
        put_i32(out, column->type);
        put_i64(out, (int64_t)column->width);
        put_bytes(out, row_at(column, first), count * column_row_size(column));
    }
}

bool columns_peek(struct columns *block, struct reader *in)
{
    block->rows = (size_t)get_i64(in);
    block->capacity = 0;
    block->count = get_i32(in);
    if (block->count < 0 || block->count > MAX_COLUMNS)
        return false;
    for (struct column *column = block->column; column < block->column + block->count; column++) {
        const char *name = get_text(in);
        uint32_t type = (uint32_t)get_i32(in);
        uint64_t width = (uint64_t)get_i64(in);
        size_t size = 0;
        if (strlen(name) >= COLUMN_NAME_SIZE || type >= TYPE_COUNT || width > INT32_MAX ||
            (column > block->column && strcmp(column[-1].name, name) >= 0))
            return false;
        *column = (struct column){.type = type, .width = width};
        memcpy(column->name, name, strlen(name) + 1);
        if (ckd_mul(&size, block->rows, column_row_size(column)))
            return false;
        column->data = (void *)get_span(in, size);
    }
    return !in->failed;
}

bool columns_decode(struct columns *set, struct reader *in)
{
    struct columns block;
    if (!columns_peek(&block, in))
        return false;
    if (block.rows == 0 && set->rows > 0)
        return true;
    if (!columns_conform(set, &block))
        return false;
    append_all(set, &block);
    return true;
}

void columns_encode_values(const struct columns *set, struct bytes *out)
{
    columns_encode(set, 0, set->count > 0, out);
}
