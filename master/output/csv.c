#include "master/output/csv.h"

#include <math.h>
#include <string.h>

#include "master/formats/decimal.h"

/* Every cell is followed by a comma, and the row's last comma becomes its line end. */
static void end_cell(struct csv_row *row, const char *start, char *end)
{
    *end++ = ',';
    row->file->pending.size += (size_t)(end - start);
    row->size += (size_t)(end - start);
}

void csv_text(struct csv_row *row, const char *text)
{
    char *start = result_file_room(row->file, 2 * strlen(text) + sizeof "\"'\",");
    char *at = start;
    bool quoted = strpbrk(text, ",\"\r\n") != NULL;
    if (quoted)
        *at++ = '"';
    if (strspn(text, "=+-@\t\r") > 0)
        *at++ = '\'';
    for (; *text != '\0'; text++) {
        if (*text == '"')
            *at++ = '"';
        *at++ = *text;
    }
    if (quoted)
        *at++ = '"';
    end_cell(row, start, at);
}

void csv_integer(struct csv_row *row, int64_t value)
{
    char *start = result_file_room(row->file, DECIMAL_ROOM);
    end_cell(row, start, print_integer(start, value));
}

void csv_number(struct csv_row *row, double value)
{
    row->not_finite |= !isfinite(value);
    char *start = result_file_room(row->file, DECIMAL_ROOM);
    end_cell(row, start, print_exact(start, value));
}

bool csv_end(struct csv_row *row, struct error *err)
{
    struct csv_row ended = *row;
    struct bytes *pending = &row->file->pending;
    *row = (struct csv_row){.file = row->file};
    REQUIRE(ended.size > 0);
    if (ended.not_finite) {
        pending->size -= ended.size;
        return error_set(err, "a value for %s is not finite", row->file->name);
    }
    pending->data[pending->size - 1] = '\n';
    return result_file_commit(row->file, pending->data + pending->size, err);
}
