#include "worker/spheres/territory.h"

/* A grid that does not wrap must leave the far side of the box clear. */
#define WIDEST_OPEN_GRID 0.8
/* Regions overlap by this part of the period, which is more than floats lose in measuring a distance. */
#define REGION_OVERLAP 0x1p-21

static struct region region_of(const struct sphere_system *system, int task)
{
    const struct rules *rules = &system->domain.rules;
    const struct tuning *tuning = &system->domain.tuning;
    struct brick brick = layout_brick(system->setup->layout, &system->setup->state->box, task);
    struct region region = {.task = task, .half = {INFINITY, INFINITY, INFINITY}};
    for (int axis = 0; axis < system->dimensions; axis++) {
        double low = fmax(brick.low[axis], 0), high = fmin(brick.high[axis], 1), edge = rules->edge[axis];
        double middle = rules->middle[axis] + ((low + high) / 2 - 0.5) * edge;
        region.middle[axis] = (uint32_t)llrint((middle - tuning->corner[axis]) * tuning->to_fixed[axis]);
        if (high - low < 1)
            region.half[axis] =
                (float)((high - low) * edge / 2 + REGION_OVERLAP * 0x1p32 / tuning->to_fixed[axis]);
    }
    return region;
}

/* Symmetric to the last bit, since peers must agree that they are. */
static bool are_peers(const struct territory *territory, const struct region *a, const struct region *b)
{
    struct region both = *a;
    for (int axis = 0; axis < 3; axis++)
        both.half[axis] += b->half[axis];
    return outside(territory, &both, b->middle) < 2.01F * territory->width;
}

void territory_survey(struct territory *territory, const struct sphere_system *system, double width)
{
    const struct team *team = system->setup->team;
    territory->width = (float)width;
    for (int axis = 0; axis < 3; axis++) {
        territory->unit[axis] = system->domain.tuning.from_fixed[axis];
        territory->wraps[axis] = system->domain.rules.inverse_period[axis] != 0;
    }
    territory->own = region_of(system, team_self(team));
    territory->peer_count = 0;
    for (int task = 0; task < team_size(team); task++) {
        struct region region = region_of(system, task);
        if (task != team_self(team) && are_peers(territory, &territory->own, &region))
            territory->peer[territory->peer_count++] = region;
    }
}

void territory_narrow_grid(const struct territory *territory, struct grid_request *grid)
{
    for (int axis = 0; axis < grid->dimensions; axis++) {
        struct grid_span *span = &grid->span[axis];
        double length = 2.0 * (territory->own.half[axis] + territory->width);
        /* Between walls an offset from the brick's middle could overflow. */
        if (span->wraps && length < WIDEST_OPEN_GRID * span->length)
            *span = (struct grid_span){territory->own.middle[axis], length, span->to_fixed, false};
    }
}
