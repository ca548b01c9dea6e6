/* One sample of the partial pair histograms, out to any distance.
 *
 * Positions and cell edges are rounded to a fine grid, so that the separation of two atoms is exact whichever
 * of them is the periodic image. A task counts the pairs among its own atoms, and between those and its
 * ghosts. Of the two ghosts that would show a pair, only one is made, so each pair is counted once. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/analysis_payload.h"
#include "common/memory.h"
#include "worker/analysis/analysis.h"
#include "worker/analysis/pair_count.h"
#include "worker/totals.h"

/* Coordinates on the grid, and their sums, fit a double with bits to spare. A lattice distance that lies on
 * the edge between two bins is lifted by a few grains into the upper one, however it was rounded. */
enum { GRID_BITS = 48, EDGE_GRAINS = 64 };

/* A set of positions and species, and the task that each is meant for. */
struct parcel {
    struct columns points;
    int32_t *owner;
    size_t owner_capacity;
};

struct lattice {
    struct box box;  /* with its origin at zero and its edges on the grid */
    double grain;    /* the grid's spacing, a power of two */
    double reach[3]; /* the largest distance as a fraction of each height, and a little more */
};

static double on_grid(double value, double grain)
{
    return rint(value / grain) * grain;
}

static struct lattice lattice_of(const struct box *box, double max)
{
    struct lattice lattice = {.box = *box};
    double extent = max;
    for (int edge = 0; edge < 3; edge++)
        for (int axis = 0; axis < 3 && box->boundary[edge] == BOUNDARY_PERIODIC; axis++)
            extent += fabs(box->cell[edge][axis]) * (1 + max / box_height(box, edge));
    int exponent;
    frexp(extent, &exponent);
    lattice.grain = ldexp(1, exponent - GRID_BITS);
    for (int edge = 0; edge < 3; edge++) {
        lattice.box.origin[edge] = 0;
        lattice.reach[edge] = max / box_height(box, edge) * (1 + 1e-6) + 1e-9;
        for (int axis = 0; axis < 3 && box->boundary[edge] == BOUNDARY_PERIODIC; axis++)
            lattice.box.cell[edge][axis] = on_grid(box->cell[edge][axis], lattice.grain);
    }
    return lattice;
}

static void parcel_resize(struct parcel *parcel, size_t rows)
{
    columns_resize(&parcel->points, rows);
    GROW(parcel->owner, parcel->owner_capacity, rows);
}

static struct points parcel_points(struct parcel *parcel)
{
    return (struct points){.count = parcel->points.rows,
                           .position = columns_ensure(&parcel->points, COLUMN_POSITION, TYPE_F64, 3),
                           .species = columns_ensure(&parcel->points, COLUMN_SPECIES, TYPE_U8, 1)};
}

static void parcel_free(struct parcel *parcel)
{
    columns_free(&parcel->points);
    free(parcel->owner);
}

static void address_atoms(const struct engine_setup *setup, const struct lattice *lattice,
                          struct atom_view atoms, struct parcel *own)
{
    parcel_resize(own, atoms.count);
    struct points points = parcel_points(own);
    for (size_t i = 0; i < atoms.count; i++) {
        double fraction[3];
        for (int axis = 0; axis < 3; axis++)
            points.position[i][axis] =
                on_grid(atoms.position[i][axis] - setup->state->box.origin[axis], lattice->grain);
        points.species[i] = atoms.species[i];
        box_to_fraction(&lattice->box, points.position[i], fraction);
        own->owner[i] = layout_owner(setup->layout, fraction);
    }
}

/* The shifts, in whole edges, that bring a point within reach of a brick. False if there are none. */
static bool shifts_to(const struct lattice *lattice, const struct brick *brick, const double fraction[3],
                      int32_t low[3], int32_t high[3])
{
    for (int axis = 0; axis < 3; axis++) {
        double from = brick->low[axis] - lattice->reach[axis] - fraction[axis];
        double to = brick->high[axis] + lattice->reach[axis] - fraction[axis];
        if (lattice->box.boundary[axis] != BOUNDARY_PERIODIC) {
            from = from > 0;
            to = -(to < 0);
        }
        low[axis] = (int32_t)from + (from > (int32_t)from);
        high[axis] = (int32_t)to - (to < (int32_t)to);
        if (low[axis] > high[axis])
            return false;
    }
    return true;
}

static bool points_forward(const int32_t shift[3], bool if_zero)
{
    for (int axis = 2; axis >= 0; axis--)
        if (shift[axis] != 0)
            return shift[axis] > 0;
    return if_zero;
}

struct ghost {
    double position[3];
    int32_t task;
    uint8_t species;
};

static void list_ghosts(const struct engine_setup *setup, const struct lattice *lattice, struct points own,
                        int task, struct bytes *list)
{
    struct brick brick = layout_brick(setup->layout, &lattice->box, task);
    bool earlier = task < team_self(setup->team);
    for (size_t i = 0; i < own.count; i++) {
        double fraction[3];
        int32_t low[3], high[3], shift[3];
        box_to_fraction(&lattice->box, own.position[i], fraction);
        if (!shifts_to(lattice, &brick, fraction, low, high))
            continue;
        for (shift[2] = low[2]; shift[2] <= high[2]; shift[2]++)
            for (shift[1] = low[1]; shift[1] <= high[1]; shift[1]++)
                for (shift[0] = low[0]; shift[0] <= high[0]; shift[0]++) {
                    if (!points_forward(shift, earlier))
                        continue;
                    struct ghost *ghost = bytes_extend(list, sizeof *ghost);
                    *ghost = (struct ghost){.task = task, .species = own.species[i]};
                    box_unwrap(&lattice->box, own.position[i], shift, ghost->position);
                }
    }
}

static void address_ghosts(const struct engine_setup *setup, const struct lattice *lattice, double max,
                           struct points own, struct parcel *ghosts)
{
    int tasks[MAX_TASKS], self = team_self(setup->team);
    int count = layout_neighbours(setup->layout, &lattice->box, self, max * (1 + 1e-6), tasks);
    struct bytes list = {0};
    tasks[count++] = self;
    for (int t = 0; t < count; t++)
        list_ghosts(setup, lattice, own, tasks[t], &list);

    const struct ghost *listed = (const void *)list.data;
    parcel_resize(ghosts, list.size / sizeof *listed);
    struct points points = parcel_points(ghosts);
    for (size_t i = 0; i < points.count; i++) {
        memcpy(points.position[i], listed[i].position, sizeof(vector3));
        points.species[i] = listed[i].species;
        ghosts->owner[i] = listed[i].task;
    }
    bytes_free(&list);
}

static bool put_histograms(const struct engine_setup *setup, const int64_t *counts, size_t size,
                           struct bytes *payload)
{
    __int128 *sums = reallocate(NULL, size, sizeof *sums);
    for (size_t i = 0; i < size; i++)
        sums[i] = counts[i];
    bool ok = totals_add(setup->team, sums, size);
    payload->size = 0;
    for (size_t i = 0; i < size; i++)
        put_i64(payload, (int64_t)sums[i]);
    free(sums);
    return ok;
}

bool analysis_rdf(const struct engine_setup *setup, const struct columns *atoms, struct bytes *payload,
                  struct error *err)
{
    const struct job *job = setup->job;
    const struct box *box = &setup->state->box;
    const struct output *output = &job->stages[setup->state->stage].output;
    if (!rdf_is_affordable(job, box, output->rdf.max))
        return error_set(err, "the rdf's max of %g reaches too many periodic images of the box; lower it",
                         output->rdf.max);

    struct lattice lattice = lattice_of(box, output->rdf.max);
    size_t size = species_pair_count(job->species_count) * (size_t)output->rdf.bins;
    struct pair_census census = {.species_count = job->species_count,
                                 .bins = output->rdf.bins,
                                 .max = output->rdf.max,
                                 .nudge = EDGE_GRAINS * lattice.grain,
                                 .density = (double)job->atom_count / box_volume(box),
                                 .dimensions = box->dimensions,
                                 .counts = allocate(size, sizeof *census.counts)};
    struct parcel own = {0}, ghosts = {0};
    address_atoms(setup, &lattice, atoms_view(atoms), &own);
    bool ok = team_deal(setup->team, &own.points, own.owner);
    if (ok) {
        address_ghosts(setup, &lattice, census.max, parcel_points(&own), &ghosts);
        ok = team_deal(setup->team, &ghosts.points, ghosts.owner);
    }
    if (ok) {
        count_pairs(&census, parcel_points(&own), parcel_points(&ghosts), setup->simd);
        ok = put_histograms(setup, census.counts, size, payload);
    }
    parcel_free(&own);
    parcel_free(&ghosts);
    free(census.counts);
    return ok;
}
