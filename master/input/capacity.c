/* The limits on a system's size. docs/run-file.md states them. */
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/maths.h"
#include "master/input/loader.h"

enum { MAX_ATOMS = 1000000000, BYTES_PER_ATOM = 500, MAX_NEIGHBOURS = 50000 };
/* In cutoffs. Past the second, a double no longer resolves the quanta of the force kernels. */
#define THINNEST_BOX 0.05
#define FARTHEST_POINT 1e7
/* In diameters; the engine for hard spheres needs them. */
#define THINNEST_PERIODIC_SPHERE_BOX 2.5
#define THINNEST_WALLED_SPHERE_BOX 1.01
#define LONGEST_SPHERE_BOX 1e6

static double memory_size(void)
{
    double size = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        size = fmin(size, (double)limit.rlim_cur);
    if (getrlimit(RLIMIT_RSS, &limit) == 0) /* batch queues state a job's memory there */
        size = fmin(size, (double)limit.rlim_cur);
    FILE *container = fopen("/sys/fs/cgroup/memory.max", "re");
    if (container != NULL) {
        char text[32];
        if (fgets(text, sizeof text, container) != NULL && strtod(text, NULL) > 0) /* "max" gives 0 */
            size = fmin(size, strtod(text, NULL));
        fclose(container);
    }
    return size;
}

int64_t most_atoms(void)
{
    return (int64_t)fmin(MAX_ATOMS, memory_size() / BYTES_PER_ATOM);
}

bool check_atom_count(const struct node *node, double count)
{
    if (count > MAX_ATOMS)
        return refuse(node, "`%s` gives %.4g atoms; the limit is %d", node->key, count, MAX_ATOMS);
    if (count > (double)most_atoms())
        return refuse(node,
                      "`%s` gives %.0f atoms, which need about %.1f GB of memory; this machine has %.1f GB, "
                      "enough for %lld",
                      node->key, count, count * BYTES_PER_ATOM / 1e9, memory_size() / 1e9,
                      (long long)most_atoms());
    return true;
}

/* If the atoms were spread evenly over the cell. */
static double expected_neighbours(const struct loader *load)
{
    const struct box *box = load->box;
    double count = (double)load->atoms->rows * (box->dimensions == 3 ? PI / 6 : PI / 4);
    for (int axis = 0; axis < box->dimensions; axis++) {
        double share = 2 * load->job->potential.cutoff / box_height(box, axis);
        count *= box->boundary[axis] == BOUNDARY_PERIODIC ? share : fmin(share, 1);
    }
    return count;
}

static bool check_extent(const struct loader *load)
{
    const struct box *box = load->box;
    double cutoff = load->job->potential.cutoff, farthest = 0;
    struct atom_view atoms = atoms_view(load->atoms);
    for (int axis = 0; axis < box->dimensions; axis++) {
        double height = box_height(box, axis);
        if (box->boundary[axis] != BOUNDARY_OPEN && !(height >= THINNEST_BOX * cutoff))
            return refuse(load->source,
                          "the box is %g thick along %c, under a twentieth of the cutoff of %g; check the "
                          "units of both, or use more cells",
                          height, 'x' + axis, cutoff);
        double corner = fabs(box->origin[axis]);
        for (int edge = 0; edge < box->dimensions; edge++)
            corner += fabs(box->cell[edge][axis]);
        farthest = fmax(farthest, corner);
        for (size_t i = 0; box->boundary[axis] == BOUNDARY_OPEN && i < atoms.count; i++)
            farthest = fmax(farthest, fabs(atoms.position[i][axis]));
    }
    return farthest <= FARTHEST_POINT * cutoff ||
           refuse(load->source,
                  "the box or an atom reaches %g from the origin, over %g cutoffs; check the units of the "
                  "lengths and of the density",
                  farthest, FARTHEST_POINT);
}

bool check_box_size(struct loader *load)
{
    double cutoff = load->job->potential.cutoff;
    if (job_has_hard_spheres(load->job))
        return check_sphere_box(load, load->source, cutoff);
    if (!check_extent(load))
        return false;
    double neighbours = expected_neighbours(load);
    if (neighbours > MAX_NEIGHBOURS ||
        (double)load->atoms->rows * (BYTES_PER_ATOM + fmax(neighbours - 500, 0)) > memory_size())
        return refuse(load->source,
                      "each atom would have about %.3g neighbours within the cutoff of %g, past the limit of "
                      "%d or this machine's memory; check the units of the density and of the cutoff",
                      neighbours, cutoff, MAX_NEIGHBOURS);
    return true;
}

bool check_sphere_box(const struct loader *load, const struct node *node, double diameter)
{
    const struct box *box = load->box;
    const struct node *boundary = node_find(load->root, "boundary");
    if (box_is_tilted(box))
        return refuse(node, "the box is tilted; hard spheres need one with right angles");
    for (int axis = 0; axis < box->dimensions; axis++) {
        bool walled = box->boundary[axis] == BOUNDARY_WALL;
        double edge = box->cell[axis][axis];
        double least = walled ? THINNEST_WALLED_SPHERE_BOX : THINNEST_PERIODIC_SPHERE_BOX;
        if (box->boundary[axis] == BOUNDARY_OPEN)
            return refuse(boundary != NULL ? boundary : node,
                          "the %c axis is open; hard spheres need `boundary: periodic` or `wall`",
                          'x' + axis);
        if (edge < least * diameter)
            return refuse(node,
                          "the box is too small: it is %g long along %c, and a %s edge must be at least %g "
                          "times the largest diameter of %g; use more spheres",
                          edge, 'x' + axis, walled ? "walled" : "periodic", least, diameter);
        if (edge > LONGEST_SPHERE_BOX * diameter)
            return refuse(node, "the box is %g long along %c; the limit is %g times the largest diameter",
                          edge, 'x' + axis, LONGEST_SPHERE_BOX);
    }
    return true;
}
