/* Atoms at random points of a cube. Hard spheres that are to grow begin as points. Other atoms are inserted
 * one by one where they have room. */

#include "common/random.h"
#include "common/maths.h"
#include "master/input/sample/grid.h"
#include "master/input/sample/sample.h"

enum { MOST_TRIES = 100000 };
/* Insertion jams at a packing of 0.38, or 0.55 in 2-D, and is slow well before. */
static const double densest_insertion[] = {[2] = 0.45, [3] = 0.3};
/* Soft atoms are kept as far apart as spheres of this packing. */
static const double soft_packing[] = {[2] = 0.4, [3] = 0.25};

static void draw_point(const struct box *box, struct random_stream *stream, double margin, double out[3])
{
    for (int axis = 0; axis < box->dimensions; axis++) {
        double gap = box->boundary[axis] == BOUNDARY_WALL ? margin : 0;
        out[axis] = gap + random_uniform(stream) * (box->cell[axis][axis] - 2 * gap);
    }
}

static void scatter_points(struct loader *load)
{
    struct atom_view atoms = atoms_view(load->atoms);
    double *diameter = columns_data(load->atoms, COLUMN_DIAMETER);
    double *full = columns_ensure(load->atoms, COLUMN_FULL_DIAMETER, TYPE_F64, 1);
    for (size_t i = 0; i < atoms.count; i++) {
        struct random_stream stream = random_stream(load->job->seed, RANDOM_POSITION, atoms.id[i], 0);
        draw_point(load->box, &stream, 0, atoms.position[i]);
        full[i] = diameter[i];
        diameter[i] = 0;
    }
}

static bool insert_atoms(struct loader *load, const struct node *size)
{
    const struct box *box = load->box;
    struct atom_view atoms = atoms_view(load->atoms);
    struct sphere_sizes spheres = measure_spheres(load);
    struct grid grid = {.box = box, .position = atoms.position, .diameter = full_diameters(load)};
    double share = soft_packing[box->dimensions] * box_volume(box) / (double)atoms.count;
    grid.range =
        grid.diameter != NULL ? spheres.largest : dimension_root(box, share * 2 * box->dimensions / PI);
    if (grid.diameter != NULL && !check_sphere_box(load, size, spheres.largest))
        return false;

    bool placed = spheres.packing <= densest_insertion[box->dimensions] * (1 + 1e-9);
    grid_init(&grid, atoms.count, grid.range);
    for (size_t i = 0; placed && i < atoms.count; i++) {
        struct random_stream stream = random_stream(load->job->seed, RANDOM_POSITION, atoms.id[i], 0);
        double distance = 0;
        placed = false;
        for (int tries = 0; !placed && tries < MOST_TRIES; tries++) {
            draw_point(box, &stream, grid.diameter != NULL ? grid.diameter[i] / 2 : 0, atoms.position[i]);
            placed = grid_try_add(&grid, i, &distance) == NO_ATOM;
        }
    }
    grid_free(&grid);
    return placed || refuse(size,
                            "the spheres cannot be placed at random so densely (the limit is a packing of "
                            "%g); begin with a `grow` stage, or use a lattice",
                            densest_insertion[box->dimensions]);
}

bool random_build(struct loader *load)
{
    const struct node *count = node_find(load->source, "random"), *size = NULL;
    const struct node *first_stage = node_first(node_find(load->root, "stages"));
    const struct node *target = job_has_hard_spheres(load->job) ? node_find(first_stage, "packing") : NULL;
    if (!read_boundary(load) || !find_size(load, target, &size) || !check_atom_count(count, count->number) ||
        !fill_atoms(load, (size_t)count->integer, (uint8_t[]){0}, 1, 1))
        return false;
    double edge = dimension_root(load->box, volume_for(load, size));
    for (int axis = 0; axis < 3; axis++)
        load->box->cell[axis][axis] = axis < load->box->dimensions ? edge : 1;
    if (target == NULL)
        return insert_atoms(load, size);
    scatter_points(load);
    return true;
}
