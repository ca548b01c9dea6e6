/* One pass of forces. The tasks find out whether anyone's lists are stale while the places travel, and do
 * interior work on the guess that they are not. The rest of that work hides the forces' way back. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "worker/forces/mover.h"
#include "worker/forces/rebuild.h"

static void clear_sums(struct patch *patch, enum detail detail)
{
    struct domain *domain = &patch->domain;
    const size_t size = patch->mover->force_size;
    memset((char *)domain->force + domain->own_clusters * size, 0,
           (domain->clusters + 1 - domain->own_clusters) * size);
    wide_clear(&patch->wide);
    domain->detail = detail;
    domain->energy = 0;
    free(domain->shares);
    domain->shares = NULL;
    if (detail == DETAIL_SHARES)
        domain->shares = allocate((domain->clusters + 1) * CLUSTER, sizeof *domain->shares);
}

/* Does the next slice, if there is one. */
static bool work_inside(struct patch *patch, size_t *slices_done)
{
    if (patch->kind->interior == NULL ||
        !patch->kind->interior(patch->potential, &patch->domain, *slices_done))
        return false;
    ++*slices_done;
    return true;
}

static bool run_pass(struct patch *patch, enum detail detail)
{
    struct team *team = patch->setup->team;
    const bool stale_here = lists_are_stale(patch);
    int64_t stale = stale_here;
    size_t slices_done = 0;
    team_reduce_begin(team, (struct reduction){.largest = &stale, .largest_count = 1});
    halo_send_places(patch, stale_here);
    if (!stale_here)
        clear_sums(patch, detail);
    while (!stale_here && !(team_reduce_poll(team) && (stale || halo_has_places(patch))) &&
           work_inside(patch, &slices_done))
        continue;
    if (!team_reduce_end(team) || !halo_receive_places(patch))
        return false;
    if (stale) {
        /* What the dropped work found may be an artefact of the old lists. */
        patch->failed = false;
        slices_done = 0;
        if (!rebuild(patch))
            return false;
        clear_sums(patch, detail);
    }

    patch->ready = false;
    if (!patch->kind->compute(patch->potential, &patch->domain) || patch->failed)
        return false;
    halo_send_forces(patch);
    while (work_inside(patch, &slices_done))
        continue;
    return !patch->failed && halo_receive_forces(patch) &&
           (detail != DETAIL_SHARES || halo_sum_shares(patch));
}

bool patch_compute(struct patch *patch, enum detail detail, struct error *err)
{
    if (!patch->ready)
        patch_move(patch, &(struct move){.kind = MOVE_NONE});
    if (!patch->failed && run_pass(patch, detail))
        return true;
    if (patch->failed && !team_interrupted(patch->setup->team))
        *err = patch->failure;
    return false;
}
