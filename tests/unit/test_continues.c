/* Which changes of a run file may continue a run. */
#include <string.h>

#include "common/memory.h"
#include "tests/support/run_file.h"
#include "tests/unit/suites.h"

#define NVE(steps) "{type: nve, steps: " #steps "}"
#define RAMP(steps) "{type: nvt, temperature: [1, 2], steps: " #steps "}"
#define STAGES(list) "stages: [" list "]\n"
#define THREE STAGES(NVE(100) "," NVE(100) "," NVE(100))
#define ARGON(keys) "atoms: {lattice: fcc, cells: 3, species: Ar, " keys "}\n"

static const char SAME[] = "the same", MORE[] = "goes on";

/* The run has reached `step`, and its stages have 100 steps each. */
static const struct {
    const char *old;
    int64_t step;
    const char *now, *outcome;
} cases[] = {
    {"", 100, "", SAME},
    {"", 100, "# a comment\nseed: 1.0\ntimestep: 5e-3\nboundary: [Periodic, periodic, periodic]", SAME},
    {"", 100, "output: {thermo: {every: 100}, trajectory: {every: 0, format: dcd}}\nspecies: {Ar: {mass: 1}}",
     SAME},
    {"", 100, "potential: {pairs: {Ar-Ar: {sigma: 1, cutoff: 2.5, epsilon: 1}}, type: lj}", SAME},
    {HARD_SPHERES, 100, "potential: {type: hard-spheres, cells: plain, spheres_per_cell: 2}", SAME},
    {"groups: {a: {species: Ar}, b: {block: {x: [0, 1]}}}", 100,
     "groups: {b: {block: {x: [0, 1]}}, a: {species: Ar}}", SAME},

    {"", 100, STAGES(NVE(200)), MORE},
    {"", 50, STAGES(NVE(50)), MORE},
    {"", 100, STAGES(NVE(100) "," RAMP(100)), MORE},
    {THREE, 150, STAGES(NVE(100) "," NVE(300)), MORE},
    {THREE, 150, STAGES(NVE(100) "," NVE(100) "," RAMP(7)), MORE},
    {STAGES(RAMP(100)), 0, STAGES(RAMP(200)), MORE},
    {STAGES("{type: minimize, steps: 100}"), 100, STAGES("{type: minimize, steps: 900}"), MORE},

    {"", 50, STAGES(NVE(49)), "stage 1 has already taken 50 steps"},
    {"", 50, STAGES(RAMP(100)), "stage 1 has begun, and its `type` has changed"},
    {STAGES(RAMP(100)), 100, STAGES(RAMP(200)), "stage 1 has begun its temperature ramp"},
    {THREE, 150, STAGES(NVE(101) "," NVE(100)), "stage 1 is over, and its `steps` has changed"},
    {THREE, 150, STAGES(NVE(100)), "the run has reached stage 2"},
    {"", 50, "timestep: 0.004", "`timestep` has changed"},
    {"", 50, "output: {thermo: {every: 10}}", "`output.thermo.every` has changed"},
    {"", 50, "output: {trajectory: {}}", "`output.trajectory.every` has changed"},
    {"", 50, "seed: 2", "in seed"},
    {"", 50, "precision: double", "in precision"},
    {"", 50, "species: {Ar: {mass: 2}}", "in species masses"},
    {"", 50, "temperature: 1.0000001", "their velocities"},
    {"", 50, "boundary: [periodic, periodic, wall]", "the box"},
    {"", 50, ARGON("density: 0.81"), "the first atoms"},
    {"", 50, ARGON("density: 0.8, edit: [{delete: {sphere: {radius: 1}}}]"), "in number of atoms"},
    {"", 50, LJ_OF("Ar-Ar: {epsilon: 1.1, sigma: 1}"), "the potential's parameters"},
    {"", 50, "potential: {type: lj, cutoff: 2.5, shift: true, pairs: {" LJ_PAIR("Ar-Ar") "}}",
     "potential.shift"},
    {"groups: {a: {block: {x: [0, 1]}}}", 50, "groups: {a: {block: {y: [0, 1]}}}", "the first atoms"},
};

/* As a checkpoint gives it back. */
static struct job stored(const struct job *job)
{
    struct bytes bytes = {0};
    job_encode(job, &bytes);
    struct reader in = reader_of(bytes.data, bytes.size);
    struct job copy;
    struct error err;
    ck_assert(job_decode(&copy, &in, &err));
    bytes_free(&bytes);
    return copy;
}

START_TEST(only_the_future_may_change)
{
    struct input first = load_run_file(cases[_i].old), now = load_run_file(cases[_i].now);
    struct job old = stored(&first.job);
    struct state reached = {.step = cases[_i].step, .stage = (int)((cases[_i].step - 1) / 100)};
    reached.stage_start = 100 * reached.stage;
    struct error err;
    bool same = false;
    const char *outcome = !job_continues(&now.job, &old, &reached, &same, &err) ? err.text
                          : same                                                ? SAME
                                                                                : MORE;
    ck_assert_msg(strstr(outcome, cases[_i].outcome) != NULL, "%s\nlacks: %s", outcome, cases[_i].outcome);
    job_free(&old);
    input_free(&first);
    input_free(&now);
}
END_TEST

START_TEST(a_cut_off_job_does_not_decode)
{
    struct input input = load_run_file(THREE "groups: {a: {species: Ar}}");
    struct bytes bytes = {0};
    job_encode(&input.job, &bytes);
    for (size_t size = 0; size < bytes.size; size++) {
        struct reader in = reader_of(bytes.data, size);
        struct job job;
        struct error err;
        if (job_decode(&job, &in, &err) || job.stages != NULL)
            ck_abort_msg("decoded from %zu of %zu bytes", size, bytes.size);
    }
    bytes_free(&bytes);
    input_free(&input);
}
END_TEST

SUITE(continues)
{
    tcase_add_loop_test(tests, only_the_future_may_change, 0, COUNT_OF(cases));
    tcase_add_test(tests, a_cut_off_job_does_not_decode);
}
