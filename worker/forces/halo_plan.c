/* Chooses the ghosts at a list build. Distances are measured between parallel faces, in fractions of the
 * cell, which serves tilted boxes too. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "worker/forces/patch.h"

/* The lists name a cluster in 29 bits. */
enum { MOST_CLUSTERS = 1 << 28 };

/* An own cluster near a face of the brick. */
struct rim {
    struct brick span;
    uint32_t cluster, copies;
};

struct halo_plan {
    struct patch *patch;
    struct brick own;
    double reach[3];
    size_t rims;
};

/* What a task learns of a ghost. */
struct ghost {
    struct bounds bounds;
    int32_t id[CLUSTER];
    image3 image;
};

/* An atom may start beyond a wall. */
static struct brick brick_of(const struct patch *patch, int task)
{
    const struct box *box = &patch->frame.box;
    struct brick brick = layout_brick(patch->setup->layout, box, task);
    for (int axis = 0; axis < 3; axis++)
        if (box->boundary[axis] == BOUNDARY_WALL) {
            brick.low[axis] = brick.low[axis] <= 0 ? -INFINITY : brick.low[axis];
            brick.high[axis] = brick.high[axis] >= 1 ? INFINITY : brick.high[axis];
        }
    return brick;
}

static inline struct brick span_of(const struct frame *frame, const struct bounds *bounds)
{
    struct brick span;
    _Pragma("GCC unroll 3") for (int axis = 0; axis < 3; axis++)
    {
        span.low[axis] = (bounds->low[axis] - frame->box.origin[axis]) * frame->gradient[axis][axis];
        span.high[axis] = (bounds->high[axis] - frame->box.origin[axis]) * frame->gradient[axis][axis];
        for (int c = axis + 1; frame->tilted && c < 3; c++) {
            const double a = (bounds->low[c] - frame->box.origin[c]) * frame->gradient[axis][c];
            const double b = (bounds->high[c] - frame->box.origin[c]) * frame->gradient[axis][c];
            span.low[axis] += a < b ? a : b;
            span.high[axis] += a < b ? b : a;
        }
    }
    return span;
}

static void find_rims(struct halo_plan *plan)
{
    struct patch *patch = plan->patch;
    struct halo *halo = &patch->halo;
    struct brick inner;
    for (int axis = 0; axis < 3; axis++) {
        inner.low[axis] = plan->own.low[axis] + plan->reach[axis];
        inner.high[axis] = plan->own.high[axis] - plan->reach[axis];
    }
    size_t rims = 0;
    for (size_t cluster = 0; cluster < patch->domain.own_clusters; cluster++) {
        if (rims >= halo->rim_room)
            GROW(halo->rim, halo->rim_room, rims + 1);
        const struct brick span = span_of(&patch->frame, &patch->domain.bounds[cluster]);
        halo->rim[rims] = (struct rim){span, (uint32_t)cluster, 0};
        bool near = false;
        _Pragma("GCC unroll 3") for (int axis = 0; axis < 3; axis++) near |=
            (span.low[axis] <= inner.low[axis]) | (span.high[axis] >= inner.high[axis]);
        rims += near;
    }
    plan->rims = rims;
}

/* Of a copy and the opposite one, exactly one is needed. Tasks get theirs from above, which spreads the work.
 */
static bool is_needed(const struct patch *patch, int to, const image3 image)
{
    const int self = team_self(patch->setup->team);
    const int32_t leading = image[0] != 0 ? image[0] : image[1] != 0 ? image[1] : image[2];
    if (patch->kind->shell == SHELL_FULL)
        return leading != 0 || to != self;
    return leading != 0 ? leading > 0 : to < self;
}

static void add_batch(struct halo_plan *plan, const struct brick *wanted, const image3 image)
{
    struct halo *halo = &plan->patch->halo;
    struct brick home;
    for (int axis = 0; axis < 3; axis++) {
        home.low[axis] = wanted->low[axis] - image[axis];
        home.high[axis] = wanted->high[axis] - image[axis];
    }
    uint32_t *source = GROW(halo->source, halo->source_room, halo->sources + plan->rims + 1);
    size_t end = halo->sources;
    for (struct rim *rim = halo->rim, *last = rim + plan->rims; rim < last; rim++) {
        bool meets = true;
        _Pragma("GCC unroll 3") for (int axis = 0; axis < 3; axis++) meets &=
            (rim->span.high[axis] >= home.low[axis]) & (rim->span.low[axis] <= home.high[axis]);
        source[end] = rim->cluster;
        end += meets;
        rim->copies += meets;
    }
    if (end == halo->sources)
        return;
    GROW(halo->batch, halo->batch_room, halo->batches + 1);
    halo->batch[halo->batches++] =
        (struct batch){{image[0], image[1], image[2]}, halo->sources, end - halo->sources};
    halo->sources = end;
}

static bool too_many(struct patch *patch, double clusters)
{
    if (clusters > MOST_CLUSTERS)
        domain_fail(&patch->domain,
                    "one task would hold more than %d atoms and periodic images; the box may be far thinner "
                    "than the cutoff",
                    MOST_CLUSTERS);
    return patch->failed;
}

static void choose_copies(struct halo_plan *plan, struct halo_link *link)
{
    struct patch *patch = plan->patch;
    struct brick wanted = brick_of(patch, link->task);
    double least[3] = {0}, most[3] = {0}, images = 1;
    for (int axis = 0; axis < 3; axis++) {
        wanted.low[axis] -= plan->reach[axis];
        wanted.high[axis] += plan->reach[axis];
        if (patch->frame.box.boundary[axis] == BOUNDARY_PERIODIC) {
            least[axis] = ceil(wanted.low[axis] - plan->own.high[axis]);
            most[axis] = floor(wanted.high[axis] - plan->own.low[axis]);
        }
        images *= most[axis] - least[axis] + 1;
    }
    link->first_batch = patch->halo.batches;
    link->first_source = patch->halo.sources;
    image3 image;
    if (plan->rims > 0 && !too_many(patch, images * (images > 27 ? (double)plan->rims : 1) / 8))
        for (image[0] = (int32_t)least[0]; image[0] <= most[0]; image[0]++)
            for (image[1] = (int32_t)least[1]; image[1] <= most[1]; image[1]++)
                for (image[2] = (int32_t)least[2]; image[2] <= most[2]; image[2]++)
                    if (is_needed(patch, link->task, image))
                        add_batch(plan, &wanted, image);
    link->end_batch = patch->halo.batches;
    link->sent = patch->halo.sources - link->first_source;
}

static void describe_copies(struct patch *patch, const struct halo_link *link)
{
    struct halo *halo = &patch->halo;
    halo->message.size = 0;
    struct ghost *ghost = bytes_extend(&halo->message, link->sent * sizeof *ghost);
    for (size_t b = link->first_batch; b < link->end_batch; b++) {
        const struct batch *batch = &halo->batch[b];
        double shift[3];
        box_unwrap(&patch->frame.box, (double[3]){0}, batch->image, shift);
        for (size_t n = 0; n < batch->count; n++, ghost++) {
            const size_t cluster = halo->source[batch->first + n];
            *ghost = (struct ghost){.bounds = patch->domain.bounds[cluster]};
            _Pragma("GCC unroll 3") for (int c = 0; c < 3; c++)
            {
                ghost->bounds.low[c] += shift[c];
                ghost->bounds.high[c] += shift[c];
                ghost->image[c] = batch->image[c];
            }
            memcpy(ghost->id, patch->domain.id + cluster * CLUSTER, sizeof ghost->id);
        }
    }
}

static void append_ghosts(struct patch *patch, struct halo_link *link, struct reader message)
{
    struct domain *domain = &patch->domain;
    const struct ghost *ghost = (const struct ghost *)message.at;
    link->first_ghost = domain->clusters;
    link->ghosts = message.left / sizeof *ghost;
    domain->clusters += link->ghosts;
    GROW(domain->bounds, patch->bounds_room, domain->clusters + 1);
    GROW(domain->id, patch->id_room, (domain->clusters + 1) * CLUSTER);
    GROW(domain->image, patch->image_room, domain->clusters + 1);
    for (size_t cluster = link->first_ghost; cluster < domain->clusters; cluster++, ghost++) {
        domain->bounds[cluster] = ghost->bounds;
        memcpy(domain->id + cluster * CLUSTER, ghost->id, sizeof ghost->id);
        memcpy(domain->image[cluster], ghost->image, sizeof ghost->image);
    }
    memset(domain->id + domain->clusters * CLUSTER, 0, CLUSTER * sizeof *domain->id);
}

static void list_links(struct patch *patch)
{
    struct halo *halo = &patch->halo;
    int task[MAX_TASKS] = {team_self(patch->setup->team)};
    halo->links = 1 + (size_t)layout_neighbours(patch->setup->layout, &patch->frame.box, task[0],
                                                patch->domain.reach, task + 1);
    GROW(halo->link, halo->link_room, halo->links);
    for (size_t n = 0; n < halo->links; n++)
        halo->link[n] = (struct halo_link){.task = task[n]};
    halo->batches = halo->sources = halo->most_copies = 0;
}

bool halo_plan(struct patch *patch)
{
    struct halo *halo = &patch->halo;
    struct team *team = patch->setup->team;
    struct halo_plan plan = {.patch = patch, .own = brick_of(patch, team_self(team))};
    for (int axis = 0; axis < 3; axis++)
        plan.reach[axis] = patch->domain.reach / patch->frame.height[axis];
    list_links(patch);
    find_rims(&plan);
    /* The task's own link comes last, so that the messages travel meanwhile. */
    for (size_t n = halo->links; n-- > 0;) {
        choose_copies(&plan, &halo->link[n]);
        if (patch->failed)
            return false;
        describe_copies(patch, &halo->link[n]);
        if (n > 0)
            team_send(team, halo->link[n].task, halo->message.data, halo->message.size);
    }
    for (size_t n = 0; n < plan.rims; n++)
        halo->most_copies = halo->rim[n].copies > halo->most_copies ? halo->rim[n].copies : halo->most_copies;

    patch->domain.clusters = patch->domain.own_clusters;
    append_ghosts(patch, &halo->link[0], reader_of(halo->message.data, halo->message.size));
    patch->domain.first_remote = patch->domain.clusters;
    for (size_t n = 1; n < halo->links; n++) {
        struct reader message;
        if (!team_receive(team, halo->link[n].task, &message))
            return false;
        append_ghosts(patch, &halo->link[n], message);
    }
    return !too_many(patch, (double)patch->domain.clusters);
}

void halo_free(struct halo *halo)
{
    free(halo->link);
    free(halo->batch);
    free(halo->source);
    free(halo->rim);
    bytes_free(&halo->message);
}
