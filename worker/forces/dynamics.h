/* The operations that a step is made of. A step of plain NVE is
 *
 *     dynamics_kick(d, dt / 2); dynamics_drift(d, dt); dynamics_forces(d, ...); dynamics_kick(d, dt / 2);
 *
 * Kicks are put off until the next drift or look at the atoms, so those four cost one pass over the atoms.
 * Calls that return bool are made by all tasks together, and fail as an engine's do. */
#ifndef WORKER_FORCES_DYNAMICS_H
#define WORKER_FORCES_DYNAMICS_H

#include "worker/engine.h"

struct dynamics;

/* Takes over the atoms and computes their forces. NULL on failure. */
struct dynamics *dynamics_open(const struct engine_setup *setup, struct columns *atoms, struct error *err);
void dynamics_close(struct dynamics *dynamics); /* accepts NULL */

/* Gives back the memory of the lists. The forces stay known; the next pass builds new lists, and so may
 * reorder the rows. */
void dynamics_drop_lists(struct dynamics *dynamics);

/* ---- This task's atoms ---- */

/* Up to date until the next kick. The caller may change velocities, and add, change or remove columns of its
 * own, which travel with the atoms. dynamics_forces may reorder the rows and hand them to other tasks. */
struct columns *dynamics_atoms(struct dynamics *dynamics);
/* The same with stale velocities, which saves a pass over the atoms. */
const struct columns *dynamics_places(const struct dynamics *dynamics);
/* Writes the force on each row of dynamics_atoms. Like a kick, it needs dynamics_forces after any move. */
void dynamics_read_forces(struct dynamics *dynamics, vector3 *out);
/* The same for COLUMN_ENERGY and COLUMN_STRESS; either may be NULL. */
bool dynamics_read_shares(struct dynamics *dynamics, double *energy, double (*stress)[6], struct error *err);

/* ---- Velocities ---- */

/* velocity += time x force / mass */
void dynamics_kick(struct dynamics *dynamics, double time);
/* From now on, kicks skip the atoms that are in any of these groups (bits of COLUMN_GROUPS). */
void dynamics_hold(struct dynamics *dynamics, uint32_t groups);

/* ---- Moves. All tasks make the same ones. The next dynamics_forces reports an atom that has run away. ----
 */

/* position += time x velocity; then atoms are wrapped, and mirrored at walls with their velocities. */
void dynamics_drift(struct dynamics *dynamics, double time);
/* The same along any vectors, one for each row, which walls mirror in place of the velocities. */
void dynamics_displace(struct dynamics *dynamics, vector3 *along, double factor);
/* Sets the state's box, and carries the positions along affinely. Velocities stay. */
void dynamics_change_box(struct dynamics *dynamics, const struct box *box);

/* ---- Forces and sums ---- */

/* Makes at least one reduction. `with_energy` is a hint that dynamics_totals will be asked for the energy. */
bool dynamics_forces(struct dynamics *dynamics, bool with_energy, struct error *err);

enum total { TOTAL_VIRIAL = 1, TOTAL_ENERGY = 2 };

/* Of the whole system, in units of energy, with the same bits on every task. The tensor is xx yy zz xy xz yz.
 */
struct totals {
    double virial[6]; /* with the tail correction, as is the energy */
    double energy;    /* potential */
};

/* One reduction, for the totals named in `which`. Without the hint, the energy costs a pass of forces. */
bool dynamics_totals(struct dynamics *dynamics, unsigned which, struct totals *out, struct error *err);

#endif
