/* One task's brick and those of its peers, in fixed-point coordinates. A distance is that along the worst
 * axis. A sphere is held by every task whose brick is within the halo's width of its anchor, which is where
 * it was when it was last assigned. */
#ifndef WORKER_SPHERES_TERRITORY_H
#define WORKER_SPHERES_TERRITORY_H

#include "worker/spheres/system.h"

struct region {
    int task;
    /* Along an axis that is not cut, `half` is infinite. */
    uint32_t middle[4];
    float half[4];
};

struct territory {
    float width;   /* of the halo */
    float unit[4]; /* the length of a step in a coordinate */
    bool wraps[3];
    struct region own;
    int peer_count; /* they are all that an own sphere can reach from inside the own halo */
    struct region peer[MAX_TASKS];
};

void territory_survey(struct territory *territory, const struct sphere_system *system, double width);
/* Limits a grid to the brick and its halo. */
void territory_narrow_grid(const struct territory *territory, struct grid_request *grid);

/* How far a point lies outside a region; negative inside. */
INLINE float outside(const struct territory *territory, const struct region *region, const uint32_t *x)
{
    float worst = -INFINITY;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        int64_t offset = (int64_t)x[axis] - region->middle[axis];
        float distance = fabsf((float)(territory->wraps[axis] ? (int32_t)offset : offset));
        worst = GREATER(distance * territory->unit[axis] - region->half[axis], worst);
    }
    return worst;
}

INLINE bool holds(const struct territory *territory, const struct region *region, const uint32_t *anchor)
{
    return outside(territory, region, anchor) < territory->width;
}

#endif
