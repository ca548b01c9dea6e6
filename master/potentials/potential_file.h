/* Reads a published potential file into the tables of common/potential_tables.h. */
#ifndef MASTER_POTENTIALS_POTENTIAL_FILE_H
#define MASTER_POTENTIALS_POTENTIAL_FILE_H

#include "common/job.h"

struct potential_request {
    const char *path;
    /* For `table`: the keyword of the section for species i and j, at [i * species_count + j]. */
    const char *const *keywords;
    /* What the file calls each species, as `Si(B)` for Si. It, or any one name, is NULL for the species' own.
     */
    const char *const *elements;
};

/* Goes by job->potential.type, job->units and the species' names. Sets the potential's parameters, its cutoff
 * (for `table`, a cutoff that is already set shortens the tables), and each mass that is still 0 and that the
 * file gives. `note` gets a sentence for the user, or stays empty. */
bool potential_file_read(const struct potential_request *request, struct job *job, struct error *note,
                         struct error *err);

#endif
