/* The first atoms and the box: one of four sources, then cuts and checks. */
#ifndef MASTER_INPUT_SAMPLE_SAMPLE_H
#define MASTER_INPUT_SAMPLE_SAMPLE_H

#include "master/input/loader.h"

/* ---- The sources. Each sets the box with its boundaries, and the atoms in order of id. ---- */

bool lattice_build(struct loader *load);
bool random_build(struct loader *load);
bool structure_load(struct loader *load);
/* Also takes over the species, the groups and the state, and keeps the job as load->parent. */
bool branch_read(struct loader *load);
/* For a branch without stages: the checkpoint's remaining ones. */
bool branch_take_stages(struct loader *load);
/* For one with stages: the first either carries on the checkpoint's, or begins afresh. */
void branch_join_stages(struct loader *load);

/* ---- filling.c: what lattices and random points share ---- */

/* Makes `count` atoms, numbered from 1, with their species and diameters. Atom i is on sublattice
 * sublattice[i % sites], of `sublattices`. */
bool fill_atoms(struct loader *load, size_t count, const uint8_t *sublattice, size_t sites, int sublattices);
/* The one of `constant`, `density` and `packing` that is given, or else `otherwise` if that is not NULL. */
bool find_size(const struct loader *load, const struct node *otherwise, const struct node **size);
/* What a `density` or a `packing` asks for. */
double volume_for(const struct loader *load, const struct node *size);
/* The square root in 2-D, else the cube root. */
double dimension_root(const struct box *box, double value);

/* ---- diameters.c ---- */

struct sphere_sizes {
    double packing, largest, volume; /* at full size; the last is of all spheres together */
    bool are_points;                 /* they have yet to grow */
};

/* A hard sphere's diameter depends on its species and its id. */
bool diameter_of(const struct loader *load, int species, int32_t id, double *out);
/* Gives every hard sphere one. Those that a structure file gave must agree with the run file. */
bool diameters_set(struct loader *load);
/* The column of full diameters, or NULL without hard spheres. */
double *full_diameters(const struct loader *load);
struct sphere_sizes measure_spheres(const struct loader *load);
/* Checks the spread of diameters and masses, and sets the potential's cutoff. */
bool check_spheres(struct loader *load);

/* ---- shape.c ---- */

/* Fits the box, wraps, replicates, adds vacuum, and applies the edits. */
bool sample_shape(struct loader *load);
/* Refuses atom `row`, at its line of the structure file if it has one. */
bool refuse_atom(const struct loader *load, size_t row, const char *format, ...) PRINTF_LIKE(3);

/* ---- regions.c, and edits.c and groups.c, which use them ---- */

/* Lists the rows in the region, or those that are not. The caller frees the list. NULL on failure, which a
 * region without an atom is. */
uint32_t *region_select(const struct loader *load, const struct node *node, bool inside, size_t *count);
/* Fails only for a fault in `node`. `other` may be NULL. */
bool region_matches(const struct loader *load, const struct node *node, const struct node *other, bool *same);
bool edits_apply(struct loader *load);
bool groups_read(struct loader *load);
int group_find(const struct job *job, const char *name); /* -1 if there is none */
/* Those that are neither frozen nor moved, and are in the thermostat's group. */
int64_t count_free_atoms(const struct loader *load, const struct stage *stage);

/* ---- contacts.c and velocities.c ---- */

/* Refuses atoms that coincide, spheres that overlap, and either beyond a wall. */
bool check_contacts(struct loader *load);
bool velocities_set(struct loader *load);
/* A checkpoint has hard spheres where they last collided, `age` ago; that is NULL for other atoms. Adds the
 * boundaries crossed since then to `image`. */
void present_position(const struct box *box, struct atom_view atoms, const double *age, size_t row,
                      double out[3], int32_t image[3]);

#endif
