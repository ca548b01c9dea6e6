/* The engine for atoms with forces. The ensemble decides what a step is, and the dynamics does the work. */
#include <stdlib.h>

#include "common/memory.h"
#include "worker/ensembles/ensemble.h"

/* In a smaller system, the lists are not worth dropping. */
enum { MANY_ATOMS = 20000 };

struct engine {
    const struct engine_setup *setup;
    bool lists_dropped;
    struct dynamics *dynamics;
    struct ensemble *ensemble;
};

static void close_engine(struct engine *engine)
{
    ensemble_close(engine->ensemble);
    dynamics_close(engine->dynamics);
    free(engine);
}

static struct engine *open_engine(const struct engine_setup *setup, struct columns *atoms, struct error *err)
{
    struct engine *engine = allocate(1, sizeof *engine);
    engine->setup = setup;
    engine->dynamics = dynamics_open(setup, atoms, err);
    if (engine->dynamics != NULL)
        engine->ensemble = ensemble_open(setup, engine->dynamics, err);
    if (engine->ensemble != NULL)
        return engine;
    close_engine(engine);
    return NULL;
}

static bool advance(struct engine *engine, unsigned wanted, struct error *err)
{
    return ensemble_advance(engine->ensemble, wanted & VIEW_THERMO, err);
}

static bool measure(struct engine *engine, struct thermo *out, struct error *err)
{
    return ensemble_measure(engine->ensemble, out, err);
}

/* The copies at a stage's end would set the peak of memory, so the lists make way for them. Shares need a
 * pass, which must not reorder the rows once they are copied. */
static bool prepare_export(struct engine *engine, bool with_shares, struct error *err)
{
    const struct engine_setup *setup = engine->setup;
    const bool dropped = engine->lists_dropped;
    engine->lists_dropped =
        !with_shares && setup->job->atom_count >= MANY_ATOMS && state_stage_is_over(setup->state, setup->job);
    if (engine->lists_dropped && !dropped)
        dynamics_drop_lists(engine->dynamics);
    return !(dropped && with_shares) || dynamics_forces(engine->dynamics, true, err);
}

static bool export_atoms(struct engine *engine, unsigned view, struct columns *out, struct error *err)
{
    const bool with_shares = view & (VIEW_ENERGY | VIEW_STRESS);
    if (!prepare_export(engine, with_shares, err))
        return false;
    columns_remove(out, COLUMN_FORCE);
    columns_remove(out, COLUMN_ENERGY);
    columns_remove(out, COLUMN_STRESS);
    columns_copy(out, dynamics_atoms(engine->dynamics));
    if (view & VIEW_FORCES)
        dynamics_read_forces(engine->dynamics, columns_ensure(out, COLUMN_FORCE, TYPE_F64, 3));
    if (!with_shares)
        return true;
    double *energy = view & VIEW_ENERGY ? columns_ensure(out, COLUMN_ENERGY, TYPE_F64, 1) : NULL;
    double (*stress)[6] = view & VIEW_STRESS ? columns_ensure(out, COLUMN_STRESS, TYPE_F64, 6) : NULL;
    return dynamics_read_shares(engine->dynamics, energy, stress, err);
}

static const struct columns *lend_atoms(struct engine *engine, bool with_velocities)
{
    return with_velocities ? dynamics_atoms(engine->dynamics) : dynamics_places(engine->dynamics);
}

const struct engine_kind force_engine = {open_engine,  advance,      measure,
                                         export_atoms, close_engine, lend_atoms};
