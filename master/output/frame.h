/* The atoms of a report, as a trajectory or a final file shows them. */
#ifndef MASTER_OUTPUT_FRAME_H
#define MASTER_OUTPUT_FRAME_H

#include "common/atoms.h"
#include "common/job.h"
#include "common/report.h"
#include "master/formats/lammps_box.h"
#include "master/output/result_file.h"

/* A column that is not to be shown is NULL. Every number is finite. */
struct frame {
    const struct job *job;
    const struct report *report;
    size_t count;
    int digits;
    bool is_unwrapped;
    const int32_t *id;
    const uint8_t *species;
    const vector3 *position, *velocity, *force;
    const image3 *image;
    const double *diameter, *energy, *stress;
    struct columns changed; /* holds what no longer is the report's */
};

/* Its box and time are finite, and its atoms have ids. */
bool report_fits_a_frame(const struct report *report, struct error *err);
bool report_has_column(const struct report *report, const char *name, struct error *err);

/* `content` is a set of enum frame_content. Call frame_free even after a failure. */
bool frame_init(struct frame *frame, const struct job *job, const struct report *report, unsigned content,
                struct error *err);
void frame_free(struct frame *frame);
/* Finds the box for a LAMMPS file, and puts the positions and images into it. */
bool frame_fit_lammps(struct frame *frame, struct lammps_box *box, struct error *err);

/* The text formats. They append. */
typedef bool frame_writer(struct result_file *file, struct frame *frame, struct error *err);
frame_writer write_xyz, write_dump, write_data;

#endif
