/* Ghosts: which clusters are copied to whom, and the exchanges of a pass. Copies go straight to each task
 * that needs them, however thin the bricks are. Calls that return bool are false if the team was interrupted.
 */
#ifndef WORKER_FORCES_HALO_H
#define WORKER_FORCES_HALO_H

#include "worker/forces/domain.h"

struct patch;

/* Copies that go to one task with one shift. */
struct batch {
    image3 image;
    size_t first, count; /* in halo.source */
};

struct halo_link {
    int task;
    size_t first_batch, end_batch;
    size_t first_source, sent;  /* in halo.source */
    size_t first_ghost, ghosts; /* among the clusters */
};

struct halo {
    struct halo_link *link; /* the first is with the task itself */
    struct batch *batch;
    uint32_t *source; /* the own cluster of each copy */
    size_t links, batches, sources;
    size_t most_copies; /* no cluster has more */
    struct bytes message;
    struct rim *rim; /* scratch for halo_plan */
    size_t link_room, batch_room, source_room, rim_room;
};

void halo_free(struct halo *halo);
/* After the own clusters have their bounds and ids: appends the ghosts' bounds, ids and images. It is also
 * false if the patch has failed. */
bool halo_plan(struct patch *patch);

/* With `in_vain`, the messages are empty. The periodic images of the task's own atoms are in place at once.
 */
void halo_send_places(struct patch *patch, bool in_vain);
bool halo_has_places(struct patch *patch);
bool halo_receive_places(struct patch *patch);
/* The ghosts keep their forces, which the virial needs. */
void halo_send_forces(struct patch *patch);
bool halo_receive_forces(struct patch *patch);
bool halo_sum_shares(struct patch *patch);

#endif
