#include "master/output/frame.h"

#include <math.h>
#include <string.h>

#include "master/output/atom_text.h"

bool report_has_column(const struct report *report, const char *name, struct error *err)
{
    return columns_find(report->atoms, name) != NULL ||
           error_set(err, "the atoms came without their %s", name);
}

static bool require_finite(const struct frame *frame, const char *name, struct error *err)
{
    if (!report_has_column(frame->report, name, err))
        return false;
    const struct column *column = columns_find(frame->report->atoms, name);
    const double *values = column->data;
    for (size_t i = 0; i < frame->count * column->width; i++)
        if (!isfinite(values[i]))
            return error_set(err, "the %s of atom %d is not finite", name, frame->id[i / column->width]);
    return true;
}

/* NULL if not wanted, or after clearing *ok. */
static const void *take_reals(const struct frame *frame, bool wanted, const char *name, bool *ok,
                              struct error *err)
{
    *ok = *ok && (!wanted || require_finite(frame, name, err));
    return wanted && *ok ? columns_data(frame->report->atoms, name) : NULL;
}

static bool box_is_finite(const struct box *box)
{
    double sum = 0;
    for (int i = 0; i < 3; i++)
        sum += box->origin[i] + box->cell[i][0] + box->cell[i][1] + box->cell[i][2];
    return isfinite(sum);
}

bool report_fits_a_frame(const struct report *report, struct error *err)
{
    if (!box_is_finite(&report->box) || !isfinite(report->time))
        return error_set(err, "the box or the time is not finite");
    return report_has_column(report, COLUMN_ID, err);
}

static void *own_copy(struct frame *frame, const char *name)
{
    const struct column *column = columns_find(frame->report->atoms, name);
    columns_resize(&frame->changed, frame->count);
    void *copy = columns_ensure(&frame->changed, name, column->type, column->width);
    return memcpy(copy, column->data, frame->count * column_row_size(column));
}

static void unwrap(struct frame *frame)
{
    vector3 *unwrapped = own_copy(frame, COLUMN_POSITION);
    for (size_t i = 0; i < frame->count; i++)
        box_unwrap(&frame->report->box, frame->position[i], frame->image[i], unwrapped[i]);
    frame->position = (const vector3 *)unwrapped;
    frame->is_unwrapped = true;
}

bool frame_init(struct frame *frame, const struct job *job, const struct report *report, unsigned content,
                struct error *err)
{
    const struct columns *atoms = report->atoms;
    *frame = (struct frame){.job = job,
                            .report = report,
                            .count = atoms->rows,
                            .digits = ALL_DIGITS,
                            .id = columns_data(atoms, COLUMN_ID),
                            .species = columns_data(atoms, COLUMN_SPECIES),
                            .image = columns_data(atoms, COLUMN_IMAGE)};
    bool needs_images = report->kind == REPORT_FINAL || (content & FRAME_UNWRAPPED);
    bool ok = report_fits_a_frame(report, err) && report_has_column(report, COLUMN_SPECIES, err) &&
              (!needs_images || report_has_column(report, COLUMN_IMAGE, err));
    frame->position = take_reals(frame, true, COLUMN_POSITION, &ok, err);
    frame->velocity = take_reals(frame, content & FRAME_VELOCITIES, COLUMN_VELOCITY, &ok, err);
    frame->energy = take_reals(frame, content & FRAME_ENERGY, COLUMN_ENERGY, &ok, err);
    frame->stress = take_reals(frame, content & FRAME_STRESS, COLUMN_STRESS, &ok, err);
    frame->diameter = take_reals(frame, job_has_hard_spheres(job), COLUMN_DIAMETER, &ok, err);
    if ((content & FRAME_FORCES) && job_has_hard_spheres(job)) {
        /* Between collisions there are none. */
        columns_resize(&frame->changed, frame->count);
        frame->force = columns_ensure(&frame->changed, COLUMN_FORCE, TYPE_F64, 3);
    } else {
        frame->force = take_reals(frame, content & FRAME_FORCES, COLUMN_FORCE, &ok, err);
    }
    if (ok && (content & FRAME_UNWRAPPED))
        unwrap(frame);
    return ok;
}

void frame_free(struct frame *frame)
{
    columns_free(&frame->changed);
}

bool frame_fit_lammps(struct frame *frame, struct lammps_box *box, struct error *err)
{
    *box = lammps_box_of(&frame->report->box, frame->position, frame->count);
    if (!box->is_shifted || frame->is_unwrapped)
        return true;
    vector3 *position = own_copy(frame, COLUMN_POSITION);
    image3 *image = frame->image != NULL ? own_copy(frame, COLUMN_IMAGE) : NULL;
    frame->position = (const vector3 *)position;
    frame->image = (const image3 *)image;
    for (size_t i = 0; i < frame->count; i++)
        if (!lammps_box_move(box, position[i], image != NULL ? image[i] : (image3){0}))
            return error_set(err, "atom %d has crossed the box too often to count", frame->id[i]);
    return true;
}
