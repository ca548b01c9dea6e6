#include "master/output/dcd.h"

#include <math.h>
#include <string.h>

#include "common/maths.h"
#include "common/narrowing.h"
#include "master/output/frame.h"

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

static void put_header(struct bytes *out, const struct job *job, const struct report *report)
{
    const struct stage *stage = &job->stages[report->stage];
    double femtoseconds = units_of(job->units)->femtoseconds;
    struct dcd_header header = {
        .magic = {'C', 'O', 'R', 'D'},
        .first_step = clamped(report->step),
        .interval = clamped(stage->output.trajectory.every),
        .timestep = (float)(stage->timestep * (femtoseconds > 0 ? femtoseconds / AKMA_FEMTOSECONDS : 1)),
        .has_cell = 1,
        .charmm_version = 24,
    };
    struct dcd_title title = {.lines = 1, .text = "REMARKS Written by steadmd"};
    int32_t count = (int32_t)report->atoms->rows;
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

/* With no branch, since it reads every value of every frame. */
static bool all_finite(const float *values, size_t count)
{
    typedef float four __attribute__((vector_size(16), aligned(4), may_alias));
    four zeros = {0};
    size_t i = 0;
    for (; i + 8 <= count; i += 8)
        zeros += *(const four *)(values + i) * 0 + *(const four *)(values + i + 4) * 0;
    for (; i < count; i++)
        zeros[0] += values[i] * 0;
    return zeros[0] + zeros[1] + zeros[2] + zeros[3] == 0;
}

static bool check_axis(const struct report *report, int axis, struct error *err)
{
    if (!report_has_column(report, AXIS_COLUMNS[axis], err))
        return false;
    const float *values = columns_data(report->atoms, AXIS_COLUMNS[axis]);
    if (all_finite(values, report->atoms->rows))
        return true;
    size_t row = 0;
    while (isfinite(values[row]))
        row++;
    int32_t id = atoms_view(report->atoms).id[row];
    return isnan(values[row]) ? error_set(err, "the position of atom %d is not finite", id)
                              : error_set(err, "atom %d is too far away for a DCD file", id);
}

static bool put_axis(struct result_file *file, const struct columns *atoms, int axis, struct error *err)
{
    size_t size = atoms->rows * sizeof(float);
    put_i32(&file->pending, (int32_t)size);
    if (!result_file_append(file, columns_data(atoms, AXIS_COLUMNS[axis]), size, err))
        return false;
    put_i32(&file->pending, (int32_t)size);
    return true;
}

bool write_dcd(struct result_file *file, const struct job *job, const struct report *report,
               struct error *err)
{
    const struct columns *atoms = report->atoms;
    if (atoms->rows > INT32_MAX / sizeof(float))
        return error_set(err, "a DCD file holds at most %zu atoms", INT32_MAX / sizeof(float));
    if (!report_fits_a_frame(report, err) || !check_axis(report, 0, err) || !check_axis(report, 1, err) ||
        !check_axis(report, 2, err))
        return false;
    if (result_file_is_empty(file))
        put_header(&file->pending, job, report);
    put_cell(&file->pending, report->box.cell);
    return put_axis(file, atoms, 0, err) && put_axis(file, atoms, 1, err) && put_axis(file, atoms, 2, err);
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
