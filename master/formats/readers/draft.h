/* A structure while it is being read: what the three readers fill in, and the steps that they share. */
#ifndef MASTER_FORMATS_READERS_DRAFT_H
#define MASTER_FORMATS_READERS_DRAFT_H

#include "master/formats/lines.h"
#include "master/formats/structure.h"

/* What a format says of its velocities' unit. */
enum velocity_source {
    VELOCITIES_IN_RUN_UNITS,
    VELOCITIES_IN_UNKNOWN_UNITS,
    VELOCITIES_PER_FEMTOSECOND,
    VELOCITIES_AS_ASE_MOMENTA,
};

struct draft {
    const struct structure_request *request;
    struct lines in;
    struct structure out; /* its cell is any three edges until the end */

    int64_t promised; /* atoms */
    size_t promise_line, cell_line, columns_line;
    size_t count;           /* read so far */
    struct atom_view atoms; /* with room for more */
    double *diameter;
    size_t units_line; /* 0 unless the file names its units */
    bool has_diameters;
    bool positions_are_fractions;
    bool types_are_fixed; /* by a data file's header */
    bool types_are_numbered, masses_conflict, ids_are_zero;
    /* If numbers may be types or atomic numbers, each gets the next species until draft_settle_numbers. */
    bool numbers_may_be_elements;
    int number_of[MAX_SPECIES];
    enum velocity_source velocities;

    /* Chains of rows, found by id. Links are a row plus one. */
    uint32_t *first_link, *next_link;
    int bucket_bits;
};

void draft_free(struct draft *draft);
/* Reads the line's next word as the number of atoms. */
bool draft_read_count(struct draft *draft);
/* Fails unless that many can be run. */
bool draft_check_count(struct draft *draft);
/* Adds an atom at rest at zero, with the next id in order and the first species. Returns its row. */
size_t draft_add_atom(struct draft *draft);
/* Fails if the word names one of LAMMPS's unit systems, and not the run's. */
bool draft_check_units(struct draft *draft, const char *word);

/* The species of a number or a name, which is added if it is new and the types are not fixed. */
bool draft_find_species(struct draft *draft, const char *word, int *species);
/* These fail if the species already has another. */
bool draft_name_species(struct draft *draft, int species, const char *name);
bool draft_set_mass(struct draft *draft, int species, double mass);

/* Once all atoms are read: makes the numbers of `number_of` types, or else elements. */
void draft_settle_numbers(struct draft *draft);
/* Once all atoms are read. Fails if an id is repeated. */
bool draft_index_ids(struct draft *draft);
bool draft_find_id(const struct draft *draft, int32_t id, size_t *row);

/* Fails at a line that was read earlier. */
#define draft_fail_at(draft, line, ...) ((draft)->in.number = (line), lines_fail(&(draft)->in, __VA_ARGS__))

/* cell.c: brings the cell into the form of box.h, and every vector with it. */
bool draft_orient(struct draft *draft);

#endif
