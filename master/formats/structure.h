/* Reads atoms from a LAMMPS data file, a LAMMPS dump, or extended or plain XYZ, gzipped or not. */
#ifndef MASTER_FORMATS_STRUCTURE_H
#define MASTER_FORMATS_STRUCTURE_H

#include "common/atoms.h"
#include "common/box.h"
#include "common/job.h"

enum { FRAME_ONLY = -2, FRAME_LAST = -1 };
enum velocity_unit { VELOCITY_UNSTATED, VELOCITY_A_PER_PS, VELOCITY_A_PER_FS };

struct structure_request {
    const char *path;
    enum unit_system units;
    int64_t frame; /* from 0; FRAME_ONLY refuses a file with several */
    enum velocity_unit velocity_unit;
    bool is_flat;          /* a dump may then leave out its z columns */
    bool skip_velocities;  /* they will be drawn, so their unit does not matter */
    size_t listed_species; /* how many the run file lists for the file; tells types from atomic numbers */
    int64_t most_atoms;    /* a larger count is refused before anything is allocated */
};

struct structure {
    /* The five usual columns, in the order of the file, and COLUMN_DIAMETER if the file has one. Velocities
     * are in the run's units. Positions are not wrapped. */
    struct columns atoms;
    size_t *line; /* of each atom, for messages */
    /* A name is "" for a type that the file only numbers, and a mass 0 if the file gives none. Numbered types
     * keep their order, unused ones too. */
    struct species species[MAX_SPECIES];
    int species_count;
    bool names_are_guessed;  /* from comments, which may be anything */
    bool names_may_be_unset; /* from a dump's elements beside its types, which LAMMPS presets to C */
    /* The velocity column holds mass times velocity, since the file gives no masses to divide by. */
    bool holds_momenta;
    struct box box;   /* 3-D; periodic or open as the file says, else periodic with a cell and open without */
    bool has_cell;    /* if not, the box has no edges */
    const char *note; /* for the user, on something in the file that is not used; may be NULL */
    bool was_rotated; /* with every vector, to bring the cell into the form of box.h */
};

bool structure_read(const struct structure_request *request, struct structure *out, struct error *err);
void structure_free(struct structure *structure);

#endif
