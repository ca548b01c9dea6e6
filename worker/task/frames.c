/* Sends this task's atoms for a frame, in parts that stay in the cache. */
#include <string.h>

#include "common/narrowing.h"
#include "worker/task/worker.h"

enum { PART_ROWS = 8192, ROW_WEIGHT = 64 };

/* Without the columns that the trajectory does not show. It borrows their data. */
static struct columns shown_columns(const struct columns *atoms, unsigned content)
{
    struct columns kept = {.rows = atoms->rows};
    for (const struct column *column = atoms->column; column < atoms->column + atoms->count; column++)
        if ((content & FRAME_VELOCITIES || strcmp(column->name, COLUMN_VELOCITY) != 0) &&
            (content & FRAME_UNWRAPPED || strcmp(column->name, COLUMN_IMAGE) != 0))
            kept.column[kept.count++] = *column;
    return kept;
}

void frame_send(struct worker *worker, enum report_kind kind, const struct columns *atoms)
{
    const struct output *output = &present_stage(worker)->output;
    unsigned content = output->trajectory.content;
    const struct columns shown = kind == REPORT_FRAME ? shown_columns(atoms, content) : *atoms;
    bool narrows = kind == REPORT_FRAME && output->trajectory.format == FORMAT_DCD;
    struct columns narrow = {0};
    worker->journal.weight += (size_t)worker->job.atom_count * ROW_WEIGHT;
    size_t row = 0;
    do {
        size_t left = shown.rows - row, count = left < PART_ROWS ? left : PART_ROWS;
        const struct columns part = columns_slice(&shown, row, count);
        if (narrows)
            narrow_atoms(&part, content & FRAME_UNWRAPPED ? &worker->state->box : NULL, &narrow);
        struct bytes *letter = link_letter(worker);
        put_i32(letter, count < left);
        columns_encode(narrows ? &narrow : &part, 0, count, letter);
        link_send(worker, TAG_FRAME_PART);
        row += count;
    } while (row < shown.rows);
    columns_free(&narrow);
}
