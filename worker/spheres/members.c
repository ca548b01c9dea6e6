#include "worker/spheres/members.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "worker/spheres/table.h"

enum role { ROLE_NONE, ROLE_COPY, ROLE_OWNER };

/* The sphere and its cargo follow, unless the role is none or the transfer is to the sender. */
struct transfer {
    uint32_t id;
    int32_t slot; /* in a transfer to the sender itself; otherwise 0 */
    int32_t role;
    uint32_t anchor[3];
    image3 image;
    int32_t unused;
    double radius;
};

void slot_list_add(struct slot_list *list, int32_t slot)
{
    if (list->count == list->room)
        GROW(list->slot, list->room, list->count + 1);
    list->slot[list->count++] = slot;
}

void members_free(struct members *members)
{
    directory_free(&members->copies);
    table_free(members->anchor);
    free(members->vacant.slot);
    bytes_free(&members->own_transfers);
    *members = (struct members){0};
}

static void put_transfer(struct bytes *out, const struct domain *domain, int slot, enum role role,
                         const uint32_t *anchor, bool is_to_self)
{
    struct transfer transfer = {.id = sphere_of(domain, slot)->id,
                                .slot = is_to_self ? slot : 0,
                                .role = role,
                                .radius = radius_of(domain, slot, domain->tuning.alike)};
    memcpy(transfer.anchor, anchor, sizeof transfer.anchor);
    memcpy(transfer.image, domain->image[slot], sizeof transfer.image);
    put_bytes(out, &transfer, sizeof transfer);
    if (role == ROLE_NONE || is_to_self)
        return;
    put_bytes(out, sphere_of(domain, slot), sizeof(struct sphere));
    put_bytes(out, domain->cargo + slot * domain->cargo_size, domain->cargo_size);
}

static void set_anchor(struct members *members, struct domain *domain, int slot, const uint32_t *anchor)
{
    const struct territory *territory = &members->territory;
    bool is_shared = false;
    for (int k = 0; k < territory->peer_count && !is_shared; k++)
        is_shared = holds(territory, &territory->peer[k], anchor);
    memcpy(members->anchor[slot], anchor, 3 * sizeof *anchor);
    sphere_of(domain, slot)->shared = is_shared;
    sphere_of(domain, slot)->copy = false;
}

void members_assign_all(struct members *members, struct sphere_system *system, struct bytes *out)
{
    const struct territory *territory = &members->territory;
    struct domain *domain = &system->domain;
    TABLE_GROW(members->anchor, domain->slot_room);
    for (int slot = 1; slot < domain->slots; slot++) {
        uint32_t anchor[4];
        *(u32x4 *)anchor = fixed_position(&domain->tuning, sphere_of(domain, slot), domain->now);
        set_anchor(members, domain, slot, anchor);
        for (int k = 0; sphere_of(domain, slot)->shared && k < territory->peer_count; k++)
            if (holds(territory, &territory->peer[k], anchor))
                put_transfer(&out[k], domain, slot, ROLE_COPY, anchor, false);
    }
}

/* Whether every task whose brick the sphere could touch from this shell holds it, and is a peer. */
static bool is_covered(const struct members *members, const struct tuning *tuning, const struct move *move)
{
    const struct territory *territory = &members->territory;
    float reach = (float)tuning->diameter / 2 + tuning->skin + 2 * tuning->margin;
    float beyond = outside(territory, &territory->own, move->centre);
    for (int k = 0; beyond > -2 * reach && k < territory->peer_count; k++)
        if (outside(territory, &territory->peer[k], move->centre) < reach &&
            !holds(territory, &territory->peer[k], members->anchor[move->slot]))
            return false;
    return beyond < territory->width - reach;
}

static void reassign(struct members *members, struct domain *domain, int slot, struct bytes *out)
{
    const struct territory *territory = &members->territory;
    const uint32_t *old = members->anchor[slot];
    uint32_t anchor[4];
    *(u32x4 *)anchor = fixed_position(&domain->tuning, sphere_of(domain, slot), domain->now);
    const struct region *owner = &territory->own;
    for (int k = 0; k < territory->peer_count && outside(territory, owner, anchor) > 0; k++)
        if (outside(territory, &territory->peer[k], anchor) < outside(territory, owner, anchor))
            owner = &territory->peer[k];
    bool is_changed = false;
    for (int k = 0; k < territory->peer_count; k++) {
        const struct region *peer = &territory->peer[k];
        enum role role = peer == owner ? ROLE_OWNER : holds(territory, peer, anchor) ? ROLE_COPY : ROLE_NONE;
        if (role != (holds(territory, peer, old) ? ROLE_COPY : ROLE_NONE)) {
            put_transfer(&out[k], domain, slot, role, anchor, false);
            is_changed = true;
        }
    }
    enum role own_role = owner == &territory->own                    ? ROLE_OWNER
                         : holds(territory, &territory->own, anchor) ? ROLE_COPY
                                                                     : ROLE_NONE;
    if (is_changed)
        put_transfer(&members->own_transfers, domain, slot, own_role, anchor, true);
}

static int by_slot(const void *a, const void *b)
{
    return ((const struct move *)a)->slot - ((const struct move *)b)->slot;
}

bool members_reassign(struct members *members, struct sphere_system *system, struct bytes *out)
{
    const struct territory *territory = &members->territory;
    struct domain *domain = &system->domain;
    struct window_log *log = &domain->log;
    /* No other task needs a sphere this far inside, and a needless copy does no harm. */
    float deep = -(territory->width + 4 * domain->tuning.skin);
    size_t kept = 0;
    members->own_transfers.size = 0;
    for (const struct move *move = log->moves; move < log->moves + log->move_count; move++) {
        if (outside(territory, &territory->own, move->centre) < deep)
            continue;
        if (!is_covered(members, &domain->tuning, move))
            return false;
        log->moves[kept++] = *move;
    }
    if (kept > 1)
        qsort(log->moves, kept, sizeof *log->moves, by_slot);
    for (size_t k = 0; k < kept; k++)
        if (k == 0 || log->moves[k].slot != log->moves[k - 1].slot)
            reassign(members, domain, log->moves[k].slot, out);
    return true;
}

static int admit(struct members *members, struct domain *domain, const struct transfer *transfer,
                 const void *sphere, const void *cargo)
{
    struct slot_list *vacant = &members->vacant;
    int slot = vacant->count > 0 ? vacant->slot[--vacant->count] : domain_new_slot(domain);
    uint32_t version = sphere_of(domain, slot)->version;
    TABLE_GROW(members->anchor, domain->slot_room);
    memcpy(sphere_of(domain, slot), sphere, sizeof(struct sphere));
    memcpy(domain->cargo + slot * domain->cargo_size, cargo, domain->cargo_size);
    sphere_of(domain, slot)->version = version + 1;
    sphere_of(domain, slot)->copy = false;
    set_radius(domain, slot, transfer->radius);
    return slot;
}

static void change_role(struct members *members, struct domain *domain, int slot,
                        const struct transfer *transfer)
{
    struct sphere *s = sphere_of(domain, slot);
    if (s->copy)
        directory_remove(&members->copies, s->id);
    if (transfer->role == ROLE_OWNER) {
        set_anchor(members, domain, slot, transfer->anchor);
        memcpy(domain->image[slot], transfer->image, sizeof transfer->image);
    } else if (transfer->role == ROLE_COPY) {
        s->copy = s->shared = true;
        directory_add(&members->copies, s->id, slot);
    } else {
        domain->kernel->unlink(domain, slot);
        domain_clear_slot(domain, slot);
        slot_list_add(&members->vacant, slot);
    }
}

void members_apply(struct members *members, struct sphere_system *system, struct reader transfers,
                   struct slot_list *arrivals)
{
    struct domain *domain = &system->domain;
    while (transfers.left > 0) {
        struct transfer transfer;
        get_bytes(&transfers, &transfer, sizeof transfer);
        int slot = transfer.slot != 0 ? transfer.slot : directory_find(&members->copies, transfer.id);
        if (transfer.role != ROLE_NONE && transfer.slot == 0) {
            const void *sphere = get_span(&transfers, sizeof(struct sphere));
            const void *cargo = get_span(&transfers, domain->cargo_size);
            REQUIRE(!transfers.failed);
            if (slot == 0) {
                slot = admit(members, domain, &transfer, sphere, cargo);
                slot_list_add(arrivals, slot);
            }
        }
        REQUIRE(slot != 0);
        change_role(members, domain, slot, &transfer);
    }
}
