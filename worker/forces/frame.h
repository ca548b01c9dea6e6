/* What follows from the present box, and what happens to an atom at its faces. */
#ifndef WORKER_FORCES_FRAME_H
#define WORKER_FORCES_FRAME_H

#include "common/box.h"
#include "worker/forces/domain.h"

/* In cutoffs from zero. A double resolves 4e-6 of a cutoff out there. */
#define FARTHEST_POSITION 0x1p34

struct frame {
    struct box box;
    bool tilted, walled;
    double gradient[3][3]; /* of each fraction */
    double height[3];
    /* Each edge is rounded once, so that both atoms of a pair see the same separation. */
    __int128 edge[3][3];
    /* An atom is clear of the faces if, for each axis, low < slant . position < high. */
    double slant[3][3], low[3], high[3];
};

void frame_set(struct frame *frame, const struct box *box, const struct domain *domain);
/* In quanta, modulo 2^128. */
void frame_shift(const struct frame *frame, const int32_t image[3], unsigned __int128 shift[3]);
/* A point's change from the frame's box to another is (point - origin) . strain, plus the origin's. */
void frame_strain(const struct frame *frame, const struct box *to, double strain[3][3]);
/* Mirrors a position that is beyond a wall, and with it the vector that it moved along. */
void frame_mirror(const struct frame *frame, double position[3], double along[3]);

#endif
