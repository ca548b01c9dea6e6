/* Hard spheres on the rig, from a run file. */
#ifndef TESTS_SUPPORT_SPHERES_H
#define TESTS_SUPPORT_SPHERES_H

#include "master/input/input.h"
#include "tests/support/rig.h"

/* All that may change the speed alone. */
struct sphere_way {
    int tasks;
    enum cell_grid cells;
    double spheres_per_cell;
    enum simd_level simd; /* or the widest that there is */
};

#define USUAL_WAY ((struct sphere_way){.tasks = 1, .simd = SIMD_AVX512})

/* A run file as in run_file.h, with hard spheres. */
struct input load_spheres(const char *changes);
/* Takes so many steps of the present stage. The input is left as a checkpoint, also on failure. */
bool try_spheres(struct input *input, struct sphere_way way, int64_t steps, struct rig_run *out);
/* Fails the test if the engine fails. */
struct rig_run run_spheres(struct input *input, struct sphere_way way, int64_t steps);
void next_stage(struct input *input);
/* Among all pairs and walls, as the spheres are now. Negative if none touch. */
double deepest_overlap(const struct input *input);

#endif
