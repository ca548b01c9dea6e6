/* CHARMM's binary trajectory: Fortran records of 32-bit values, with the cell in every frame. */
#ifndef MASTER_OUTPUT_DCD_H
#define MASTER_OUTPUT_DCD_H

#include "common/job.h"
#include "common/report.h"
#include "master/output/result_file.h"

/* Takes narrowed atoms. Starts an empty file with the header. */
bool write_dcd(struct result_file *file, const struct job *job, const struct report *report,
               struct error *err);
bool dcd_set_counts(struct result_file *file, int64_t frames, int64_t last_step, struct error *err);

#endif
