/* Vectors have no products of 128 bits. So each sum is made twice: in integers, which give its low 64 bits,
 * and in doubles, whose error stays below 2^62 within a block. Together they give it exactly. */
#include "worker/forces/virial.h"

#include "worker/forces/triples.h"
#include "worker/potentials/shares.h"

enum { BLOCK = PICK(512, 32) };
static const double FARTHEST_PLACE = 0x1p50;

struct moments {
    word_quad low[6];
    double_quad rough[6];
    long_quad too_far;
};

/* Places need not be whole yet. */
INLINE void add_cluster(struct moments *sums, const struct patch *patch, size_t cluster, struct triple place,
                        struct triple shift)
{
    const double_quad rounder = DOUBLE_ROUNDER - (double_quad){0};
    word_quad whole_place[3], whole_force[3];
    double_quad force[3];
    quad narrow[4];
    load_sums(narrow, patch->domain.force, cluster, patch->kind->arrangement == ARRANGE_TILES);
    UNROLL for (int c = 0; c < 3; c++)
    {
        const double_quad rounded = place.part[c] + rounder + shift.part[c];
        sums->too_far |= (long_quad)(FARTHEST_PLACE - (double_quad)((long_quad)place.part[c] & INT64_MAX));
        whole_place[c] = (word_quad)rounded - (word_quad)rounder;
        place.part[c] = rounded - rounder;
        whole_force[c] = (word_quad) __builtin_convertvector((signed_quad)narrow[c], long_quad);
        force[c] = to_doubles(narrow[c]);
    }
    UNROLL for (int t = 0; t < 6; t++)
    {
        sums->low[t] += whole_place[tensor_axis(t, 0)] * whole_force[tensor_axis(t, 1)];
        sums->rough[t] += place.part[tensor_axis(t, 0)] * force[tensor_axis(t, 1)];
    }
}

INLINE struct triple shift_by(const double edge[3][3], struct triple image, struct moments *sums)
{
    struct triple shift = {{{0}}};
    UNROLL for (int c = 0; c < 3; c++) UNROLL for (int e = c; e < 3; e++)
    {
        const double_quad part = image.part[e] * edge[e][c];
        sums->too_far |= (long_quad)(FARTHEST_PLACE / 4 - (double_quad)((long_quad)part & INT64_MAX));
        shift.part[c] += part;
    }
    return shift;
}

static bool add_block(const struct patch *patch, const double edge[3][3], size_t first, size_t end,
                      unsigned __int128 sum[6])
{
    const struct domain *domain = &patch->domain;
    vector3 *position = columns_data(&patch->atoms, COLUMN_POSITION);
    const struct triple none = {{{0}}};
    struct moments sums = {0};
    for (size_t cluster = first; cluster < end; cluster++) {
        struct triple place = none, image, shift = none;
        if (UNLIKELY(wide_find(&patch->wide, cluster) != NULL))
            continue;
        if (cluster < domain->own_clusters) {
            const struct home *home = &patch->home[cluster];
            place = to_axes(load_rows(position + home->first_row, home->count));
            UNROLL for (int c = 0; c < 3; c++) place.part[c] *= domain->quanta.length;
            if (UNLIKELY(home->lapped)) {
                UNROLL for (int e = 0; e < 3; e++) image.part[e] =
                    (double_quad){home->lap[e][0], home->lap[e][1], home->lap[e][2], home->lap[e][3]};
                shift = shift_by(edge, image, &sums);
            }
        } else {
            UNROLL for (int e = 0; e < 3; e++) image.part[e] =
                (double)domain->image[cluster][e] - (double_quad){0};
            shift = shift_by(edge, image, &sums);
        }
        add_cluster(&sums, patch, cluster, place, shift);
    }
    UNROLL for (int t = 0; t < 6; t++)
    {
        const double_quad rough = sums.rough[t];
        const word_quad low = sums.low[t];
        if (lanes_of(sums.too_far) != 0)
            return false;
        const __int128 nearly = (__int128)(rough[0] + rough[1] + rough[2] + rough[3]);
        sum[t] +=
            (unsigned __int128)(nearly + (int64_t)(low[0] + low[1] + low[2] + low[3] - (uint64_t)nearly));
    }
    return true;
}

bool KERNEL(virial)(const struct patch *patch, unsigned __int128 sum[6])
{
    const size_t clusters = patch->domain.clusters;
    double edge[3][3];
    for (int e = 0; e < 3; e++)
        for (int c = 0; c < 3; c++)
            edge[e][c] = (double)patch->frame.edge[e][c];
    for (size_t first = 0; first < clusters; first += BLOCK)
        if (!add_block(patch, (const double (*)[3])edge, first,
                       first + BLOCK < clusters ? first + BLOCK : clusters, sum))
            return false;
    return true;
}
