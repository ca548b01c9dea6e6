/* What moves the atoms of one brick through one stage: forces, or hard spheres. Checkpoints, recovery,
 * balancing and the timing of output are written once, above this interface.
 *
 * All tasks make the same calls in the same order, so any call but `close` may use the team. A call that
 * returns false has set `err` (what went wrong, to which atoms, and the likely cause; the caller adds the
 * step), unless the team was interrupted. A task may fail alone: the master then ends the others.
 *
 * The same bytes rest on two rules. Opening an engine, on any layout, with the state and the atoms of a
 * VIEW_CHECKPOINT gives the same future as going on, also when no step was taken since the last `open`. And
 * neither `wanted` nor an extra `export` or `lend` changes any bit. */
#ifndef WORKER_ENGINE_H
#define WORKER_ENGINE_H

#include "common/atoms.h"
#include "common/layout.h"
#include "common/report.h"
#include "common/simd_level.h"
#include "common/state.h"
#include "worker/team.h"

/* It and all that it points to outlive the engine. */
struct engine_setup {
    const struct job *job;
    struct state *state; /* the engine keeps `box`, `stage_done` and the two sets of values */
    const struct layout *layout;
    struct team *team;
    enum simd_level simd; /* may differ between tasks */
    bool repeatable;      /* if set, which task holds an atom must depend on neither clocks nor `simd` */
    int64_t *tally;       /* TALLY_COUNT counters for this task to add to */
    /* Tells the user something that does not stop the run. Only task 0's words are passed on. */
    void (*warn)(void *listener, const char *text);
    void *listener;
};

enum view {
    VIEW_ATOMS = 1,       /* the atoms as they are now, with every column that was carried along */
    VIEW_FORCES = 2,      /* with VIEW_ATOMS: COLUMN_FORCE too */
    VIEW_ENERGY = 4,      /* likewise COLUMN_ENERGY */
    VIEW_STRESS = 8,      /* likewise COLUMN_STRESS */
    VIEW_CHECKPOINT = 16, /* alone: all that `open` needs, with setup->state brought up to date */
    VIEW_THERMO = 32,     /* only in `wanted`: `measure` will follow */
};

struct engine;

struct engine_kind {
    /* For the stage in setup->state. Takes over `atoms`, which are those whose position column lies in this
     * task's brick, and leaves the set empty. NULL on failure. */
    struct engine *(*open)(const struct engine_setup *setup, struct columns *atoms, struct error *err);
    /* Takes one step, after which the caller adds 1 to state->step. `wanted` is a hint of the views that will
     * be asked for then. It makes at least one reduction, because the master's orders ride on them. */
    bool (*advance)(struct engine *engine, unsigned wanted, struct error *err);
    /* Called once for each thermo row. Only task 0's answer is used. */
    bool (*measure)(struct engine *engine, struct thermo *out, struct error *err);
    /* This task's own atoms. `out` is empty or holds an earlier export of the same view, whose memory is to
     * be used again: the step loop stands still meanwhile. */
    bool (*export)(struct engine *engine, unsigned view, struct columns *out, struct error *err);
    void (*close)(struct engine *engine);
    /* The atoms with no copy, valid until the next call; the velocities are stale unless asked for. NULL
     * unless the engine keeps its atoms just as both VIEW_ATOMS and VIEW_CHECKPOINT give them. */
    const struct columns *(*lend)(struct engine *engine, bool with_velocities);
};

extern const struct engine_kind force_engine, sphere_engine;

#endif
