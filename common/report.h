/* What the workers tell the master for the result files. Reports arrive in the order of the run. */
#ifndef COMMON_REPORT_H
#define COMMON_REPORT_H

#include "common/box.h"
#include "common/columns.h"

enum report_kind {
    REPORT_THERMO, /* the payload is a struct thermo */
    REPORT_RDF,    /* analysis_payload.h describes these three */
    REPORT_MSD,
    REPORT_PROFILE,
    REPORT_FRAME,     /* with atoms; for a DCD file, as narrow_atoms leaves them */
    REPORT_STAGE_END, /* after the stage's last thermo row */
    REPORT_FINAL,     /* with atoms and their forces, after the last stage's end */
};

/* Totals of the system, in the run's units. */
struct thermo {
    double temperature, potential_energy, kinetic_energy, conserved;
    double pressure[6]; /* xx yy zz xy xz yz, with the kinetic part */
    int64_t collisions;
};

struct report {
    enum report_kind kind;
    int64_t step;
    int stage; /* counts from 0 */
    double time;
    struct box box;
    const void *payload; /* unaligned */
    size_t payload_size;
    const struct columns *atoms; /* all of them, in order of id; or NULL */
};

/* Counts of work done, for summary.json. They depend on the layout, and are no part of a result. */
enum tally {
    TALLY_LIST_BUILDS,
    TALLY_CELL_CROSSINGS,
    TALLY_CELL_SEARCHES,
    TALLY_CELLS_SEARCHED,
    TALLY_WINDOWS,
    TALLY_WINDOWS_REDONE,
    TALLY_COUNT,
};

#endif
