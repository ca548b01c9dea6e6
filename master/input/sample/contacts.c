#include <inttypes.h>

#include "master/input/sample/grid.h"
#include "master/input/sample/sample.h"

/* In cutoffs: what rounding in a file leaves of two copies of one atom. */
#define COINCIDENCE 1e-4
/* In diameters: the overlap that the engine itself may leave. */
#define SPHERE_SLACK 1e-9
/* So much wider than the range that most atoms search one cell, which can still hold only a few thousand. */
enum { COINCIDENCE_CELL = 16 };
/* Atoms that were built here are evenly spaced, so this many stand for all. */
enum { EVEN_SAMPLE = 4096 };

static bool check_walls(const struct loader *load, vector3 *position, const double *diameter)
{
    const struct box *box = load->box;
    const int32_t *id = atoms_view(load->atoms).id;
    for (int axis = 0; axis < box->dimensions; axis++) {
        double height = box_height(box, axis);
        for (size_t i = 0; box->boundary[axis] == BOUNDARY_WALL && i < load->atoms->rows; i++) {
            double fraction[3];
            box_to_fraction(box, position[i], fraction);
            double gap = height * (fraction[axis] < 0.5 ? fraction[axis] : 1 - fraction[axis]);
            double radius = diameter != NULL ? diameter[i] / 2 : 0;
            if (diameter != NULL && gap < radius * (1 - 2 * SPHERE_SLACK))
                return refuse_atom(load, i,
                                   "sphere %d reaches %.3g through a wall along %c; move it inside, or "
                                   "enlarge the box",
                                   id[i], radius - gap, 'x' + axis);
            if (gap < -1e-12 * height)
                return refuse_atom(load, i,
                                   "atom %d is %.3g outside a wall along %c; move it inside, or enlarge the "
                                   "box with `vacuum`",
                                   id[i], -gap, 'x' + axis);
        }
    }
    return true;
}

static bool refuse_contact(const struct loader *load, size_t row, size_t other, double distance)
{
    const int32_t *id = atoms_view(load->atoms).id;
    const int64_t *line = columns_data(load->atoms, COLUMN_LINE);
    const double *diameter = columns_data(load->atoms, COLUMN_DIAMETER);
    char where[40] = "";
    if (line != NULL)
        snprintf(where, sizeof where, " (line %" PRId64 ")", line[other]);
    if (diameter == NULL)
        return refuse_atom(load, row,
                           "atoms %d%s and %d coincide: they are %.3g apart, counting periodic images; %s",
                           id[other], where, id[row], distance,
                           line != NULL ? "remove one" : "check the units of the lattice's size");
    double touch = (diameter[row] + diameter[other]) / 2;
    if (node_find(load->source, "lattice") == NULL)
        return refuse_atom(load, row,
                           "spheres %d%s and %d overlap: they are %.10g apart and touch at %.10g; "
                           "move them, or reduce the diameters",
                           id[other], where, id[row], distance, touch);
    double packing = measure_spheres(load).packing, ratio = distance / touch;
    return refuse_atom(
        load, row,
        "the lattice cannot hold a packing of %.4g: spheres %d and %d overlap, and do so above "
        "about %.4g; lower it, or reach it with a `grow` stage",
        packing, id[other], id[row], packing * ratio * ratio * (load->box->dimensions == 3 ? ratio : 1));
}

bool check_contacts(struct loader *load)
{
    /* A checkpoint's atoms have passed the engines' own checks. */
    if (is_branch(load) || measure_spheres(load).are_points)
        return true;
    struct atom_view atoms = atoms_view(load->atoms);
    const double *diameter = columns_data(load->atoms, COLUMN_DIAMETER);
    if (!check_walls(load, atoms.position, diameter))
        return false;

    double range = load->job->potential.cutoff * (diameter != NULL ? 1 : COINCIDENCE), distance = 0;
    struct grid grid = {.box = load->box,
                        .position = atoms.position,
                        .diameter = diameter,
                        .range = range,
                        .slack = SPHERE_SLACK};
    size_t count = atoms.count, row = 0;
    if (load->structure_path == NULL && diameter == NULL && count > EVEN_SAMPLE)
        count = EVEN_SAMPLE;
    grid_init(&grid, count, range * (diameter != NULL ? 1 : COINCIDENCE_CELL));
    size_t other = grid_add_all(&grid, count, &row, &distance);
    grid_free(&grid);
    return other == NO_ATOM || refuse_contact(load, row, other, distance);
}
