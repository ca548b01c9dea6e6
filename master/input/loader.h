/* What the parts of input_load share. The run file has been validated against the table of keys, so they
 * check only what involves several values. Each returns false after setting the error. */
#ifndef MASTER_INPUT_LOADER_H
#define MASTER_INPUT_LOADER_H

#include "master/input/input.h"
#include "master/input/syntax/document.h"

/* I64: an atom's line in its structure file. It is there only while loading. */
#define COLUMN_LINE "line"

struct loader {
    const struct node *root, *source; /* the second is `atoms` */
    struct input *input;
    struct job *job; /* these three point into `input` */
    struct box *box;
    struct columns *atoms;
    struct error *err;

    char *structure_path;
    bool holds_momenta;  /* in place of velocities, until the masses are known */
    bool has_no_edge[3]; /* the source gives the box no length along this axis */
    struct job parent;   /* of a branch; else it has no stages */
};

/* ---- loader.c ---- */

void add_note(struct loader *load, const char *format, ...) PRINTF_LIKE(2);
/* A path from the run file, as seen from the current folder. The caller frees it. */
char *resolve_path(const struct node *path);
double number_or(const struct node *map, const char *key, double otherwise);
/* `name` is x, y or z, and `node` is where it stands. */
bool read_axis(const struct loader *load, const struct node *node, const char *name, int *axis);
bool read_vector(const struct loader *load, const struct node *list, double out[3]);
/* One count for all of the first `axes` axes, or one for each; the others get 1. */
bool read_repeats(const struct node *list, int axes, int64_t out[3]);
/* Overrides the box's boundaries with the run file's. */
bool read_boundary(struct loader *load);

static inline bool is_branch(const struct loader *load)
{
    return load->parent.stage_count > 0;
}

/* ---- capacity.c ---- */

int64_t most_atoms(void);
/* `node` is what asks for that many. */
bool check_atom_count(const struct node *node, double count);
/* Whether the box suits the potential's cutoff. */
bool check_box_size(struct loader *load);
/* For hard spheres, the largest of which is that wide. */
bool check_sphere_box(const struct loader *load, const struct node *node, double diameter);

/* ---- species.c ---- */

int species_find(const struct job *job, const char *name); /* -1 if there is none */
/* Finds it or adds it. `node` takes the blame. */
bool species_add(struct loader *load, const struct node *node, const char *name, int *index);
/* Finds it, or refuses and lists those that there are. */
bool species_named(const struct loader *load, const struct node *node, const char *name, int *index);
/* A key of a species in the run file's `species`, or NULL. */
const struct node *species_setting(const struct loader *load, int species, const char *key);
/* Adds those that the run file names, with the masses that it gives. */
bool species_declare(struct loader *load);
bool species_complete_masses(struct loader *load);
bool species_count_atoms(struct loader *load);

/* ---- The rest of the job, in the order in which it is read ---- */

bool potential_read_type(struct loader *load);
bool potential_read(struct loader *load);
/* Replaces the default where mixed precision is too coarse. The species have to be counted. */
void precision_choose(struct loader *load);
bool stages_read(struct loader *load);
/* Applies the run's `output`, and then the stage's own, to stage->output. */
bool output_read(struct loader *load, const struct node *stage_node, struct stage *stage);

#endif
