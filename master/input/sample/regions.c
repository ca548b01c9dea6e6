/* Regions. As in LAMMPS, one includes its surface, and does not reach through a periodic boundary. */
#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "master/input/sample/sample.h"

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

uint32_t *region_select(const struct loader *load, const struct node *node, bool inside, size_t *count)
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
        present_position(load->box, atoms, age, i, at, (int32_t[3]){0});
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

bool region_matches(const struct loader *load, const struct node *node, const struct node *other, bool *same)
{
    struct region ours, theirs;
    if (!read_region(load, node, &ours))
        return false;
    *same = other != NULL && read_region(load, other, &theirs) && same_region(&ours, &theirs);
    return true;
}
