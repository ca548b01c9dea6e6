/* A writer turns reports into rows or frames of its files. results.c lists the writers, hands each of them
 * every report, and flushes, syncs and cuts back the files for them. */
#ifndef MASTER_OUTPUT_WRITER_H
#define MASTER_OUTPUT_WRITER_H

#include "common/job.h"
#include "common/report.h"
#include "master/output/result_file.h"

struct writer {
    const struct job *job;
    struct result_file file;
    /* Its running sums: one row, through columns_values(). They are saved in the ledger and come back with a
     * rewind, so a writer keeps nothing else. */
    struct columns values;
};

struct writer_type {
    const char *file_name;
    bool (*add)(struct writer *writer, const struct report *report, struct error *err);
    /* May be NULL. Called once the file and the values are rewound. */
    bool (*rewound)(struct writer *writer, struct error *err);
};

extern const struct writer_type thermo_writer, xyz_writer, dump_writer, dcd_writer;
extern const struct writer_type averages_writer, rdf_writer, msd_writer, profile_writer;

#endif
