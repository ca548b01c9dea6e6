/* The resolved input: all that decides a result, apart from the atoms and the box. Defaults are filled in,
 * and values are in the run's units. Workers get it in a message, and checkpoints embed it. */
#ifndef COMMON_JOB_H
#define COMMON_JOB_H

#include "common/columns.h"
#include "common/error.h"
#include "common/units.h"

enum { NAME_SIZE = 32, MAX_SPECIES = 32, MAX_GROUPS = 16, MAX_STAGES = 10000 };

struct species {
    char name[NAME_SIZE];
    double mass;
    int64_t count;
};

/* Membership is fixed at the start, and is in the atoms' groups column. */
struct group {
    char name[NAME_SIZE];
    int64_t count;
};

enum precision { PRECISION_MIXED, PRECISION_DOUBLE };
enum cell_grid { CELLS_AUTO, CELLS_PLAIN, CELLS_STAGGERED };

struct potential {
    char type[NAME_SIZE]; /* lj, morse, table, eam, tersoff, sw or hard-spheres */
    double cutoff;        /* the longest; for hard spheres, the largest diameter */
    bool shift, tail;
    /* One row of F64 columns. lj has "epsilon" and "sigma", and morse "d0", "alpha" and "r0"; both have
     * "cutoff". Each is a symmetric species x species matrix. potential_tables.h describes the others. */
    struct columns parameters;
    enum cell_grid cells;    /* hard spheres; changes speed only */
    double spheres_per_cell; /* likewise; 0 for neighbour lists */
};

enum trajectory_format { FORMAT_XYZ, FORMAT_DUMP, FORMAT_DCD };

/* What a frame holds besides ids, species and positions. */
enum frame_content {
    FRAME_VELOCITIES = 1,
    FRAME_FORCES = 2,
    FRAME_UNWRAPPED = 4,
    FRAME_ENERGY = 8,
    FRAME_STRESS = 16,
};

/* An `every` of 0 means never. */
struct output {
    struct {
        int64_t every;
    } thermo, msd, snapshot;
    struct {
        int64_t every;
        enum trajectory_format format;
        unsigned content;
    } trajectory;
    struct {
        int64_t every;
        int bins;
        double max;
    } rdf;
    struct {
        int64_t every;
        int bins, axis;
    } profile;
};

enum stage_type { STAGE_NVE, STAGE_NVT, STAGE_NPT, STAGE_MINIMIZE, STAGE_GROW };
/* The last two are for hard spheres. */
enum thermostat {
    THERMOSTAT_BUSSI,
    THERMOSTAT_LANGEVIN,
    THERMOSTAT_NOSE_HOOVER,
    THERMOSTAT_RESCALE,
    THERMOSTAT_REDRAW,
};
enum coupling { COUPLING_FIXED, COUPLING_ISO, COUPLING_ANISO };

enum { WHOLE_SYSTEM = -1 };

struct stage {
    enum stage_type type;
    int64_t steps; /* for minimize and grow, the most that it may take */
    double timestep;
    struct output output;

    double temperature[2]; /* at the stage's start and end */
    enum thermostat thermostat;
    double tau;
    int thermostat_group; /* or WHOLE_SYSTEM */

    enum coupling coupling; /* of npt's barostat, or of minimize's box */
    bool held[3];           /* the axes that follow the pressure */
    double pressure[3];
    double pressure_tau;
    double deform[3]; /* engineering strain in unit time, from the stage's first box */

    /* A driven group moves at its velocity whatever the forces; a frozen one is driven at zero. An atom in
     * several follows the last. */
    bool driven[MAX_GROUPS];
    double velocity[MAX_GROUPS][3];

    double force; /* minimize ends when no atom's force is larger */
    double packing,
        rate; /* grow: the target, and the growth of a diameter in unit time over its first size */
};

struct job {
    enum unit_system units;
    uint64_t seed;
    enum precision precision;
    int64_t atom_count;
    uint64_t start_digest; /* of the first atoms and box, so that a resume notices other ones */
    int species_count, group_count, stage_count;
    struct species species[MAX_SPECIES];
    struct group groups[MAX_GROUPS];
    struct potential potential;
    struct stage *stages;
    char *source; /* the run file's text, for the record; may be NULL */
};

void job_free(struct job *job);
bool job_has_hard_spheres(const struct job *job);

/* Fields are stored by name, so an older release's job still decodes. The enums above are stored as numbers:
 * append only. Decoding overwrites `job` without freeing it, and leaves it empty on failure. */
void job_encode(const struct job *job, struct bytes *out);
bool job_decode(struct job *job, struct reader *in, struct error *err);

/* The name of something that differs and bears on a result, or NULL. The first leaves out the stages. */
const char *job_difference(const struct job *a, const struct job *b);
const char *stage_difference(const struct stage *a, const struct stage *b);

#endif
