/* The box cut by recursive bisection into one brick for each task. Cuts are fractions of the cell, so they
 * follow a changing box. A brick may be thinner than the cutoff, or have no width at all. */
#ifndef COMMON_LAYOUT_H
#define COMMON_LAYOUT_H

#include "common/atoms.h"
#include "common/box.h"

/* The master holds a route to each task, and libpvm needs descriptors below 1024. */
enum { MAX_TASKS = 512 };

/* low <= fraction < high. Along an open axis, the outer bricks reach to infinity. */
struct brick {
    double low[3], high[3];
};

/* Tasks [first, end) are divided before task m = (first + end) / 2, by cut[m]. */
struct layout {
    int tasks;
    struct cut {
        int axis;
        double at;
    } cut[MAX_TASKS];
};

/* A point that stands for some of the work. */
struct sample {
    float fraction[3], weight;
};

/* Appends to `out` a sample of weight 1 for about one atom in `thinning`, chosen by id. */
void layout_sample(const struct columns *atoms, const struct box *box, int64_t thinning, struct bytes *out);
/* Whether an atom is among those. */
bool atom_is_sampled(int32_t id, int64_t thinning);

/* Gives each task a part of the samples' weight in proportion to its `share`. Reorders the samples. */
void layout_cut(struct layout *layout, int tasks, const double *share, struct sample *samples, size_t count,
                const struct box *box);
/* Defined for any fraction, also one just outside the cell. */
int layout_owner(const struct layout *layout, const double fraction[3]);
struct brick layout_brick(const struct layout *layout, const struct box *box, int task);
/* Lists, in order, the other tasks whose bricks or their periodic images may come within `reach` of this
 * task's, and returns how many. The relation is symmetric. */
int layout_neighbours(const struct layout *layout, const struct box *box, int task, double reach, int *out);

void layout_encode(const struct layout *layout, struct bytes *out);
void layout_decode(struct layout *layout, struct reader *in);

#endif
