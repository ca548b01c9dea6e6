/* Kicks and moves: what surrounds the mover's loops, and their rare cases. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "worker/forces/dynamics.h"
#include "worker/forces/mover.h"

/* In cutoffs: more than a position can be rounded by, even at FARTHEST_POSITION. */
static const double STEP_ROUNDING = 1e-5;

void patch_move(struct patch *patch, const struct move *move)
{
    REQUIRE(patch->kicks == 0 || !patch->ready);
    patch->longest_bounce = 0;
    const double free_step = patch->mover->move(patch, move), step = fmax(free_step, patch->longest_bounce);
    if (step > 0) {
        const double bound = step + STEP_ROUNDING * patch->domain.cutoff;
        patch->farthest += bound;
        patch->closed += 2 * bound;
    }
    if (move->kind == MOVE_ANCHOR)
        patch->farthest = 0;
    if (move->kind == MOVE_AFFINE)
        return;
    patch->kicks = 0;
    patch->ready |= move->kind != MOVE_KICK;
}

void patch_run_away(struct patch *patch, size_t row, double distance)
{
    const int32_t id = atoms_view(&patch->atoms).id[row];
    const char *cause =
        "the timestep may be too long, or atoms may overlap, which a `minimize` stage can mend";
    if (isfinite(distance))
        domain_fail(&patch->domain, "atom %d moved %.3g in one step, which is more than the cutoff: %s", id,
                    distance, cause);
    else
        domain_fail(&patch->domain, "the velocity of atom %d is no longer finite: %s", id, cause);
}

static bool wrap(struct patch *patch, size_t row, double position[3], int32_t image[3])
{
    const double farthest = FARTHEST_POSITION * patch->domain.cutoff;
    if (box_wrap(&patch->frame.box, position, image) && fabs(position[0]) <= farthest &&
        fabs(position[1]) <= farthest && fabs(position[2]) <= farthest)
        return true;
    domain_fail(&patch->domain, "atom %d is at (%g, %g, %g), too far away to follow",
                atoms_view(&patch->atoms).id[row], position[0], position[1], position[2]);
    return false;
}

/* An atom that starts beyond a wall ends up farther away than its step is long. */
static void bounce(struct patch *patch, double position[3], double along[3], double factor)
{
    double start[3], way2 = 0;
    for (int c = 0; c < 3; c++)
        start[c] = position[c] - factor * along[c];
    frame_mirror(&patch->frame, position, along);
    for (int c = 0; c < 3; c++)
        way2 += (position[c] - start[c]) * (position[c] - start[c]);
    patch->longest_bounce = fmax(patch->longest_bounce, sqrt(way2));
}

void patch_meet_faces(struct patch *patch, struct home *home, int slot, const struct move *move)
{
    const size_t row = home->first_row + (size_t)slot;
    double *position = ((vector3 *)columns_data(&patch->atoms, COLUMN_POSITION))[row];
    int32_t *image = ((image3 *)columns_data(&patch->atoms, COLUMN_IMAGE))[row];
    const int64_t before[3] = {image[0], image[1], image[2]};
    if (move->along != NULL && patch->frame.walled)
        bounce(patch, position, move->along[row], move->factor);
    if (!wrap(patch, row, position, image))
        return;
    const int end = slot + 1 == home->count ? CLUSTER : slot + 1;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t laps = home->lap[axis][slot] + (image[axis] - before[axis]);
        patch->stale |= llabs(laps) > INT8_MAX;
        home->lapped |= laps != 0;
        memset(&home->lap[axis][slot], (int8_t)laps, (size_t)(end - slot));
    }
}

struct columns *dynamics_atoms(struct dynamics *dynamics)
{
    struct patch *patch = &dynamics->patch;
    if (patch->kicks > 0)
        patch_move(patch, &(struct move){.kind = MOVE_KICK});
    return &patch->atoms;
}

void dynamics_kick(struct dynamics *dynamics, double time)
{
    struct patch *patch = &dynamics->patch;
    if (patch->kicks == 2)
        dynamics_atoms(dynamics);
    patch->kick[patch->kicks++] = time;
}

void dynamics_hold(struct dynamics *dynamics, uint32_t groups)
{
    dynamics_atoms(dynamics);
    dynamics->patch.held_groups = groups;
    patch_weigh(&dynamics->patch);
}

void dynamics_drift(struct dynamics *dynamics, double time)
{
    patch_move(&dynamics->patch, &(struct move){.kind = MOVE_DRIFT, .factor = time});
}

void dynamics_displace(struct dynamics *dynamics, vector3 *along, double factor)
{
    patch_move(&dynamics->patch, &(struct move){.kind = MOVE_ALONG, .factor = factor, .along = along});
}

void dynamics_change_box(struct dynamics *dynamics, const struct box *box)
{
    struct patch *patch = &dynamics->patch;
    struct move move = {.kind = MOVE_AFFINE};
    frame_strain(&patch->frame, box, move.strain);
    double strain = 0;
    for (int c = 0; c < 3; c++) {
        move.origin[c] = patch->frame.box.origin[c];
        move.shift[c] = box->origin[c] - move.origin[c];
        for (int from = 0; from < 3; from++)
            strain += fabs(move.strain[from][c]);
    }
    patch->setup->state->box = *box;
    frame_set(&patch->frame, box, &patch->domain);
    patch->box_changes++;
    patch->farthest *= 1 + strain;
    patch->closed += strain * patch->domain.reach;
    patch_move(patch, &move);
}
