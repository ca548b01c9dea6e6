/* One task's atoms and their ghosts, as a potential sees them.
 *
 * Atoms are stored in clusters of up to four that lie close together. Cluster c has the slots 4c to 4c + 3,
 * filled from the first. The task's own clusters come first; a ghost cluster is a copy of another task's, or
 * a periodic image. Nothing here moves or changes size between two list builds. */
#ifndef WORKER_FORCES_DOMAIN_H
#define WORKER_FORCES_DOMAIN_H

#include "common/atoms.h"
#include "common/error.h"

enum { CLUSTER = 4 };

/* How a cluster is stored. Elements are `fix` (simd.h). */
enum arrangement {
    /* place: a quad (x, y, z, species) for each slot. force: likewise (x, y, z, unused). */
    ARRANGE_ROWS,
    /* place: the quads x, y, z and species. force: the quads x and y, and two that add up to z. */
    ARRANGE_TILES,
};

enum shell {
    /* A pair of atoms is on one task only: both own, or one own and one a ghost. */
    SHELL_HALF,
    /* Every atom within reach of an own atom is there. */
    SHELL_FULL,
};

/* Quanta in one of the run's units; powers of two. The cutoff is 2^27 to 2^28 quanta in mixed precision. */
struct quanta {
    double length, force, energy;
};

/* How much finer the quanta are in double precision. */
#define FINER_LENGTH 0x1p18
#define FINER_FORCE 0x1p20 /* and energy */
/* A sum in `force` must stay below this in mixed precision, and below FINER_FORCE times it in double. */
#define NARROW_SUM 0x1p30

/* What a pass computes besides forces. The virial is the engine's job: it follows from places and forces. */
enum detail {
    DETAIL_NONE,
    DETAIL_ENERGY, /* domain.energy */
    DETAIL_SHARES, /* that, and domain.shares */
};

/* One slot's part of the energy, and of the virial (separation x force; xx yy zz xy xz yz), in halves of an
 * energy quantum: a pair adds its whole term to both of its atoms. */
struct share {
    __int128 energy, virial[6];
};

/* Where a cluster's atoms truly were at the last list build, in the run's units. */
struct bounds {
    double low[3], high[3];
};

/* In cutoffs: what any list allows for the rounding of distances. */
#define ROUNDING 1e-4

/* Between two passes, no two atoms in reach have come closer by more than `total` has grown. */
struct closing {
    double total;  /* since the list build */
    double latest; /* its last growth */
};

struct domain {
    double cutoff, reach; /* reach = cutoff + skin; it may change at a list build */
    double cluster_width; /* of a typical one */
    struct quanta quanta;
    size_t own_clusters, clusters;
    size_t first_remote; /* ghost clusters from here on come from other tasks */

    /* Coordinates are in quanta and wrap around, so only the slots of clusters that the search (search.h)
     * has paired may be subtracted. An empty slot has a negative species and lies half a turn away in y.
     * Species are written anew before each pass, so a potential may use their lane meanwhile.
     * Both arrays are aligned to 64 bytes, and have one spare cluster at the end. */
    void *place;
    void *force; /* zero when a pass begins */

    int32_t *id;   /* of each slot; 0 if it is empty */
    image3 *image; /* of each cluster. Two copies of one atom differ in it, in the same order anywhere */
    struct bounds *bounds; /* of each cluster */

    /* Of the present pass. The sums start at zero, and those on ghosts go back to their owners. */
    enum detail detail;
    /* Only for a potential that prunes. The first leaves out other tasks' atoms, and so serves `interior`. */
    struct closing closing_here, closing;
    __int128 energy;
    struct share *shares; /* of each slot */
};

/* The wide path, for a term too large for `force`: adds the nearest integers to slot i and takes them from
 * slot j. Past 2^24 times the limit of a narrow sum, or for NaN, it calls domain_too_close. */
void domain_add_wide(struct domain *domain, size_t i, size_t j, const double force[3]);
/* These end the run once the pass is over. The kernel goes on, and must only stay within its arrays. */
void domain_too_close(struct domain *domain, size_t i, size_t j);
void domain_fail(struct domain *domain, const char *format, ...) PRINTF_LIKE(2);

/* Exchanges within a pass, which all tasks make together. False if the team was interrupted. */
/* Copies `size` bytes for each slot from own atoms to their ghosts. */
bool domain_copy_out(struct domain *domain, void *values, size_t size);
/* Adds each ghost slot's value to its owner's. The ghosts' values are left as they were. */
bool domain_sum_back(struct domain *domain, int64_t *values);

/* The nearest integer, for |x| < 2^126. */
static inline __int128 nearest_wide(double x)
{
    return __builtin_fabs(x) < 0x1p62 ? (int64_t)__builtin_rint(x) : (__int128)x;
}

#endif
