#include "worker/forces/rebuild.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "worker/forces/mover.h"
#include "worker/forces/search_kind.h"

/* Each change of the box costs the anchors a quantum or two, which ROUNDING has to cover. */
enum { MOST_BOX_CHANGES = 1000 };
/* Listed clusters must stay near enough for their coordinates to be subtracted. */
static const double MOST_STRETCH = 0.1;

bool lists_are_stale(struct patch *patch)
{
    if (patch->stale || patch->box_changes > MOST_BOX_CHANGES)
        return true;
    double shrinkage = 0;
    if (patch->box_changes > 0) {
        /* This leads back to the old box, so a distance is now at least 1 / (1 + growth) of what it was. */
        double strain[3][3], shear = 0, growth = 0, size = 0;
        frame_strain(&patch->frame, &patch->built_in, strain);
        for (int c = 0; c < 3; c++) {
            growth = fmax(growth, strain[c][c]);
            size = fmax(size, fabs(strain[c][c]));
            shear += fabs(strain[c][(c + 1) % 3]) + fabs(strain[c][(c + 2) % 3]);
        }
        if (size + shear > MOST_STRETCH)
            return true;
        shrinkage = 1 - 1 / (1 + growth + shear);
    }
    const double allowed = (patch->skin - shrinkage * patch->domain.reach) / 2;
    /* The sum of the longest steps is bound enough, most of the time. */
    if (patch->farthest > allowed)
        patch->farthest = patch->mover->farthest(patch);
    return !(patch->farthest <= allowed);
}

/* An empty slot lies half a turn from its cluster, and must stay a cutoff from every listed one. That has to
 * hold two clusters, the reach, and another skin for the atoms' moves. */
void set_list_limits(struct patch *patch)
{
    const struct domain *domain = &patch->domain;
    const bool mixed = patch->setup->job->precision == PRECISION_MIXED;
    const double half_turn = 0x1p31 * (mixed ? 1 : FINER_LENGTH) / domain->quanta.length;
    const double for_each = ((half_turn - domain->cutoff) * (1 - MOST_STRETCH) - domain->cutoff) / 2;
    patch->widest_cluster = 0.75 * for_each;
    patch->thickest_skin = 0.24 * for_each;
}

/* Builds cost in inverse proportion to the skin, and pruning and ghosts in proportion. */
void fit_skin(struct patch *patch, double each_step, double width)
{
    patch->skin = fmin(fmax(sqrt(8 * each_step * width), 0.05 * patch->domain.cutoff), patch->thickest_skin);
}

/* ---- Handing atoms over ---- */

/* Lists the rows that belong to other tasks, with their owners. Only atoms at the cuts need the exact test.
 */
static size_t find_leavers(const struct patch *patch, struct bytes *rows, struct bytes *owners)
{
    const struct frame frame = patch->frame;
    const struct layout *layout = patch->setup->layout;
    const struct atom_view atoms = atoms_view(&patch->atoms);
    const int self = team_self(patch->setup->team);
    const struct brick brick = layout_brick(layout, &frame.box, self);
    for (size_t row = 0; row < atoms.count; row++) {
        bool inside = true;
        _Pragma("GCC unroll 3") for (int axis = 0; axis < 3; axis++)
        {
            double at = 0;
            _Pragma("GCC unroll 3") for (int c = axis; c < 3; c++) at +=
                (atoms.position[row][c] - frame.box.origin[c]) * frame.gradient[axis][c];
            inside &= (at >= brick.low[axis]) & (at < brick.high[axis]);
        }
        if (inside)
            continue;
        double fraction[3];
        box_to_fraction(&frame.box, atoms.position[row], fraction);
        const int owner = layout_owner(layout, fraction);
        if (owner != self) {
            put_i32(rows, (int32_t)row);
            put_i32(owners, owner);
        }
    }
    return rows->size / sizeof(uint32_t);
}

/* The last rows fill the gaps. `rows` is in rising order. */
static void remove_rows(struct columns *atoms, const uint32_t *rows, size_t count)
{
    for (struct column *column = atoms->column; column < atoms->column + atoms->count; column++) {
        const size_t size = column_row_size(column);
        char *data = column->data;
        for (size_t n = count, last = atoms->rows - 1; n-- > 0; last--)
            memmove(data + rows[n] * size, data + last * size, size);
    }
    atoms->rows -= count;
}

static bool hand_over(struct patch *patch)
{
    if (team_size(patch->setup->team) == 1)
        return true;
    struct bytes rows = {0}, owners = {0};
    struct columns moving = {0};
    const size_t leavers = find_leavers(patch, &rows, &owners);
    columns_append(&moving, &patch->atoms, (const uint32_t *)rows.data, leavers);
    remove_rows(&patch->atoms, (const uint32_t *)rows.data, leavers);
    const bool ok = team_deal(patch->setup->team, &moving, (const int32_t *)owners.data);
    if (ok && moving.rows > 0) {
        rows.size = 0;
        for (size_t row = 0; row < moving.rows; row++)
            put_i32(&rows, (int32_t)row);
        columns_append(&patch->atoms, &moving, (const uint32_t *)rows.data, moving.rows);
    }
    columns_free(&moving);
    bytes_free(&rows);
    bytes_free(&owners);
    return ok;
}

/* ---- New clusters ---- */

void patch_weigh(struct patch *patch)
{
    const int32_t *groups = patch->held_groups != 0 ? columns_data(&patch->atoms, COLUMN_GROUPS) : NULL;
    for (size_t cluster = 0; cluster < patch->domain.own_clusters; cluster++) {
        struct home *home = &patch->home[cluster];
        for (size_t slot = 0; slot < CLUSTER; slot++) {
            const bool still = slot >= home->count ||
                               (groups && ((uint32_t)groups[home->first_row + slot] & patch->held_groups));
            home->inertia[slot] = still ? UNMOVED : (uint8_t)home->species[slot];
        }
    }
}

static void label_slots(struct patch *patch)
{
    struct domain *domain = &patch->domain;
    const struct atom_view atoms = atoms_view(&patch->atoms);
    GROW(domain->id, patch->id_room, domain->own_clusters * CLUSTER);
    GROW(domain->image, patch->image_room, domain->own_clusters);
    memset(domain->image, 0, domain->own_clusters * sizeof *domain->image);
    for (size_t cluster = 0; cluster < domain->own_clusters; cluster++) {
        struct home *home = &patch->home[cluster];
        int32_t *id = domain->id + cluster * CLUSTER;
        if (home->count == CLUSTER) {
            memcpy(home->species, atoms.species + home->first_row, CLUSTER);
            memcpy(id, atoms.id + home->first_row, CLUSTER * sizeof *id);
            continue;
        }
        for (size_t slot = 0; slot < CLUSTER; slot++) {
            home->species[slot] = (int8_t)(slot < home->count ? atoms.species[home->first_row + slot] : -1);
            id[slot] = slot < home->count ? atoms.id[home->first_row + slot] : 0;
        }
    }
    patch_weigh(patch);
}

/* Pages that are never reached take no memory, though they may be huge ones. */
void *patch_workspace(struct patch *patch, size_t size)
{
    if (size > patch->workspace_size) {
        free(patch->workspace);
        patch->workspace_size = size + size / 8;
        patch->workspace = allocate_aligned(patch->workspace_size, 1);
    }
    return patch->workspace;
}

static void make_room(struct patch *patch)
{
    struct domain *domain = &patch->domain;
    const struct mover *mover = patch->mover;
    /* A pass stores a cluster's force and then loads places. Half a page between them keeps the processor
     * from taking the one for the other. */
    enum { PAGE = 4096 };
    const size_t size = ((domain->clusters + 1) * mover->place_size / PAGE + 1) * PAGE + PAGE / 2;
    char *memory = patch_workspace(patch, 2 * size + domain->own_clusters * mover->sums_size);
    domain->place = memory;
    domain->force = memory + size;
    patch->anchor = memory + 2 * size;
    memset((char *)domain->place + domain->clusters * mover->place_size, 0, mover->place_size);
    wide_fit(&patch->wide, domain->clusters);
}

bool rebuild(struct patch *patch)
{
    struct domain *domain = &patch->domain;
    domain->reach = domain->cutoff * (1 + ROUNDING) + patch->skin;
    if (!hand_over(patch))
        return false;
    sort_into_clusters(patch);
    domain->cluster_width = patch->sorting.width;
    domain->closing_here.total = domain->closing.total = 0;
    label_slots(patch);
    if (!halo_plan(patch))
        return false;
    make_room(patch);
    patch_move(patch, &(struct move){.kind = MOVE_ANCHOR});
    halo_send_places(patch, false);
    patch->search_kind->index(patch->search);
    if (!halo_receive_places(patch))
        return false;
    patch->kind->build(patch->potential, domain);

    patch->built_in = patch->frame.box;
    patch->box_changes = 0;
    patch->stale = false;
    patch->setup->tally[TALLY_LIST_BUILDS]++;
    return !patch->failed;
}
