/* The loops that touch places and forces, as compiled for one SIMD level, precision and arrangement. */
#ifndef WORKER_FORCES_MOVER_H
#define WORKER_FORCES_MOVER_H

#include "worker/forces/patch.h"

/* All but MOVE_AFFINE first give the kicks that were put off. All but that and MOVE_KICK use up the forces.
 */
enum move_kind {
    MOVE_KICK,   /* only the kicks */
    MOVE_NONE,   /* writes the places */
    MOVE_ANCHOR, /* writes the places and anchors of new clusters */
    MOVE_DRIFT,  /* by factor x velocity */
    MOVE_ALONG,  /* by factor x along */
    MOVE_AFFINE, /* by shift + (position - origin) . strain */
};

struct move {
    enum move_kind kind;
    double factor;
    vector3 *along;
    double shift[3], origin[3], strain[3][3];
};

struct mover {
    /* Bytes of one cluster. Its force is as large as its place; its sums are three quads, x, y and z, on any
     * SIMD level. */
    size_t place_size, sums_size;

    /* One pass over the own atoms. Returns the longest step of a MOVE_DRIFT or MOVE_ALONG, walls aside. */
    double (*move)(struct patch *patch, const struct move *move);
    /* Of any own atom from its anchor. */
    double (*farthest)(const struct patch *patch);
    /* Writes the places of the listed clusters, shifted. */
    void (*copy_places)(const struct domain *domain, const uint32_t *clusters, size_t count,
                        const unsigned __int128 shift[3], void *out);
    /* The narrow sums of a range of clusters. */
    void (*take_sums)(const struct domain *domain, size_t first, size_t count, void *sums);
    /* Adds such sums to the listed clusters, none of which gets more than `copies` in a pass. */
    void (*add_sums)(struct patch *patch, const uint32_t *clusters, size_t count, const void *sums,
                     size_t copies);
    /* A slot, own or ghost, whose narrow sum has reached NARROW_SUM, or SIZE_MAX. */
    size_t (*find_full_sum)(const struct domain *domain);
    /* Narrow and wide together. */
    void (*read_force)(const struct patch *patch, size_t cluster, __int128 force[3][CLUSTER]);
};

/* Makes the move, and notes what that leaves. */
void patch_move(struct patch *patch, const struct move *move);

/* For a move's rare cases. The first takes an atom that may have reached a face. */
void patch_meet_faces(struct patch *patch, struct home *home, int slot, const struct move *move);
void patch_run_away(struct patch *patch, size_t row, double distance);

#endif
