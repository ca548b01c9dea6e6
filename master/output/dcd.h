/* CHARMM's binary trajectory: Fortran records of 32-bit values, with the cell in every frame. */
#ifndef MASTER_OUTPUT_DCD_H
#define MASTER_OUTPUT_DCD_H

#include "master/output/frame.h"

/* Starts an empty file with the header. */
frame_writer write_dcd;
bool dcd_set_counts(struct result_file *file, int64_t frames, int64_t last_step, struct error *err);

#endif
