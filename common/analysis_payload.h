/* The payloads of the reports that the samplers make. Each is one sample, written with put_bytes. */
#ifndef COMMON_ANALYSIS_PAYLOAD_H
#define COMMON_ANALYSIS_PAYLOAD_H

#include "common/box.h"
#include "common/job.h"

/* REPORT_RDF: for each pair of species and then each bin, the I64 number of pairs of atoms, each counted
 * once. The pairs come in the order 0-0, 0-1, ..., 1-1, 1-2, ... */
static inline size_t species_pair_count(int species_count)
{
    return (size_t)species_count * (size_t)(species_count + 1) / 2;
}

/* Whether the periodic images within `max` of the box are at most a few million, or a few times its atoms. */
static inline bool rdf_is_affordable(const struct job *job, const struct box *box, double max)
{
    double copies = 1;
    for (int axis = 0; axis < 3; axis++)
        if (box->boundary[axis] == BOUNDARY_PERIODIC)
            copies *= 1 + 2 * max / box_height(box, axis);
    return copies <= 30 || copies * (double)job->atom_count <= 4e6;
}

/* REPORT_MSD: the F64 time since the stage began, then the F64 mean square displacement of each species. */

/* REPORT_PROFILE: for each bin, these F64 values and then the number of atoms of each species. All but those
 * numbers leave driven atoms out. */
enum profile_value {
    PROFILE_MASS,
    PROFILE_MOMENTUM, /* three values */
    PROFILE_HEAT =
        PROFILE_MOMENTUM + 3, /* twice the kinetic energy, in the frame of the bin's centre of mass */
    PROFILE_FREEDOM,          /* the degrees of freedom in that frame */
    PROFILE_COUNTS,
};

#endif
