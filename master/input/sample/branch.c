/* A run that begins at another's checkpoint. It keeps counting that run's steps and time, since random
 * numbers are keyed by the step: with the same settings it then replays the same bytes. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "master/input/sample/sample.h"
#include "master/store/checkpoint.h"

static bool check_settings(struct loader *load, const struct checkpoint *checkpoint)
{
    const struct box *old = &checkpoint->state.box;
    const struct node *dimensions = node_given(load->root, "dimensions");
    if (load->job->units != checkpoint->job.units)
        return refuse(node_find(load->root, "units"), "the checkpoint is in %s units; use the same",
                      units_of(checkpoint->job.units)->name);
    if (dimensions != NULL && dimensions->integer != old->dimensions)
        return refuse(dimensions, "the checkpoint is of a %d-D run; remove `dimensions`", old->dimensions);
    *load->box = *old;
    return read_boundary(load) &&
           (memcmp(load->box->boundary, old->boundary, sizeof old->boundary) == 0 ||
            refuse(node_find(load->root, "boundary"),
                   "a branch keeps the checkpoint's boundaries; remove `boundary`, or start from final.xyz"));
}

static void inherit(struct loader *load, struct checkpoint *checkpoint)
{
    struct job *job = load->job;
    const struct job *parent = &load->parent;
    load->parent = checkpoint->job;
    checkpoint->job = (struct job){0};
    if (node_given(load->root, "seed") == NULL)
        job->seed = parent->seed;
    if (node_given(load->root, "precision") == NULL)
        job->precision = parent->precision;
    job->species_count = parent->species_count;
    job->group_count = parent->group_count;
    memcpy(job->species, parent->species, sizeof job->species);
    memcpy(job->groups, parent->groups, sizeof job->groups);
    state_copy(&load->input->state, &checkpoint->state);
    load->input->state.started = load->input->state.thermo_fresh = false;
    atoms_sort_by_id(load->atoms);
}

bool branch_read(struct loader *load)
{
    const struct node *node = node_find(load->source, "checkpoint");
    struct checkpoint checkpoint = {0};
    char *path = resolve_path(node);
    load->input->lacks_file = access(path, R_OK) != 0;
    bool ok = !load->input->lacks_file
                  ? checkpoint_open(path, &checkpoint, load->err) || refuse(node, "%s", load->err->text)
                  : refuse(node, "cannot open %s: %m; a path is relative to the run file", path);
    free(path);
    if (!ok)
        return false;
    ok = check_settings(load, &checkpoint) && check_atom_count(node, (double)checkpoint.job.atom_count) &&
         checkpoint_read_atoms(&checkpoint, load->atoms, load->err);
    if (ok)
        inherit(load, &checkpoint);
    checkpoint_free(&checkpoint);
    return ok;
}

bool branch_take_stages(struct loader *load)
{
    struct job *job = load->job;
    struct state *state = &load->input->state;
    const struct node *timestep = node_find(load->root, "timestep");
    if (timestep != NULL)
        return refuse(timestep,
                      "without `stages`, a branch takes the checkpoint's stages as they are; remove "
                      "`timestep`, or add `stages`");
    job->stage_count = load->parent.stage_count - state->stage;
    job->stages = allocate((size_t)job->stage_count, sizeof *job->stages);
    for (int i = 0; i < job->stage_count; i++) {
        job->stages[i] = load->parent.stages[state->stage + i];
        if (!output_read(load, NULL, &job->stages[i]))
            return false;
    }
    state->stage = 0;
    return true;
}

/* A ramp, a minimisation and a growth that are stated anew begin anew. */
static bool carries_on(const struct stage *stage, const struct stage *old)
{
    struct stage like_old = *stage;
    like_old.steps = old->steps;
    like_old.output = old->output;
    return stage->type != STAGE_MINIMIZE && stage->type != STAGE_GROW &&
           stage->temperature[0] == stage->temperature[1] && stage_difference(&like_old, old) == NULL;
}

void branch_join_stages(struct loader *load)
{
    struct state *state = &load->input->state;
    struct stage *first = &load->job->stages[0];
    if (node_find(load->root, "temperature") == NULL &&
        carries_on(first, &load->parent.stages[state->stage])) {
        first->steps += state->step - state->stage_start;
    } else {
        state->stage_start_time = state_time(state, &load->parent);
        state->stage_start = state->step;
        state->stage_done = false;
        columns_free(&state->stage_values);
    }
    state->stage = 0;
}
