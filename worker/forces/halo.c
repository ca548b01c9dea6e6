/* The exchanges of a pass. A link that has no copies in one direction has no messages for them. */
#include <string.h>

#include "worker/forces/mover.h"

#define EACH_REMOTE(each, halo) \
    for (const struct halo_link *each = (halo)->link + 1; each < (halo)->link + (halo)->links; each++)

static void *new_message(struct halo *halo, size_t size)
{
    halo->message.size = 0;
    return bytes_extend(&halo->message, size);
}

static void send_message(struct patch *patch, const struct halo_link *link)
{
    team_send(patch->setup->team, link->task, patch->halo.message.data, patch->halo.message.size);
}

static char *ghosts_in(void *array, const struct halo_link *link, size_t cluster_size)
{
    return (char *)array + link->first_ghost * cluster_size;
}

/* An empty message leaves the ghosts as they are. */
static bool receive_copies(struct patch *patch, void *array, size_t cluster_size)
{
    EACH_REMOTE (link, &patch->halo) {
        struct reader message = {0};
        if (link->ghosts > 0 && !team_receive(patch->setup->team, link->task, &message))
            return false;
        REQUIRE(message.left == 0 || message.left == link->ghosts * cluster_size);
        if (message.left > 0)
            memcpy(ghosts_in(array, link, cluster_size), message.at, message.left);
    }
    return true;
}

/* ---- Places ---- */

static void write_places(const struct patch *patch, const struct halo_link *link, char *out)
{
    const struct halo *halo = &patch->halo;
    for (size_t b = link->first_batch; b < link->end_batch; b++) {
        const struct batch *batch = &halo->batch[b];
        unsigned __int128 shift[3];
        frame_shift(&patch->frame, batch->image, shift);
        patch->mover->copy_places(&patch->domain, halo->source + batch->first, batch->count, shift, out);
        out += batch->count * patch->mover->place_size;
    }
}

void halo_send_places(struct patch *patch, bool in_vain)
{
    struct halo *halo = &patch->halo;
    const size_t size = patch->mover->place_size;
    EACH_REMOTE (link, halo) {
        if (link->sent == 0)
            continue;
        char *out = new_message(halo, in_vain ? 0 : link->sent * size);
        if (!in_vain)
            write_places(patch, link, out);
        send_message(patch, link);
    }
    if (!in_vain)
        write_places(patch, &halo->link[0], ghosts_in(patch->domain.place, &halo->link[0], size));
}

bool halo_has_places(struct patch *patch)
{
    EACH_REMOTE (link, &patch->halo) {
        if (link->ghosts > 0 && !team_has_message(patch->setup->team, link->task))
            return false;
    }
    return true;
}

bool halo_receive_places(struct patch *patch)
{
    return receive_copies(patch, patch->domain.place, patch->mover->place_size);
}

/* ---- Forces: the narrow sums of every ghost, then the wide ones of a few ---- */

static void write_forces(struct patch *patch, const struct halo_link *link)
{
    struct halo *halo = &patch->halo;
    patch->mover->take_sums(&patch->domain, link->first_ghost, link->ghosts,
                            new_message(halo, link->ghosts * patch->mover->sums_size));
    for (size_t n = 0; n < patch->wide.count; n++) {
        struct wide_force wide = {.cluster = patch->wide.entry[n].cluster - link->first_ghost};
        memcpy(wide.axis, patch->wide.entry[n].axis, sizeof wide.axis);
        if (wide.cluster < link->ghosts) {
            put_i64(&halo->message, (int64_t)wide.cluster);
            put_bytes(&halo->message, wide.axis, sizeof wide.axis);
        }
    }
}

static void add_forces(struct patch *patch, const struct halo_link *link, struct reader message)
{
    const uint32_t *source = patch->halo.source + link->first_source;
    const void *sums = get_span(&message, link->sent * patch->mover->sums_size);
    REQUIRE(!message.failed);
    patch->mover->add_sums(patch, source, link->sent, sums, patch->halo.most_copies);
    while (message.left > 0) {
        const size_t copy = (size_t)get_i64(&message);
        __int128 force[3][CLUSTER];
        get_bytes(&message, force, sizeof force);
        REQUIRE(!message.failed && copy < link->sent);
        struct wide_force *wide = wide_entry(&patch->wide, source[copy]);
        for (int n = 0; n < 3 * CLUSTER; n++)
            wide->axis[n / CLUSTER][n % CLUSTER] += force[n / CLUSTER][n % CLUSTER];
    }
}

void halo_send_forces(struct patch *patch)
{
    EACH_REMOTE (link, &patch->halo) {
        if (link->ghosts > 0) {
            write_forces(patch, link);
            send_message(patch, link);
        }
    }
}

bool halo_receive_forces(struct patch *patch)
{
    struct halo *halo = &patch->halo;
    if (halo->link[0].sent > 0) {
        write_forces(patch, &halo->link[0]);
        add_forces(patch, &halo->link[0], reader_of(halo->message.data, halo->message.size));
    }
    EACH_REMOTE (link, halo) {
        struct reader message;
        if (link->sent == 0)
            continue;
        if (!team_receive(patch->setup->team, link->task, &message))
            return false;
        add_forces(patch, link, message);
    }
    return true;
}

/* ---- Other values ---- */

static void gather(const struct halo *halo, const struct halo_link *link, const char *values, size_t size,
                   char *out)
{
    const uint32_t *source = halo->source + link->first_source;
    for (size_t n = 0; n < link->sent; n++)
        if (size == 16)
            memcpy(out + n * 16, values + (size_t)source[n] * 16, 16);
        else
            memcpy(out + n * size, values + source[n] * size, size);
}

bool domain_copy_out(struct domain *domain, void *values, size_t size)
{
    struct patch *patch = patch_of(domain);
    struct halo *halo = &patch->halo;
    size *= CLUSTER;
    EACH_REMOTE (link, halo) {
        if (link->sent > 0) {
            gather(halo, link, values, size, new_message(halo, link->sent * size));
            send_message(patch, link);
        }
    }
    gather(halo, &halo->link[0], values, size, ghosts_in(values, &halo->link[0], size));
    return receive_copies(patch, values, size);
}

typedef void adder(void *values, const uint32_t *source, size_t count, const void *copies);

static bool sum_back(struct patch *patch, void *values, size_t cluster_size, adder *add)
{
    const struct halo *halo = &patch->halo;
    struct team *team = patch->setup->team;
    EACH_REMOTE (link, halo) {
        if (link->ghosts > 0)
            team_send(team, link->task, ghosts_in(values, link, cluster_size), link->ghosts * cluster_size);
    }
    for (const struct halo_link *link = halo->link; link < halo->link + halo->links; link++) {
        struct reader message = reader_of(ghosts_in(values, link, cluster_size), link->sent * cluster_size);
        if (link->sent == 0)
            continue;
        if (link > halo->link && !team_receive(team, link->task, &message))
            return false;
        REQUIRE(message.left == link->sent * cluster_size);
        add(values, halo->source + link->first_source, link->sent, message.at);
    }
    return true;
}

static void add_integers(void *values, const uint32_t *source, size_t count, const void *copies)
{
    typedef uint64_t pair __attribute__((vector_size(16), aligned(8), may_alias));
    for (size_t n = 0; n < count; n++) {
        pair *to = (pair *)values + 2 * (size_t)source[n];
        to[0] += ((const pair *)copies)[2 * n];
        to[1] += ((const pair *)copies)[2 * n + 1];
    }
}

bool domain_sum_back(struct domain *domain, int64_t *values)
{
    return sum_back(patch_of(domain), values, CLUSTER * sizeof *values, add_integers);
}

static void add_shares(void *values, const uint32_t *source, size_t count, const void *copies)
{
    const struct share *from = copies;
    for (size_t n = 0; n < count * CLUSTER; n++) {
        struct share *to = (struct share *)values + (size_t)source[n / CLUSTER] * CLUSTER + n % CLUSTER;
        to->energy += from[n].energy;
        for (int t = 0; t < 6; t++)
            to->virial[t] += from[n].virial[t];
    }
}

bool halo_sum_shares(struct patch *patch)
{
    return sum_back(patch, patch->domain.shares, CLUSTER * sizeof(struct share), add_shares);
}
