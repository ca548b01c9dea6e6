/* Regions, and the edits and groups that use them. As in LAMMPS, a region includes its surface, and does not
 * reach through a periodic boundary. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "master/input/sample/sample.h"
#include "master/input/syntax/keys.h"

/* Of the box's size. Lattice sites that are meant to lie on a surface do so only to rounding. */
#define SURFACE_SLACK 1e-10

/* Holds the points within `radius` of the centre, measured along the axes of weight 1. */
struct round {
    double centre[3], weight[3], radius;
};

/* The shapes that are not given hold every point. */
struct region {
    double low[3], high[3];
    struct round rounds[2];
    double point[3], normal[3];
    double slack;
    bool outside;
    uint32_t species;
};

static bool read_point(const struct loader *load, const struct node *list, double out[3])
{
    box_from_fraction(load->box, (double[3]){0.5, 0.5, load->box->dimensions == 3 ? 0.5 : 0}, out);
    return list == NULL || read_vector(load, list, out);
}

static bool read_round(const struct loader *load, const struct node *node, struct round *round)
{
    const struct node *along = node_find(node, "axis");
    for (int axis = 0; node != NULL && axis < 3; axis++)
        round->weight[axis] = along == NULL || along->integer != axis;
    round->radius = number_or(node, "radius", 0);
    return read_point(load, node_find(node, "centre"), round->centre);
}

static bool read_half_space(const struct loader *load, const struct node *node, struct region *region)
{
    double *normal = region->normal;
    if (!read_point(load, node_find(node, "point"), region->point) ||
        !read_vector(load, node_find(node, "normal"), normal))
        return false;
    double length = sqrt(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);
    if (length == 0)
        return refuse(node, "the `normal` is zero; give the direction in which the region lies");
    for (int axis = 0; axis < 3; axis++)
        normal[axis] /= length;
    return true;
}

static bool read_region(const struct loader *load, const struct node *node, struct region *region)
{
    const struct box *box = load->box;
    const struct node *species = node_find(node, "species"), *half_space = node_find(node, "half_space");
    *region = (struct region){.low = {-INFINITY, -INFINITY, -INFINITY},
                              .high = {INFINITY, INFINITY, INFINITY},
                              .slack = SURFACE_SLACK * (box->cell[0][0] + box->cell[1][1] + box->cell[2][2]),
                              .outside = node_find(node, "outside")->integer,
                              .species = species != NULL ? 0 : UINT32_MAX};
    if (node->count == 1) /* `outside` has a default */
        return refuse(node, "`%s` needs a block, sphere, cylinder, half_space or species", node->key);
    int index = 0;
    FOR_EACH (item, species) {
        if (!species_named(load, item, item->text, &index))
            return false;
        region->species |= 1U << index;
    }
    const struct node *block = node_find(node, "block");
    if (block != NULL && block->count == 0)
        return refuse(block, "`block` limits no axis; give a range, as {z: [0, 5]}");
    FOR_EACH (range, block) {
        if (!read_axis(load, range, range->key, &index))
            return false;
        region->low[index] = range->first->number;
        region->high[index] = range->last->number;
        if (region->low[index] > region->high[index])
            return refuse(range, "the range along %s runs backwards; write it as [low, high]", range->key);
    }
    return read_round(load, node_find(node, "sphere"), &region->rounds[0]) &&
           read_round(load, node_find(node, "cylinder"), &region->rounds[1]) &&
           (half_space == NULL || read_half_space(load, half_space, region));
}

static bool shapes_hold(const struct region *region, const double at[3])
{
    double height = 0, squares[2] = {0};
    for (int axis = 0; axis < 3; axis++) {
        if (at[axis] < region->low[axis] - region->slack || at[axis] > region->high[axis] + region->slack)
            return false;
        height += (at[axis] - region->point[axis]) * region->normal[axis];
        for (int r = 0; r < 2; r++) {
            double apart = at[axis] - region->rounds[r].centre[axis];
            squares[r] += region->rounds[r].weight[axis] * apart * apart;
        }
    }
    return height >= -region->slack && sqrt(squares[0]) <= region->rounds[0].radius + region->slack &&
           sqrt(squares[1]) <= region->rounds[1].radius + region->slack;
}

/* Where a hard sphere of a checkpoint is now. */
static void present_position(const struct loader *load, struct atom_view atoms, const double *age, size_t row,
                             double out[3])
{
    for (int axis = 0; axis < 3; axis++)
        out[axis] = atoms.position[row][axis] + (age != NULL ? atoms.velocity[row][axis] * age[row] : 0);
    if (age != NULL)
        box_wrap(load->box, out, (int32_t[3]){0});
}

/* Lists the rows in the region, or those that are not. The caller frees the list. NULL on failure, which a
 * region without an atom is. */
static uint32_t *select_rows(const struct loader *load, const struct node *node, bool inside, size_t *count)
{
    struct region region;
    if (!read_region(load, node, &region))
        return NULL;
    struct atom_view atoms = atoms_view(load->atoms);
    const double *age = columns_data(load->atoms, COLUMN_AGE);
    uint32_t *rows = reallocate(NULL, atoms.count, sizeof *rows);
    *count = 0;
    for (size_t i = 0; i < atoms.count; i++) {
        double at[3];
        present_position(load, atoms, age, i, at);
        if (((region.species >> atoms.species[i] & 1) && shapes_hold(&region, at) != region.outside) ==
            inside)
            rows[(*count)++] = (uint32_t)i;
    }
    if (*count != (inside ? 0 : atoms.count))
        return rows;
    free(rows);
    double far[3];
    const double *origin = load->box->origin;
    box_from_fraction(load->box, (double[3]){1, 1, 1}, far);
    refuse(node,
           "the region of `%s` holds no atom; the box runs from (%.6g, %.6g, %.6g) to (%.6g, %.6g, %.6g), "
           "in %s",
           node->key, origin[0], origin[1], origin[2], far[0], far[1], far[2],
           units_of(load->job->units)->length_name);
    return NULL;
}

static bool retype(struct loader *load, const uint32_t *rows, size_t count, int species)
{
    struct atom_view atoms = atoms_view(load->atoms);
    double *diameter = full_diameters(load);
    for (size_t k = 0; k < count; k++) {
        atoms.species[rows[k]] = (uint8_t)species;
        if (diameter != NULL && !diameter_of(load, species, atoms.id[rows[k]], &diameter[rows[k]]))
            return false;
    }
    return true;
}

static bool apply_edit(struct loader *load, const struct node *edit)
{
    const struct node *to = node_find(edit, "to"), *region = edit->first == to ? edit->last : edit->first;
    size_t count = 0;
    uint32_t *rows = select_rows(load, region, strcmp(region->key, "delete") != 0, &count);
    if (rows == NULL)
        return false;
    bool ok = count > 0 || refuse(region, "this deletes every atom; make the region smaller");
    if (ok && to != NULL)
        ok = retype(load, rows, count, species_find(load->job, to->text));
    else if (ok)
        columns_select(load->atoms, rows, count);
    free(rows);
    return ok;
}

bool edits_apply(struct loader *load)
{
    FOR_EACH (edit, node_find(load->source, "edit"))
        if (!apply_edit(load, edit))
            return false;
    /* A file's atoms keep their ids, and others close the gaps. */
    struct atom_view atoms = atoms_view(load->atoms);
    for (size_t i = 0; load->structure_path == NULL && i < atoms.count; i++)
        atoms.id[i] = (int32_t)(i + 1);
    return true;
}

int group_find(const struct job *job, const char *name)
{
    for (int g = 0; g < job->group_count; g++)
        if (strcmp(job->groups[g].name, name) == 0)
            return g;
    return -1;
}

static bool same_vector(const double a[3], const double b[3])
{
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

static bool same_region(const struct region *a, const struct region *b)
{
    for (const struct round *p = a->rounds, *q = b->rounds; p < a->rounds + COUNT_OF(a->rounds); p++, q++)
        if (!same_vector(p->centre, q->centre) || !same_vector(p->weight, q->weight) ||
            p->radius != q->radius)
            return false;
    return same_vector(a->low, b->low) && same_vector(a->high, b->high) && same_vector(a->point, b->point) &&
           same_vector(a->normal, b->normal) && a->outside == b->outside && a->species == b->species;
}

/* A branch's run file is often a copy of its parent's, so it may repeat a group. It cannot change one. */
static bool check_inherited_group(const struct loader *load, const struct node *entry)
{
    struct region ours, parents;
    if (!read_region(load, entry, &ours))
        return false;
    struct document document;
    struct error ignored;
    const char *text = load->parent.source != NULL ? load->parent.source : "";
    const struct node *defined = NULL;
    if (document_parse(&document, "", text, strlen(text), &ignored) && document_validate(&document))
        defined = node_find(node_find(document.root, "groups"), entry->key);
    bool same = defined != NULL && read_region(load, defined, &parents) && same_region(&ours, &parents);
    document_free(&document);
    return same ||
           refuse(entry,
                  "the checkpoint already has a group `%s`, and not by this region; remove it to keep "
                  "those atoms, or give this one another name",
                  entry->key);
}

static bool add_group(struct loader *load, const struct node *entry)
{
    struct job *job = load->job;
    if (group_find(job, entry->key) >= 0)
        return check_inherited_group(load, entry);
    if (job->group_count == MAX_GROUPS)
        return refuse(entry, "with the checkpoint's, there are more than %d groups; use fewer", MAX_GROUPS);
    size_t count = 0;
    uint32_t *rows = select_rows(load, entry, true, &count);
    if (rows == NULL)
        return false;
    int32_t *groups = columns_ensure(load->atoms, COLUMN_GROUPS, TYPE_I32, 1);
    for (size_t k = 0; k < count; k++)
        groups[rows[k]] |= 1 << job->group_count;
    free(rows);
    struct group *group = &job->groups[job->group_count++];
    snprintf(group->name, sizeof group->name, "%s", entry->key);
    group->count = (int64_t)count;
    return true;
}

/* In order of name, so that the order of the keys makes no difference. */
bool groups_read(struct loader *load)
{
    for (const char *done = "";;) {
        const struct node *next = NULL;
        FOR_EACH (entry, node_find(load->root, "groups"))
            if (strcmp(entry->key, done) > 0 && (next == NULL || strcmp(entry->key, next->key) < 0))
                next = entry;
        if (next == NULL || !add_group(load, next))
            return next == NULL;
        done = next->key;
    }
}

int64_t count_free_atoms(const struct loader *load, const struct stage *stage)
{
    const int32_t *groups = columns_data(load->atoms, COLUMN_GROUPS);
    int32_t driven = 0, needed = stage->thermostat_group == WHOLE_SYSTEM ? 0 : 1 << stage->thermostat_group;
    for (int g = 0; g < MAX_GROUPS; g++)
        driven |= (int32_t)stage->driven[g] << g;
    int64_t count = (int64_t)load->atoms->rows;
    for (size_t i = 0; (driven | needed) != 0 && i < load->atoms->rows; i++)
        count -= (groups[i] & driven) != 0 || (groups[i] & needed) != needed;
    return count;
}
