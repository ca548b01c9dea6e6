/* Crystals, in cells with right angles. Sites are whole numbers of twelfths of a cell, so that which of them
 * lie in a turned cell is decided exactly. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "master/input/sample/sample.h"

enum { PARTS = 12 };
#define ROOT_3 1.7320508075688772
#define IDEAL_C_OVER_A 1.632993161855452
/* In diameters: how far from a wall the outer layer of hard spheres is kept. */
#define WALL_MARGIN 0.5005

static const struct lattice {
    const char *name;
    int dimensions;
    bool is_hexagonal;
    int sites, sublattices; /* the sites of a sublattice stand together */
    int8_t site[8][3];
} lattices[] = {
    {"sc", 3, false, 1, 1, {{0, 0, 0}}},
    {"bcc", 3, false, 2, 2, {{0, 0, 0}, {6, 6, 6}}},
    {"fcc", 3, false, 4, 4, {{0, 0, 0}, {6, 6, 0}, {6, 0, 6}, {0, 6, 6}}},
    {"hcp", 3, true, 4, 2, {{0, 0, 0}, {6, 6, 0}, {6, 10, 6}, {0, 4, 6}}},
    {"diamond",
     3,
     false,
     8,
     2,
     {{0, 0, 0}, {0, 6, 6}, {6, 0, 6}, {6, 6, 0}, {3, 3, 3}, {3, 9, 9}, {9, 3, 9}, {9, 9, 3}}},
    {"square", 2, false, 1, 1, {{0, 0, 0}}},
    {"hex", 2, true, 2, 1, {{0, 0, 0}, {6, 6, 0}}},
    {"honeycomb", 2, true, 4, 2, {{0, 0, 0}, {6, 6, 0}, {0, 4, 0}, {6, 10, 0}}},
};

/* The smallest block that repeats along the box's axes. */
struct motif {
    int64_t edge[3][3]; /* in twelfths, along the crystal's axes */
    double length[3];   /* for a lattice constant of 1 */
    size_t sites, capacity, sublattice_capacity;
    vector3 *fraction;
    uint8_t *sublattice;
};

static int64_t dot(const int64_t a[3], const int64_t b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void cross(const int64_t a[3], const int64_t b[3], int64_t out[3])
{
    for (int k = 0; k < 3; k++)
        out[k] = a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3];
}

static void reduce(int64_t direction[3])
{
    int64_t divisor = 0;
    for (int k = 0; k < 3; k++)
        for (int64_t rest = llabs(direction[k]); rest != 0;) {
            int64_t remainder = divisor % rest;
            divisor = rest;
            rest = remainder;
        }
    for (int k = 0; k < 3 && divisor != 0; k++)
        direction[k] /= divisor;
}

static bool read_directions(const struct node *orient, const struct lattice *lattice, int64_t out[3][3])
{
    bool given[3] = {false, false, lattice->dimensions == 2};
    if (lattice->is_hexagonal)
        return refuse(orient, "only cubic and square lattices can be turned; remove `orient`");
    FOR_EACH (entry, orient) {
        int axis = entry->key[0] - 'x', count = 0;
        if (axis >= lattice->dimensions || entry->count != (size_t)lattice->dimensions)
            return refuse(entry, "a %s lattice is turned by directions of %d numbers, along %s",
                          lattice->name, lattice->dimensions,
                          lattice->dimensions == 2 ? "x and y" : "x, y and z");
        FOR_EACH (item, entry)
            out[axis][count++] = item->integer;
        given[axis] = true;
    }
    if (given[0] + given[1] + given[2] < 2)
        return refuse(orient,
                      "`orient` needs the directions along two axes, as {x: [1, 1, 0], z: [0, 0, 1]}");
    for (int axis = 0; axis < 3; axis++)
        if (!given[axis])
            cross(out[(axis + 1) % 3], out[(axis + 2) % 3], out[axis]);

    int64_t normal[3];
    cross(out[0], out[1], normal);
    if (dot(out[0], out[1]) != 0 || dot(out[0], out[2]) != 0 || dot(out[1], out[2]) != 0 ||
        dot(normal, out[2]) == 0)
        return refuse(orient, "the directions of `orient` must be at right angles, and not zero");
    return dot(normal, out[2]) > 0 ||
           refuse(orient, "the directions of `orient` are left-handed; reverse one of them");
}

/* Whether the crystal repeats after half of a direction. It does not where that swaps named sublattices. */
static bool half_repeats(const struct lattice *lattice, const int64_t direction[3], bool is_ordered)
{
    int per_sublattice = is_ordered ? lattice->sites / lattice->sublattices : lattice->sites;
    for (int s = 1; s < per_sublattice; s++) {
        bool lands = true;
        for (int k = 0; k < 3; k++)
            lands = lands && (direction[k] * PARTS / 2 - lattice->site[s][k]) % PARTS == 0;
        if (lands)
            return true;
    }
    return false;
}

static void add_sites(struct motif *motif, const struct lattice *lattice, const int64_t corner[3])
{
    for (int s = 0; s < lattice->sites; s++) {
        int64_t site[3];
        double fraction[3];
        bool inside = true;
        for (int k = 0; k < 3; k++)
            site[k] = corner[k] + lattice->site[s][k];
        for (int axis = 0; axis < 3 && inside; axis++) {
            int64_t along = dot(site, motif->edge[axis]), whole = dot(motif->edge[axis], motif->edge[axis]);
            inside = along >= 0 && along < whole;
            fraction[axis] = (double)along / (double)whole;
        }
        if (!inside)
            continue;
        GROW(motif->fraction, motif->capacity, motif->sites + 1);
        GROW(motif->sublattice, motif->sublattice_capacity, motif->sites + 1);
        memcpy(motif->fraction[motif->sites], fraction, sizeof fraction);
        motif->sublattice[motif->sites++] = (uint8_t)(s * lattice->sublattices / lattice->sites);
    }
}

static bool build_motif(const struct loader *load, const struct lattice *lattice, struct motif *motif)
{
    const struct node *orient = node_find(load->source, "orient");
    const struct node *ratio = node_find(load->source, "c_over_a"),
                      *species = node_find(load->source, "species");
    int64_t direction[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, low[3] = {0}, high[3] = {0}, corner[3];
    if (orient != NULL && !read_directions(orient, lattice, direction))
        return false;
    if (ratio != NULL && strcmp(lattice->name, "hcp") != 0)
        return refuse(ratio, "`c_over_a` applies only to hcp; remove it");

    bool is_ordered = species != NULL && species->kind == NODE_LIST && species->count > 1;
    for (int axis = 0; axis < 3; axis++) {
        reduce(direction[axis]);
        if (dot(direction[axis], direction[axis]) > 3 * 20 * 20)
            return refuse(orient, "the third direction has indices that are too high; use simpler ones");
        int64_t scale = half_repeats(lattice, direction[axis], is_ordered) ? PARTS / 2 : PARTS;
        for (int k = 0; k < 3; k++) {
            motif->edge[axis][k] = direction[axis][k] * scale;
            *(direction[axis][k] < 0 ? &low[k] : &high[k]) += direction[axis][k] * PARTS;
        }
        motif->length[axis] = sqrt((double)dot(motif->edge[axis], motif->edge[axis])) / PARTS;
    }
    if (lattice->is_hexagonal) {
        motif->length[1] = ROOT_3;
        motif->length[2] = lattice->dimensions == 3 ? number_or(load->source, "c_over_a", IDEAL_C_OVER_A) : 1;
    }
    for (corner[2] = low[2]; corner[2] <= high[2]; corner[2] += PARTS)
        for (corner[1] = low[1]; corner[1] <= high[1]; corner[1] += PARTS)
            for (corner[0] = low[0]; corner[0] <= high[0]; corner[0] += PARTS)
                add_sites(motif, lattice, corner);
    return true;
}

/* Sets the box's edge, and returns the spacing of the motifs along it. The first site stays at 0. Between
 * faces that are not periodic the crystal is centred, and squeezed if hard spheres would cross a wall. */
static double fit_axis(struct loader *load, const struct motif *motif, int axis, int64_t cells,
                       double spacing)
{
    struct box *box = load->box;
    double length = (double)cells * spacing, last = 0;
    box->cell[axis][axis] = length;
    if (box->boundary[axis] == BOUNDARY_PERIODIC)
        return spacing;
    for (size_t s = 0; s < motif->sites; s++)
        last = fmax(last, motif->fraction[s][axis]);
    last += (double)(cells - 1);
    double vacuum = number_or(node_find(load->source, "vacuum"), (char[]){(char)('x' + axis), 0}, 0);
    double room = length + vacuum - 2 * WALL_MARGIN * measure_spheres(load).largest;
    if (last * spacing > room && room > 0)
        spacing = room / last;
    box->origin[axis] = (last * spacing - length) / 2;
    return spacing;
}

static void place_sites(const struct motif *motif, const int64_t cells[3], const double spacing[3],
                        vector3 *position)
{
    int64_t at[3];
    for (at[2] = 0; at[2] < cells[2]; at[2]++)
        for (at[1] = 0; at[1] < cells[1]; at[1]++)
            for (at[0] = 0; at[0] < cells[0]; at[0]++)
                for (size_t s = 0; s < motif->sites; s++, position++)
                    for (int k = 0; k < 3; k++)
                        (*position)[k] = ((double)at[k] + motif->fraction[s][k]) * spacing[k];
}

static bool repeat_motif(struct loader *load, const struct lattice *lattice, const struct motif *motif)
{
    const struct node *repeats = node_find(load->source, "cells"), *size = NULL;
    int64_t cells[3];
    if (!read_repeats(repeats, lattice->dimensions, cells) || !find_size(load, NULL, &size))
        return false;
    bool by_constant = strcmp(size->key, "constant") == 0;
    if (load->has_no_edge[2] && !by_constant)
        return refuse(size, "a sheet in a 3-D run has no `%s`; give its `constant`, or `dimensions: 2`",
                      size->key);
    double copies = (double)cells[0] * (double)cells[1] * (double)cells[2];
    if (!check_atom_count(repeats, copies * (double)motif->sites) ||
        !fill_atoms(load, (size_t)copies * motif->sites, motif->sublattice, motif->sites,
                    lattice->sublattices))
        return false;

    double unit_volume = copies * motif->length[0] * motif->length[1] * motif->length[2], spacing[3] = {0};
    double constant =
        by_constant ? size->number : dimension_root(load->box, volume_for(load, size) / unit_volume);
    load->box->cell[2][2] = 1;
    for (int axis = 0; axis < lattice->dimensions; axis++)
        spacing[axis] = fit_axis(load, motif, axis, cells[axis], constant * motif->length[axis]);
    place_sites(motif, cells, spacing, atoms_view(load->atoms).position);
    return true;
}

bool lattice_build(struct loader *load)
{
    const struct node *node = node_find(load->source, "lattice");
    const struct lattice *lattice = lattices;
    while (strcmp(lattice->name, node->text) != 0)
        lattice++;
    if (lattice->dimensions > load->box->dimensions)
        return refuse(node, "`%s` is a 3-D lattice; in 2-D use square, hex or honeycomb", lattice->name);
    load->has_no_edge[2] = lattice->dimensions < load->box->dimensions;
    if (load->has_no_edge[2] && node_find(node_find(load->source, "vacuum"), "z") == NULL &&
        node_find(load->root, "boundary") == NULL)
        return refuse(node,
                      "`%s` is a flat lattice; add `dimensions: 2`, or for one sheet in 3-D, `boundary: "
                      "[periodic, periodic, open]`",
                      lattice->name);
    struct motif motif = {0};
    bool ok =
        read_boundary(load) && build_motif(load, lattice, &motif) && repeat_motif(load, lattice, &motif);
    free(motif.fraction);
    free(motif.sublattice);
    return ok;
}
