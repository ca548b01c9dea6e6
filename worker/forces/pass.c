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
    const size_t size = patch->mover->place_size;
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

/* A pair potential limits each term but cannot count them, so its sums are watched instead. One that is full
 * can still grow threefold before it passes for a small one, and a look at each list build comes sooner. */
static bool check_sums(struct patch *patch)
{
    const size_t slot = patch->mover->find_full_sum(&patch->domain);
    if (slot != SIZE_MAX)
        domain_fail(&patch->domain,
                    "the force on atom %d is too large to sum: many neighbours push or pull it the same way; "
                    "the system may be collapsing, or the timestep too long",
                    patch->domain.id[slot]);
    return !patch->failed;
}

static void add_closing(struct closing *closing, double distance)
{
    if (distance > 0)
        *closing = (struct closing){closing->total + distance, distance};
}

/* The largest of these over all tasks. Doubles that are not negative have the order of their bits. */
union news {
    struct {
        int64_t stale;
        double closed, per_width;
    };
    int64_t words[3];
};

static bool run_pass(struct patch *patch, enum detail detail)
{
    struct team *team = patch->setup->team;
    const bool stale_here = lists_are_stale(patch);
    union news news = {{stale_here, patch->closed, patch->sorting.width > 0 ? 1 / patch->sorting.width : 0}};
    size_t slices_done = 0;
    add_closing(&patch->domain.closing_here, patch->closed);
    patch->closed = 0;
    team_reduce_begin(team, (struct reduction){.largest = news.words, .largest_count = COUNT_OF(news.words)});
    halo_send_places(patch, stale_here);
    if (!stale_here)
        clear_sums(patch, detail);
    while (!stale_here && !(team_reduce_poll(team) && (news.stale || halo_has_places(patch))) &&
           work_inside(patch, &slices_done))
        continue;
    if (!team_reduce_end(team) || !halo_receive_places(patch))
        return false;
    add_closing(&patch->domain.closing, news.closed);
    if (news.stale) {
        /* What the dropped work found may be an artefact of the old lists. */
        patch->failed = false;
        slices_done = 0;
        if (patch->kind->prunes && news.closed > 0 && news.per_width > 0)
            fit_skin(patch, news.closed, 1 / news.per_width);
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
    const bool watched = patch->kind->arrangement == ARRANGE_TILES && (news.stale || detail != DETAIL_NONE);
    return !patch->failed && halo_receive_forces(patch) && (!watched || check_sums(patch)) &&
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
