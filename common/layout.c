#include "common/layout.h"

#include <math.h>
#include <stdlib.h>

#include "common/error.h"

/* A later axis has to be this much longer to be cut, so that noise does not turn the cuts of a cube. */
static const double CLEARLY_LONGER = 1.1;

/* Tasks [first, end), the samples that fall to them, and the part of the cell that they share. */
struct part {
    int first, end;
    struct sample *samples;
    size_t count;
    struct brick brick;
};

/* Multiples of the golden ratio spread evenly, and beat with no lattice's numbering. */
bool atom_is_sampled(int32_t id, int64_t thinning)
{
    return (uint64_t)((uint32_t)id * 0x9e3779b9U) * (uint64_t)thinning >> 32 == 0;
}

void layout_sample(const struct columns *atoms, const struct box *box, int64_t thinning, struct bytes *out)
{
    struct atom_view view = atoms_view(atoms);
    for (size_t i = 0; i < view.count; i++) {
        if (!atom_is_sampled(view.id[i], thinning))
            continue;
        double at[3];
        box_to_fraction(box, view.position[i], at);
        put_bytes(out, &(struct sample){{(float)at[0], (float)at[1], (float)at[2]}, 1},
                  sizeof(struct sample));
    }
}

static double extent(const struct part *part, int axis)
{
    if (part->count < 2)
        return part->brick.high[axis] - part->brick.low[axis];
    /* By the spread and not the range, which a few stray atoms would decide. */
    double sum = 0, squares = 0, count = (double)part->count;
    for (const struct sample *sample = part->samples; sample < part->samples + part->count; sample++) {
        sum += sample->fraction[axis];
        squares += (double)sample->fraction[axis] * sample->fraction[axis];
    }
    return sqrt(fmax(0, squares / count - (sum / count) * (sum / count)));
}

static int longest_axis(const struct part *part, const struct box *box)
{
    int best = 0;
    double longest = 0;
    for (int axis = 0; axis < box->dimensions; axis++) {
        double length = extent(part, axis) * box_height(box, axis);
        if (length > longest * CLEARLY_LONGER) {
            best = axis;
            longest = length;
        }
    }
    return best;
}

static int by_fraction(const void *a, const void *b, void *axis)
{
    float x = ((const struct sample *)a)->fraction[*(int *)axis];
    float y = ((const struct sample *)b)->fraction[*(int *)axis];
    return (x > y) - (x < y);
}

/* How many of the sorted samples come nearest to the wanted share. A lattice plane is never split. */
static size_t count_below(const struct part *part, int axis, double wanted)
{
    const struct sample *samples = part->samples;
    double total = 0, below = 0, least_miss = INFINITY;
    size_t best = 0;
    for (size_t i = 0; i < part->count; i++)
        total += samples[i].weight;
    for (size_t i = 1; i < part->count; i++) {
        below += samples[i - 1].weight;
        double miss = fabs(below - wanted * total);
        if (samples[i].fraction[axis] > samples[i - 1].fraction[axis] && miss < least_miss) {
            least_miss = miss;
            best = i;
        }
    }
    return best;
}

static void bisect(struct layout *layout, struct part part, const double *share, const struct box *box)
{
    if (part.end - part.first < 2)
        return;
    int middle = (part.first + part.end) / 2, axis = longest_axis(&part, box);
    double lower = 0, total = 0;
    for (int task = part.first; task < part.end; task++) {
        total += share[task];
        lower += task < middle ? share[task] : 0;
    }
    if (part.count > 1)
        qsort_r(part.samples, part.count, sizeof *part.samples, by_fraction, &axis);
    size_t below = count_below(&part, axis, lower / total);
    double low = part.brick.low[axis], high = part.brick.high[axis], at = low + (high - low) * lower / total;
    if (below > 0)
        at = ((double)part.samples[below - 1].fraction[axis] + part.samples[below].fraction[axis]) / 2;
    else if (part.count > 0 && part.samples[0].fraction[axis] < at)
        below = part.count;
    at = fmin(fmax(at, low), high);
    layout->cut[middle] = (struct cut){axis, at};

    struct part first = {part.first, middle, part.samples, below, part.brick};
    struct part second = {middle, part.end, part.samples + below, part.count - below, part.brick};
    first.brick.high[axis] = second.brick.low[axis] = at;
    bisect(layout, first, share, box);
    bisect(layout, second, share, box);
}

void layout_cut(struct layout *layout, int tasks, const double *share, struct sample *samples, size_t count,
                const struct box *box)
{
    REQUIRE(tasks >= 1 && tasks <= MAX_TASKS);
    struct part whole = {0, tasks, samples, count, {{0, 0, 0}, {1, 1, 1}}};
    for (int axis = 0; axis < 3; axis++)
        for (size_t i = 0; i < count && box->boundary[axis] == BOUNDARY_OPEN; i++) {
            whole.brick.low[axis] = fmin(whole.brick.low[axis], samples[i].fraction[axis]);
            whole.brick.high[axis] = fmax(whole.brick.high[axis], samples[i].fraction[axis]);
        }
    layout->tasks = tasks;
    bisect(layout, whole, share, box);
}

int layout_owner(const struct layout *layout, const double fraction[3])
{
    int first = 0, end = layout->tasks;
    while (end - first > 1) {
        int middle = (first + end) / 2;
        if (fraction[layout->cut[middle].axis] < layout->cut[middle].at)
            end = middle;
        else
            first = middle;
    }
    return first;
}

struct brick layout_brick(const struct layout *layout, const struct box *box, int task)
{
    struct brick brick;
    for (int axis = 0; axis < 3; axis++) {
        bool open = box->boundary[axis] == BOUNDARY_OPEN;
        brick.low[axis] = open ? -INFINITY : 0;
        brick.high[axis] = open ? INFINITY : 1;
    }
    for (int first = 0, end = layout->tasks; end - first > 1;) {
        int middle = (first + end) / 2;
        struct cut cut = layout->cut[middle];
        if (task < middle) {
            end = middle;
            brick.high[cut.axis] = cut.at;
        } else {
            first = middle;
            brick.low[cut.axis] = cut.at;
        }
    }
    return brick;
}

static bool within_reach(const struct brick *a, const struct brick *b, const struct box *box,
                         const double reach[3])
{
    for (int axis = 0; axis < box->dimensions; axis++) {
        double ahead = b->low[axis] - a->high[axis], behind = a->low[axis] - b->high[axis];
        double gap = fmax(ahead, behind);
        if (box->boundary[axis] == BOUNDARY_PERIODIC)
            gap = fmin(gap, fmin(ahead, behind) + 1);
        if (gap > reach[axis])
            return false;
    }
    return true;
}

int layout_neighbours(const struct layout *layout, const struct box *box, int task, double reach, int *out)
{
    struct brick own = layout_brick(layout, box, task);
    double fractions[3];
    int count = 0;
    for (int axis = 0; axis < 3; axis++)
        fractions[axis] = reach / box_height(box, axis);
    for (int other = 0; other < layout->tasks; other++) {
        struct brick brick = layout_brick(layout, box, other);
        if (other != task && within_reach(&own, &brick, box, fractions))
            out[count++] = other;
    }
    return count;
}

void layout_encode(const struct layout *layout, struct bytes *out)
{
    put_i32(out, layout->tasks);
    for (int middle = 1; middle < layout->tasks; middle++) {
        put_i32(out, layout->cut[middle].axis);
        put_f64(out, layout->cut[middle].at);
    }
}

void layout_decode(struct layout *layout, struct reader *in)
{
    layout->tasks = get_i32(in);
    REQUIRE(layout->tasks >= 1 && layout->tasks <= MAX_TASKS);
    for (int middle = 1; middle < layout->tasks; middle++) {
        layout->cut[middle].axis = get_i32(in);
        layout->cut[middle].at = get_f64(in);
    }
}
