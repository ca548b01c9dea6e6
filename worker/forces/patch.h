/* One task's part of the system, as the files of this folder share it. A potential sees only its domain. */
#ifndef WORKER_FORCES_PATCH_H
#define WORKER_FORCES_PATCH_H

#include "worker/engine.h"
#include "worker/forces/frame.h"
#include "worker/forces/halo.h"
#include "worker/forces/sorting.h"
#include "worker/forces/wide.h"
#include "worker/potentials/potential.h"

/* The index in `per_mass` of a slot that kicks skip. */
enum { UNMOVED = MAX_SPECIES };

/* An own cluster. Its atoms are consecutive rows, and its empty slots follow the last of them about. */
struct home {
    uint32_t first_row;
    uint8_t count;
    bool lapped;              /* whether any lap is not zero */
    int8_t species[CLUSTER];  /* -1 if empty */
    uint8_t inertia[CLUSTER]; /* the species, or UNMOVED */
    /* Edges crossed since the list build. Places leave those jumps out, so that the lists still hold. */
    int8_t lap[3][CLUSTER];
};

struct patch {
    struct domain domain; /* first, so that patch_of can find the rest */
    const struct engine_setup *setup;
    const struct potential_kind *kind;
    void *potential;
    const struct mover *mover;
    const struct search_kind *search_kind;
    struct search *search;

    struct columns atoms;
    struct frame frame;
    struct sorting sorting;
    struct halo halo;
    struct wide_forces wide;

    struct home *home;
    /* Three quads for each own cluster: its places at the list build, carried along with the box. */
    void *anchor;
    /* Holds the places, forces and anchors. A list build writes those anew, so its sort may work here. */
    char *workspace;
    size_t home_room, bounds_room, workspace_size, id_room, image_room;

    double per_mass[UNMOVED + 1]; /* the acceleration that one quantum of force gives */
    uint32_t held_groups;
    double kick[2]; /* the times of those that have been put off */
    int kicks;

    double skin, thickest_skin, widest_cluster;
    struct box built_in;   /* the box at the last list build */
    double farthest;       /* no own atom is farther from its anchor */
    double closed;         /* the most by which two own atoms have come closer since the last pass */
    double longest_bounce; /* in the present move */
    int box_changes;       /* since the list build */
    bool stale;            /* for a reason other than those three */
    bool ready;            /* for a pass: own places are written, and own forces are zero */

    bool failed;
    struct error failure;
};

/* What dynamics.h hands out. */
struct dynamics {
    struct patch patch;
    struct tail tail;
};

static inline struct patch *patch_of(struct domain *domain)
{
    return (struct patch *)domain;
}

/* Brings the forces up to date. All tasks call it together; it fails as an engine's calls do. */
bool patch_compute(struct patch *patch, enum detail detail, struct error *err);
/* At least so many bytes of it, with anything in them. */
void *patch_workspace(struct patch *patch, size_t size);
/* Sets each slot's `inertia` from the held groups. */
void patch_weigh(struct patch *patch);

#endif
