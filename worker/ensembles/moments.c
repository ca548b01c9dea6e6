#include "worker/ensembles/moments.h"

#include <string.h>

/* Velocities are in double precision, whatever that of the forces. */
#define DOUBLE
#include "worker/potentials/shares.h"
#include "worker/simd/simd.h"
#include "worker/totals.h"

/* Rows in a block: its terms fit a lane, and its weights the first cache. */
enum { BLOCK = 1024 };

#if LANES == 4
#define EACH_LANE(index, axis) index(0, axis), index(1, axis), index(2, axis), index(3, axis)
#else
#define EACH_LANE(index, axis)                                                                      \
    index(0, axis), index(1, axis), index(2, axis), index(3, axis), index(4, axis), index(5, axis), \
        index(6, axis), index(7, axis)
#endif
#define IN_FIRST_TWO(lane, axis) ((3 * (lane) + (axis)) % (2 * LANES))
#define IN_LAST(lane, axis) (3 * (lane) + (axis) < 2 * LANES ? (lane) : 3 * (lane) + (axis) - LANES)
/* One component of the rows that fill three vectors. */
#define COMPONENT(rows, axis)                                                                             \
    __builtin_shufflevector(__builtin_shufflevector((rows)[0], (rows)[1], EACH_LANE(IN_FIRST_TWO, axis)), \
                            (rows)[2], EACH_LANE(IN_LAST, axis))

struct lanes {
    uvec sums[MOMENTS];
    vec fastest;
};

INLINE void add_rows(struct lanes *lanes, const vec rows[3], vec weight, double per_speed)
{
    const vec speed[3] = {COMPONENT(rows, 0) * per_speed, COMPONENT(rows, 1) * per_speed,
                          COMPONENT(rows, 2) * per_speed};
    lanes->fastest = vmax(lanes->fastest, vmax(vabs(rows[0]), vmax(vabs(rows[1]), vabs(rows[2]))));
    lanes->sums[MOMENT_COUNT] -= (uvec)(weight > 0);
    lanes->sums[MOMENT_MASS] += to_fix(weight);
    UNROLL for (int axis = 0; axis < 3; axis++) lanes->sums[MOMENT_MOMENTUM + axis] +=
        to_fix(weight * speed[axis]);
    UNROLL for (int t = 0; t < 6; t++) lanes->sums[MOMENT_TENSOR + t] +=
        to_fix(weight * speed[tensor_axis(t, 0)] * speed[tensor_axis(t, 1)]);
}

INLINE double weight_of(const struct moments *moments, size_t row)
{
    return is_selected(moments->selection, moments->groups, row) *
           moments->weight[moments->atoms.species[row]];
}

static void add_block(struct moments *moments, size_t first, size_t end)
{
    const bool everyone = moments->selection.within == 0 && moments->selection.outside == 0;
    const double per_speed = moments->per_speed;
    vector3 *velocity = moments->atoms.velocity;
    struct lanes lanes = {0};
    double weight[BLOCK];
    size_t stride = 1, row = first;
    if (everyone && moments->species_count == 1) {
        *(vec *)weight = splat(moments->weight[0]);
        stride = 0;
    } else if (everyone) {
        for (size_t i = first; i < end; i++)
            weight[i - first] = moments->weight[moments->atoms.species[i]];
    } else {
        for (size_t i = first; i < end; i++)
            weight[i - first] = weight_of(moments, i);
    }
    for (; row + LANES <= end; row += LANES)
        add_rows(&lanes, (vec *)velocity[row], *(vec *)(weight + stride * (row - first)), per_speed);

    vec last_rows[3] = {0}, last_weights = {0};
    memcpy(last_rows, velocity[row], (end - row) * sizeof *velocity);
    memcpy(&last_weights, weight + stride * (row - first), (end - row) * sizeof *weight);
    add_rows(&lanes, last_rows, last_weights, per_speed);

    const struct lanes whole = lanes;
    for (int lane = 0; lane < LANES; lane++) {
        moments->fastest = larger_size(moments->fastest, whole.fastest[lane]);
        for (int k = 0; k < MOMENTS; k++)
            moments->sums[k] += (fix)whole.sums[k][lane];
    }
}

void SIMD(moments)(struct moments *moments)
{
    const size_t count = moments->atoms.count;
    memset(moments->sums, 0, sizeof moments->sums);
    moments->fastest = 0;
    for (size_t first = 0; first < count; first += BLOCK)
        add_block(moments, first, first + BLOCK < count ? first + BLOCK : count);
}
