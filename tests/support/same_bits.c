#include "tests/support/same_bits.h"

#include <check.h>

#include "tests/support/rig.h"

struct outcome {
    uint64_t digest;
    struct thermo thermo;
};

static struct outcome outcome_of(const struct input *input, int64_t steps, int tasks, enum simd_level simd)
{
    struct state state = {0};
    struct columns atoms = {0};
    state_copy(&state, &input->state);
    columns_copy(&atoms, &input->atoms);
    struct rig_run run = {.kind = &force_engine,
                          .job = &input->job,
                          .state = &state,
                          .atoms = &atoms,
                          .tasks = tasks,
                          .simd = simd,
                          .steps = steps,
                          .view = VIEW_ATOMS | VIEW_FORCES | VIEW_ENERGY | VIEW_STRESS};
    ck_assert_msg(rig_run(&run), "%s", run.err.text);
    const struct outcome outcome = {atoms_digest(&run.shown, 0, run.shown.rows), run.thermo};
    columns_free(&run.shown);
    columns_free(&atoms);
    state_free(&state);
    return outcome;
}

void assert_same_bits(const char *name, const struct input *input, int64_t steps, const int tasks[SIMD_COUNT])
{
    const struct outcome wanted = outcome_of(input, steps, 1, simd_widest());
    for (enum simd_level simd = SIMD_SCALAR; simd <= simd_widest(); simd++) {
        /* Otherwise a processor with only this level would compare a run with itself. */
        ck_assert_int_gt(tasks[simd], 1);
        const struct outcome outcome = outcome_of(input, steps, tasks[simd], simd);
        ck_assert_msg(outcome.digest == wanted.digest, "%s: other atoms with %s on %d tasks", name,
                      simd_name(simd), tasks[simd]);
        ck_assert_mem_eq(&outcome.thermo, &wanted.thermo, sizeof wanted.thermo);
    }
}
