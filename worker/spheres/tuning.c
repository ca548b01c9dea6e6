#include "worker/spheres/tuning.h"

#include "common/maths.h"

/* Each time that lists are too long the skin is halved, and below this many diameters they are given up. */
#define THINNEST_SKIN 0.03
/* Bounds the filter's error in a squared distance, relative to the square of the largest that it sees. */
#define FILTER_ERROR 2e-6
/* Two neighbours must be nearer than half a period, or the wrong image could be taken. */
#define NEAREST_IMAGE 0.49
/* A large, dense system waits on memory. Shorter lists are as fast there, and fit the narrowest table. */
#define MANY_SPHERES 200000
#define DENSE_PACKING 0.35
#define LEAN_SKIN 0.8
#define MOST_CELLS_A_SPHERE 4.0
#define LEAST_SPHERES_A_LIST_CELL 5.0

static double root(double value, int dimensions)
{
    return dimensions == 3 ? maths_cbrt(value) : sqrt(value);
}

static double power(double value, int dimensions)
{
    return value * value * (dimensions == 3 ? value : 1);
}

static double box_size(const struct sphere_system *system)
{
    const double *edge = system->domain.rules.edge;
    return edge[0] * edge[1] * (system->dimensions == 3 ? edge[2] : 1);
}

/* Z - 1: Carnahan and Starling's or Henderson's for a fluid, and free-volume theory for a crystal. */
static double excess_pressure(double packing, int dimensions)
{
    double hole = 1 - packing;
    if (packing > (dimensions == 3 ? 0.52 : 0.72))
        return dimensions / fmax(1 - packing / (dimensions == 3 ? 0.7405 : 0.907), 0.01) - 1;
    return dimensions == 3 ? (4 - 2 * packing) * packing / (hole * hole * hole)
                           : (2 - 7 * packing / 8) * packing / (hole * hole);
}

/* The skin that was measured to be fastest. It lists from 10 neighbours in a gas to 21 in a dense fluid. */
static double best_skin(double diameter, double share, int dimensions)
{
    double reach = dimensions == 3
                       ? fmin(1.3 * share / (PI / 6) + 4.5 * power(diameter, 3), 2.6 * share / (PI / 6))
                       : 3.2 * share / (PI / 4);
    return fmax((root(reach, dimensions) - diameter) / 2, 0.1 * root(share, dimensions));
}

static void choose_coordinates(struct sphere_system *system, double farthest)
{
    const struct rules *rules = &system->domain.rules;
    struct tuning *tuning = &system->domain.tuning;
    for (int axis = 0; axis < 3; axis++) {
        bool wraps = rules->inverse_period[axis] != 0;
        double edge = rules->edge[axis],
               period = wraps ? edge : fmax(edge + 2 * farthest, farthest / NEAREST_IMAGE);
        tuning->corner[axis] = rules->middle[axis] - period / 2;
        tuning->to_fixed[axis] = 0x1p32 / period;
        tuning->from_fixed[axis] = (float)(period * 0x1p-32);
        tuning->grid.span[axis] = (struct grid_span){0x80000000U, edge, tuning->to_fixed[axis], wraps};
    }
}

/* The width of cells of that volume, if those along a thin axis can be no wider than the box. */
static double cell_width(const struct sphere_system *system, double volume)
{
    double width = root(volume, system->dimensions);
    for (;;) {
        double filled = 1;
        for (int axis = 0; axis < system->dimensions; axis++)
            filled *= fmin(width, system->domain.rules.edge[axis]);
        if (filled > 0.9 * fmin(volume, box_size(system)))
            return width;
        width *= 1.05;
    }
}

void tune_search(struct sphere_system *system, double largest_size)
{
    const struct job *job = system->setup->job;
    const struct rules *rules = &system->domain.rules;
    const struct census *census = &system->census;
    struct tuning *tuning = &system->domain.tuning;
    int dimensions = system->dimensions;
    double share = box_size(system) / (double)job->atom_count, diameter = census->largest * largest_size;
    double packing = census->volume * power(largest_size, dimensions) / box_size(system);
    double mean_diameter = root(packing * share * 2 * dimensions / PI, dimensions);
    bool alike = census->largest == census->smallest && job->species_count == 1 && system->growth == NULL;

    double per_cell = job->potential.spheres_per_cell;
    double skin = ldexp(best_skin(mean_diameter, share, dimensions), -system->crowding);
    if (job->atom_count > MANY_SPHERES && packing > DENSE_PACKING)
        skin *= LEAN_SKIN;
    bool has_lists = per_cell == 0 && (system->crowding == 0 || skin > THINNEST_SKIN * mean_diameter);
    double width = cell_width(
        system, share * (has_lists ? LEAST_SPHERES_A_LIST_CELL : fmax(per_cell, 1 / MOST_CELLS_A_SPHERE)));
    /* Without lists a shell only bounds a flight, and should seldom end one before the cell does. */
    if (!has_lists)
        skin = 2 * fmax(width, diameter);
    double longest = 0;
    for (int axis = 0; axis < dimensions; axis++) {
        longest = fmax(longest, rules->edge[axis]);
        if (rules->inverse_period[axis] != 0)
            skin = fmin(skin, (NEAREST_IMAGE * rules->edge[axis] - diameter) / 4);
    }
    double farthest = diameter + 4 * skin, least = census->smallest * rules->size;
    double margin = sqrt(least * least + FILTER_ERROR * farthest * farthest) - least +
                    8 * 0x1p-32 * (longest + 3 * farthest);
    double range = diameter + (has_lists ? 2 * skin : 0) + 4 * margin;
    double free_path = sqrt(PI) * mean_diameter / (2 * dimensions * excess_pressure(packing, dimensions));
    free_path = fmin(packing > 0 ? free_path : INFINITY, 1e3 * skin);

    *tuning = (struct tuning){.has_lists = has_lists,
                              .alike = alike,
                              .skin = (float)skin,
                              .lead = has_lists ? (float)fmin(1.2 * free_path / skin + 0.1, 0.9) : 0,
                              .margin = (float)margin,
                              .largest_size = largest_size,
                              .diameter = diameter,
                              .free_path = free_path,
                              .grid = {.dimensions = dimensions,
                                       .staggered = job->potential.cells == CELLS_STAGGERED,
                                       .has_sizes = !alike,
                                       .range = 1.0001 * range,
                                       .width = width}};
    choose_coordinates(system, farthest);
    system->domain.common_radius = census->largest / 2;
    system->domain.interval = 0.75 / (1 / free_path + 1 / (has_lists ? 2 * skin : width / 2)) / system->speed;
}
