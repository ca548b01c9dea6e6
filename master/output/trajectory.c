/* The three trajectories. A stage's frames go to the one that it names. */
#include "master/output/dcd.h"
#include "master/output/frame.h"
#include "master/output/writer.h"

/* Places an atom to 1e-7 in a box a thousand lengths wide, in half the space of exact numbers. */
enum { FRAME_DIGITS = 10 };

static bool is_frame_for(const struct writer *writer, const struct report *report,
                         enum trajectory_format format)
{
    return report->kind == REPORT_FRAME &&
           writer->job->stages[report->stage].output.trajectory.format == format;
}

static bool add_frame(struct writer *writer, const struct report *report, frame_writer *write,
                      struct error *err)
{
    unsigned content = writer->job->stages[report->stage].output.trajectory.content;
    struct frame frame;
    bool ok = frame_init(&frame, writer->job, report, content, err);
    /* Rounding would make spheres that touch overlap. */
    if (!job_has_hard_spheres(writer->job))
        frame.digits = FRAME_DIGITS;
    ok = ok && write(&writer->file, &frame, err);
    frame_free(&frame);
    return ok;
}

static bool add_xyz(struct writer *writer, const struct report *report, struct error *err)
{
    return !is_frame_for(writer, report, FORMAT_XYZ) || add_frame(writer, report, write_xyz, err);
}

static bool add_dump(struct writer *writer, const struct report *report, struct error *err)
{
    return !is_frame_for(writer, report, FORMAT_DUMP) || add_frame(writer, report, write_dump, err);
}

/* The DCD header's two counts, which a rewind must put back. */
static int64_t *dcd_counts(struct writer *writer)
{
    return columns_values(&writer->values, "frames_and_step", TYPE_I64, 2);
}

static bool repair_dcd(struct writer *writer, struct error *err)
{
    return result_file_is_empty(&writer->file) ||
           dcd_set_counts(&writer->file, dcd_counts(writer)[0], dcd_counts(writer)[1], err);
}

static bool add_dcd(struct writer *writer, const struct report *report, struct error *err)
{
    if (!is_frame_for(writer, report, FORMAT_DCD))
        return true;
    if (!write_dcd(&writer->file, writer->job, report, err))
        return false;
    dcd_counts(writer)[0]++;
    dcd_counts(writer)[1] = report->step;
    return repair_dcd(writer, err);
}

const struct writer_type xyz_writer = {.file_name = "trajectory.xyz", .add = add_xyz};
const struct writer_type dump_writer = {.file_name = "trajectory.dump", .add = add_dump};
const struct writer_type dcd_writer = {.file_name = "trajectory.dcd", .add = add_dcd, .rewound = repair_dcd};
