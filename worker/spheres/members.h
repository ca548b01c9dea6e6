/* Which spheres a task owns, and of which it holds copies. An owner reassigns a sphere when it changes shell,
 * and tells the tasks concerned in transfers, which take effect once the window stands. */
#ifndef WORKER_SPHERES_MEMBERS_H
#define WORKER_SPHERES_MEMBERS_H

#include "worker/spheres/directory.h"
#include "worker/spheres/territory.h"

struct slot_list {
    int32_t *slot;
    size_t count, room;
};

struct members {
    struct territory territory;
    struct directory copies;
    uint32_t (*anchor)[4]; /* by slot, for own spheres */
    struct slot_list vacant;
    struct bytes own_transfers; /* what this task has to tell itself */
};

void slot_list_add(struct slot_list *list, int32_t slot);

void members_free(struct members *members);
/* For a domain that has just been loaded. Appends transfers to out[k] for each peer k. */
void members_assign_all(struct members *members, struct sphere_system *system, struct bytes *out);
/* Likewise for the spheres that changed shell in the window. False if one of them came near a brick whose
 * task has no copy of it. */
bool members_reassign(struct members *members, struct sphere_system *system, struct bytes *out);
/* Acts on transfers, and adds the slots of spheres that are new here to `arrivals`. */
void members_apply(struct members *members, struct sphere_system *system, struct reader transfers,
                   struct slot_list *arrivals);

#endif
