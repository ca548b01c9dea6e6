#include "master/view/data/excerpt.h"

#include <string.h>

#include "master/formats/decimal.h"

static void put_line(struct bytes *out, const char *line)
{
    put_bytes(out, line, strlen(line));
}

/* Where the first row after `low` begins whose first column is above `limit`. */
static int64_t first_row_above(struct folder_file *file, int64_t low, int64_t limit)
{
    for (int64_t high = file->size; low < high;) {
        int64_t middle = low + (high - low) / 2, key = 0;
        folder_seek_line(file, middle);
        if (folder_next_line(file) && scan_integer(file->line, &key) > 0 && key <= limit)
            low = middle + 1;
        else
            high = middle;
    }
    folder_seek_line(file, low);
    return file->at;
}

void excerpt_rows(struct folder_file *file, int64_t from, int64_t to, int64_t budget, struct bytes *out)
{
    int64_t header_end = folder_next_line(file) ? file->at : file->size;
    int64_t start = from > 0 ? first_row_above(file, header_end, from - 1) : header_end;
    int64_t end = first_row_above(file, start, to);
    /* A power of two, so that the same rows are shown while the file grows. */
    int64_t thinning = 1;
    while ((end - start) / thinning > budget)
        thinning *= 2;

    put_line(out, thinning > 1 ? "part\n" : "whole\n");
    folder_seek_line(file, 0);
    if (folder_next_line(file))
        put_line(out, file->line);
    int64_t taken = start;
    folder_seek_line(file, start);
    while (file->at < end && folder_next_line(file)) {
        put_line(out, file->line);
        taken = file->at;
        if (thinning > 1)
            folder_seek_line(file, file->line_start + thinning * (file->at - file->line_start));
    }

    size_t size = out->size;
    folder_seek_line(file, end - taken > FOLDER_LINE_SIZE ? end - FOLDER_LINE_SIZE : taken);
    while (file->at < end && folder_next_line(file)) {
        out->size = size;
        put_line(out, file->line);
    }
}

void excerpt_tail(struct folder_file *file, int64_t budget, struct bytes *out)
{
    put_line(out, file->size > budget ? "part\n" : "whole\n");
    folder_seek_line(file, file->size - budget);
    while (folder_next_line(file))
        put_line(out, file->line);
}
