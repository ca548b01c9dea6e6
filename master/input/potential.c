/* The `potential` of a run file. A branch without one keeps its checkpoint's. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "master/input/loader.h"
#include "master/potentials/potential_file.h"

#define SYSTEM_POTENTIALS "/usr/share/lammps/potentials"

/* The run file's entry for each two species, both ways round; or NULL. */
struct pairs {
    const struct node *all, *of[MAX_SPECIES][MAX_SPECIES];
};

static bool has_type(const struct loader *load, const char *type)
{
    return strcmp(load->job->potential.type, type) == 0;
}

bool potential_read_type(struct loader *load)
{
    struct job *job = load->job;
    const struct node *node = node_find(load->root, "potential"), *type = node_find(node, "type");
    if (node == NULL && !is_branch(load))
        return refuse(load->root, "`potential` is missing from the run file; add one, such as `potential: "
                                  "{type: eam, file: Cu_u3.eam}`");
    snprintf(job->potential.type, NAME_SIZE, "%s", node != NULL ? type->text : load->parent.potential.type);
    if (is_branch(load) && job_has_hard_spheres(job) != job_has_hard_spheres(&load->parent))
        return refuse(type, "a branch cannot change between hard spheres and forces; start from that run's "
                            "final.xyz instead");
    if (!job_has_hard_spheres(job))
        return true;
    const struct node *precision = node_given(load->root, "precision");
    job->precision = PRECISION_DOUBLE;
    return precision == NULL || precision->integer == PRECISION_DOUBLE ||
           refuse(precision, "hard spheres are always computed in double precision; remove `precision`");
}

/* A name may itself hold a hyphen, as Cl- does, so every hyphen is tried. */
static bool split_pair(const struct loader *load, const struct node *entry, int *i, int *j)
{
    const char *key = entry->key, *hyphen = strchr(key, '-');
    if (hyphen == NULL)
        return refuse(entry, "`%.60s` is no pair; write two species with a hyphen between, as `%s-%s`", key,
                      load->job->species[0].name, load->job->species[0].name);
    for (; hyphen != NULL; hyphen = strchr(hyphen + 1, '-')) {
        char first[NAME_SIZE + 1];
        snprintf(first, sizeof first, "%.*s", (int)(hyphen - key), key);
        if (species_named(load, entry, first, i) && species_named(load, entry, hyphen + 1, j))
            return true;
    }
    return false;
}

static bool find_pairs(const struct loader *load, const struct node *node, struct pairs *pairs)
{
    const struct job *job = load->job;
    bool tabulated = has_type(load, "table");
    pairs->all = node_find(node, "pairs");
    FOR_EACH (entry, pairs->all) {
        int i = 0, j = 0;
        if (!split_pair(load, entry, &i, &j))
            return false;
        if (pairs->of[i][j] != NULL)
            return refuse(entry, "the pair `%s` is repeated; it is also on line %zu, so remove one",
                          entry->key, pairs->of[i][j]->line);
        if (tabulated != (entry->kind == NODE_SCALAR))
            return refuse(entry, "`%s` must be %s", entry->key,
                          tabulated              ? "the keyword of a section of the table file"
                          : has_type(load, "lj") ? "a map {epsilon: ..., sigma: ...}"
                                                 : "a map {d0: ..., alpha: ..., r0: ...}");
        pairs->of[i][j] = pairs->of[j][i] = entry;
    }
    for (int i = 0; i < job->species_count; i++)
        for (int j = i; j < job->species_count; j++)
            if (pairs->of[i][j] == NULL && (i == j || !has_type(load, "lj")))
                return refuse(pairs->all, "the pair `%s-%s` is missing from `pairs`; add it",
                              job->species[i].name, job->species[j].name);
    return true;
}

/* Pairs that are left out get the mean of the like pairs: geometric for epsilon, else arithmetic. */
static double *fill_matrix(struct job *job, const struct pairs *pairs, const char *name, double otherwise)
{
    int count = job->species_count;
    double *matrix = columns_values(&job->potential.parameters, name, TYPE_F64, (size_t)count * count);
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < count; j++) {
            double a = number_or(pairs->of[i][i], name, otherwise);
            double b = number_or(pairs->of[j][j], name, otherwise);
            double mixed = strcmp(name, "epsilon") == 0 ? sqrt(a * b) : (a + b) / 2;
            matrix[i * count + j] = pairs->of[i][j] ? number_or(pairs->of[i][j], name, otherwise) : mixed;
        }
    }
    return matrix;
}

static bool read_formula(struct loader *load, const struct node *node)
{
    struct job *job = load->job;
    struct potential *potential = &job->potential;
    struct pairs pairs = {0};
    if (!find_pairs(load, node, &pairs))
        return false;
    FOR_EACH (entry, pairs.all)
        if (node_find(entry, "cutoff") == NULL && node_find(node, "cutoff") == NULL)
            return refuse(node, "`cutoff` is missing from `potential`; add it there, or to every pair");
    FOR_EACH (parameter, pairs.of[0][0]) /* validation has made sure that it has them all */
        if (strcmp(parameter->key, "cutoff") != 0)
            fill_matrix(job, &pairs, parameter->key, 0);
    const double *cutoffs = fill_matrix(job, &pairs, "cutoff", number_or(node, "cutoff", 0));
    for (int k = 0; k < job->species_count * job->species_count; k++)
        potential->cutoff = fmax(potential->cutoff, cutoffs[k]);

    const struct node *tail = node_find(node, "tail");
    potential->shift = node_find(node, "shift")->integer;
    potential->tail = tail != NULL && tail->integer;
    for (int axis = 0; potential->tail && axis < 3; axis++)
        if (load->box->boundary[axis] != BOUNDARY_PERIODIC)
            return refuse(tail, "the tail correction is for a uniform fluid in a 3-D periodic box; remove "
                                "`tail`");
    return true;
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

/* NULL if it is nowhere. The caller frees it. */
static char *find_file(const struct node *file)
{
    const char *listed = getenv("LAMMPS_POTENTIALS");
    char *folders = text_new("%s:" SYSTEM_POTENTIALS, listed != NULL ? listed : ""), *rest = NULL;
    char *path = resolve_path(file);
    for (char *folder = strtok_r(folders, ":", &rest); path != NULL && !is_file(path);
         folder = strtok_r(NULL, ":", &rest)) {
        free(path);
        path = folder != NULL && file->text[0] != '/' ? text_new("%s/%s", folder, file->text) : NULL;
    }
    free(folders);
    return path;
}

static bool read_file(struct loader *load, const struct node *node)
{
    struct job *job = load->job;
    const char *keywords[MAX_SPECIES * MAX_SPECIES] = {0}, *elements[MAX_SPECIES] = {0};
    if (has_type(load, "table")) {
        struct pairs pairs = {0};
        if (!find_pairs(load, node, &pairs))
            return false;
        for (int k = 0; k < job->species_count * job->species_count; k++)
            keywords[k] = pairs.of[k / job->species_count][k % job->species_count]->text;
        job->potential.cutoff = number_or(node, "cutoff", 0);
    }
    FOR_EACH (entry, node_find(node, "elements")) {
        int species = 0;
        if (!species_named(load, entry, entry->key, &species))
            return false;
        elements[species] = entry->text;
    }

    const struct node *file = node_find(node, "file");
    char *path = find_file(file);
    load->input->lacks_file = path == NULL;
    if (path == NULL)
        return refuse(file,
                      "there is no potential file `%s` beside the run file, in $LAMMPS_POTENTIALS or "
                      "in " SYSTEM_POTENTIALS " (Debian's lammps-data package)",
                      file->text);
    struct error note = {""};
    struct potential_request request = {.path = path, .keywords = keywords, .elements = elements};
    bool ok = potential_file_read(&request, job, &note, load->err);
    if (ok && note.text[0] != '\0')
        add_note(load, "%s", note.text);
    free(path);
    return ok;
}

bool potential_read(struct loader *load)
{
    struct potential *potential = &load->job->potential;
    const struct node *node = node_find(load->root, "potential");
    if (node == NULL) {
        *potential = load->parent.potential;
        potential->parameters = (struct columns){0};
        columns_copy(&potential->parameters, &load->parent.potential.parameters);
        return true;
    }
    if (job_has_hard_spheres(load->job)) {
        potential->cells = (enum cell_grid)node_find(node, "cells")->integer;
        potential->spheres_per_cell = number_or(node, "spheres_per_cell", 0);
        return true;
    }
    return node_find(node, "file") != NULL ? read_file(load, node) : read_formula(load, node);
}
