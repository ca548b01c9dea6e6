#include "master/output/dcd.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "common/maths.h"

struct dcd_header {
    char magic[4];
    int32_t frames, first_step, interval, last_step, unused[5];
    float timestep;
    int32_t has_cell, more_unused[8], charmm_version;
};

struct dcd_title {
    int32_t lines;
    char text[80];
};

/* CHARMM's unit of time. */
static const double AKMA_FEMTOSECONDS = 48.88821;

enum { VALUES_AT_ONCE = 4096 };

static int32_t clamped(int64_t count)
{
    return count < INT32_MAX ? (int32_t)count : INT32_MAX;
}

static void put_record(struct bytes *out, const void *data, size_t size)
{
    put_i32(out, (int32_t)size);
    put_bytes(out, data, size);
    put_i32(out, (int32_t)size);
}

static void put_header(struct bytes *out, const struct frame *frame)
{
    const struct stage *stage = &frame->job->stages[frame->report->stage];
    double femtoseconds = units_of(frame->job->units)->femtoseconds;
    struct dcd_header header = {
        .magic = {'C', 'O', 'R', 'D'},
        .first_step = clamped(frame->report->step),
        .interval = clamped(stage->output.trajectory.every),
        .timestep = (float)(stage->timestep * (femtoseconds > 0 ? femtoseconds / AKMA_FEMTOSECONDS : 1)),
        .has_cell = 1,
        .charmm_version = 24,
    };
    struct dcd_title title = {.lines = 1, .text = "REMARKS Written by steadmd"};
    int32_t count = (int32_t)frame->count;
    put_record(out, &header, sizeof header);
    put_record(out, &title, sizeof title);
    put_record(out, &count, sizeof count);
}

/* Lengths and the cosines of the angles, in the order that LAMMPS and NAMD use. */
static void put_cell(struct bytes *out, const double cell[3][3])
{
    double a = sqrt(dot3(cell[0], cell[0]));
    double b = sqrt(dot3(cell[1], cell[1]));
    double c = sqrt(dot3(cell[2], cell[2]));
    double record[6] = {a,
                        dot3(cell[0], cell[1]) / (a * b),
                        b,
                        dot3(cell[0], cell[2]) / (a * c),
                        dot3(cell[1], cell[2]) / (b * c),
                        c};
    put_record(out, record, sizeof record);
}

static bool put_axis(struct result_file *file, const struct frame *frame, int axis, struct error *err)
{
    int32_t size = (int32_t)(frame->count * sizeof(float));
    put_i32(&file->pending, size);
    for (size_t first = 0; first < frame->count; first += VALUES_AT_ONCE) {
        size_t count = frame->count - first < VALUES_AT_ONCE ? frame->count - first : VALUES_AT_ONCE;
        float values[VALUES_AT_ONCE];
        for (size_t i = 0; i < count; i++) {
            double value = frame->position[first + i][axis];
            if (fabs(value) > FLT_MAX)
                return error_set(err, "atom %d is too far away for a DCD file", frame->id[first + i]);
            values[i] = (float)value;
        }
        if (!result_file_append(file, values, count * sizeof *values, err))
            return false;
    }
    put_i32(&file->pending, size);
    return true;
}

bool write_dcd(struct result_file *file, struct frame *frame, struct error *err)
{
    if (frame->count > INT32_MAX / sizeof(float))
        return error_set(err, "a DCD file holds at most %zu atoms", INT32_MAX / sizeof(float));
    if (result_file_is_empty(file))
        put_header(&file->pending, frame);
    put_cell(&file->pending, frame->report->box.cell);
    return put_axis(file, frame, 0, err) && put_axis(file, frame, 1, err) && put_axis(file, frame, 2, err);
}

static bool patch_header(struct result_file *file, size_t offset, int64_t count, struct error *err)
{
    int32_t value = clamped(count);
    return result_file_patch(file, (int64_t)(sizeof(int32_t) + offset), &value, sizeof value, err);
}

bool dcd_set_counts(struct result_file *file, int64_t frames, int64_t last_step, struct error *err)
{
    return patch_header(file, offsetof(struct dcd_header, frames), frames, err) &&
           patch_header(file, offsetof(struct dcd_header, last_step), last_step, err);
}
