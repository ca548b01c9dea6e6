#include "tests/support/spheres.h"

#include <check.h>
#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "tests/support/run_file.h"

struct input load_spheres(const char *changes)
{
    char *text = text_new(HARD_SPHERES "%s", changes);
    struct input input = load_run_file(text);
    free(text);
    return input;
}

bool try_spheres(struct input *input, struct sphere_way way, int64_t steps, struct rig_run *out)
{
    input->job.potential.cells = way.cells;
    input->job.potential.spheres_per_cell = way.spheres_per_cell;
    *out = (struct rig_run){.kind = &sphere_engine,
                            .job = &input->job,
                            .state = &input->state,
                            .atoms = &input->atoms,
                            .tasks = way.tasks,
                            .simd = way.simd < simd_widest() ? way.simd : simd_widest(),
                            .steps = steps};
    return rig_run(out);
}

struct rig_run run_spheres(struct input *input, struct sphere_way way, int64_t steps)
{
    struct rig_run run;
    ck_assert_msg(try_spheres(input, way, steps, &run), "%s", run.err.text);
    return run;
}

void next_stage(struct input *input)
{
    struct state *state = &input->state;
    state->stage_start_time = state_time(state, &input->job);
    state->stage_start = state->step;
    state->stage++;
    state->stage_done = false;
    columns_free(&state->stage_values);
}

static double squared_distance(const struct box *box, const double *a, const double *b)
{
    double sum = 0;
    for (int axis = 0; axis < box->dimensions; axis++) {
        double apart = fabs(a[axis] - b[axis]), edge = box->cell[axis][axis];
        if (box->boundary[axis] == BOUNDARY_PERIODIC && apart > edge / 2)
            apart = edge - apart;
        sum += apart * apart;
    }
    return sum;
}

double deepest_overlap(const struct input *input)
{
    const struct box *box = &input->state.box;
    struct atom_view atoms = atoms_view(&input->atoms);
    const double *age = columns_data(&input->atoms, COLUMN_AGE);
    const double *diameter = columns_data(&input->atoms, COLUMN_DIAMETER);
    vector3 *x = allocate(atoms.count, sizeof *x);
    double deepest = -INFINITY;
    for (size_t i = 0; i < atoms.count; i++) {
        for (int axis = 0; axis < 3; axis++)
            x[i][axis] = atoms.position[i][axis] + atoms.velocity[i][axis] * age[i];
        ck_assert(box_wrap(box, x[i], (image3){0}));
        for (int axis = 0; axis < box->dimensions; axis++) {
            double half = box->cell[axis][axis] / 2;
            if (box->boundary[axis] == BOUNDARY_WALL)
                deepest = fmax(deepest, fabs(x[i][axis] - box->origin[axis] - half) + diameter[i] / 2 - half);
        }
        for (size_t j = 0; j < i; j++) {
            double overlap = (diameter[i] + diameter[j]) / 2 - sqrt(squared_distance(box, x[i], x[j]));
            deepest = overlap > deepest ? overlap : deepest;
        }
    }
    free(x);
    return deepest;
}
