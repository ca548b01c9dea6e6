/* Named, typed columns of equal length. Atoms travel and are stored in this form, so a feature adds a
 * column and not a format. With one row, it also holds a potential's tables and a thermostat's state. */
#ifndef COMMON_COLUMNS_H
#define COMMON_COLUMNS_H

#include "common/bytes.h"

/* Stored in checkpoints: append only. */
enum value_type { TYPE_U8, TYPE_I32, TYPE_I64, TYPE_F32, TYPE_F64, TYPE_COUNT };

enum { COLUMN_NAME_SIZE = 24, MAX_COLUMNS = 32 };

struct column {
    char name[COLUMN_NAME_SIZE];
    enum value_type type;
    size_t width; /* values in a row; they lie side by side */
    void *data;
};

/* All zeros is an empty set. Columns are kept in order of name. */
struct columns {
    size_t rows, capacity;
    int count;
    struct column column[MAX_COLUMNS];
};

size_t value_size(enum value_type type);
size_t column_row_size(const struct column *column);

void columns_free(struct columns *set);
/* New rows are not set. May move every column's data; shrinking keeps the memory. */
void columns_resize(struct columns *set, size_t rows);
/* Makes room ahead of time, or gives it back. May move every column's data. */
void columns_set_capacity(struct columns *set, size_t capacity);
/* The column's data; it is added, zeroed, if missing. Adding one moves no other's data. */
void *columns_ensure(struct columns *set, const char *name, enum value_type type, size_t width);
/* The same in a set of one row: `count` values under a name. */
void *columns_values(struct columns *set, const char *name, enum value_type type, size_t count);
/* NULL if missing. The first is valid until a column is added or removed. */
const struct column *columns_find(const struct columns *set, const char *name);
void *columns_data(const struct columns *set, const char *name);
void columns_remove(struct columns *set, const char *name);

/* The same names, types and widths. */
bool columns_alike(const struct columns *a, const struct columns *b);
/* An empty set takes the model's columns. One with rows has to have them already. */
bool columns_conform(struct columns *set, const struct columns *model);
void columns_copy(struct columns *to, const struct columns *from);
/* A range of rows where they lie, which is not to be resized or freed. */
struct columns columns_slice(const struct columns *set, size_t first, size_t count);
/* Appends the listed rows of `from`. `to` has the same columns, or has no rows and takes them. */
void columns_append(struct columns *to, const struct columns *from, const uint32_t *rows, size_t count);
/* Keeps the listed rows, in the order of the list. */
void columns_select(struct columns *set, const uint32_t *rows, size_t count);
/* The same for a list that ascends. It works in place, and keeps the memory. */
void columns_thin(struct columns *set, const uint32_t *rows, size_t count);

/* A block is a range of rows with the names and types of its columns. */
void columns_encode(const struct columns *set, size_t first, size_t count, struct bytes *out);
/* A set of one row, or of none. */
void columns_encode_values(const struct columns *set, struct bytes *out);
/* Appends a block's rows. False if it is malformed, or if `set` has rows with other columns. */
bool columns_decode(struct columns *set, struct reader *in);
/* Describes a block where it lies: the data are the reader's, unaligned, and not to be changed or freed. */
bool columns_peek(struct columns *block, struct reader *in);

#endif
