/* The `stages` of a run file. */
#include <math.h>
#include <string.h>

#include "common/memory.h"
#include "master/input/loader.h"
#include "master/input/sample/sample.h"

enum { THERMOSTAT_STEPS = 100, BAROSTAT_STEPS = 1000 };
#define GROWTH_PER_STEP 1e-3
#define MOST_GROW_STEPS 1e14

static double default_timestep(const struct job *job)
{
    double femtoseconds = units_of(job->units)->femtoseconds;
    if (job_has_hard_spheres(job))
        return femtoseconds > 0 ? 100 / femtoseconds : 0.1;
    return femtoseconds > 0 ? 1 / femtoseconds : 0.005;
}

static bool group_named(const struct loader *load, const struct node *node, const char *name, int *index)
{
    if (job_has_hard_spheres(load->job))
        return refuse(node, "hard spheres cannot be frozen, moved or thermostatted by group; remove `%s`",
                      name);
    *index = group_find(load->job, name);
    return *index >= 0 || refuse(node, "there is no group `%s`; define it under `groups`", name);
}

static bool read_groups(const struct loader *load, const struct node *node, struct stage *stage)
{
    int group = 0;
    FOR_EACH (item, node_find(node, "freeze")) {
        if (!group_named(load, item, item->text, &group))
            return false;
        stage->driven[group] = true;
    }
    FOR_EACH (entry, node_find(node, "move")) {
        if (!group_named(load, entry, entry->key, &group) ||
            !read_vector(load, entry, stage->velocity[group]))
            return false;
        if (stage->driven[group])
            return refuse(entry, "`%s` is both frozen and moved; choose one", entry->key);
        stage->driven[group] = true;
    }
    const struct node *heated = node_find(node, "thermostat_group");
    if (heated != NULL && !group_named(load, heated, heated->text, &stage->thermostat_group))
        return false;
    if (count_free_atoms(load, stage) > 0 || stage->type == STAGE_NVE)
        return true;
    return refuse(heated != NULL ? heated : node,
                  "every atom that this stage would %s is frozen or moved; leave some free",
                  stage->type == STAGE_MINIMIZE ? "relax" : "thermostat");
}

/* A fiftieth of the usual time is the shortest that the integrators can follow. */
static bool read_coupling_time(const struct node *node, const char *key, int steps, double timestep,
                               double *out)
{
    *out = number_or(node, key, steps * timestep);
    return *out * 50.001 >= steps * timestep ||
           refuse(node_find(node, key), "`%s` is %g, under %d timesteps of %g; %d timesteps is usual", key,
                  *out, steps / 50, timestep, steps);
}

static bool read_thermostat(const struct loader *load, const struct node *node, struct stage *stage)
{
    const struct node *temperature = node_find(node, "temperature"), *kind = node_find(node, "thermostat");
    bool hard = job_has_hard_spheres(load->job);
    stage->temperature[0] = temperature->first->number;
    stage->temperature[1] = temperature->last->number;
    stage->thermostat = kind != NULL ? kind->integer : hard ? THERMOSTAT_RESCALE : THERMOSTAT_BUSSI;
    if (hard != (stage->thermostat >= THERMOSTAT_RESCALE))
        return refuse(kind, "`%s` does not apply to this potential; use %s", kind->text,
                      hard ? "rescale or redraw" : "bussi, langevin or nose-hoover");
    const char *needs_heat = hard                                          ? "hard spheres need"
                             : stage->type == STAGE_NPT                    ? "npt needs"
                             : stage->thermostat == THERMOSTAT_NOSE_HOOVER ? "nose-hoover needs"
                                                                           : NULL;
    if (needs_heat != NULL && fmin(stage->temperature[0], stage->temperature[1]) == 0)
        return refuse(temperature, "%s a `temperature` above 0", needs_heat);
    /* Langevin's time is that of a velocity. The kinetic energy relaxes twice as fast. */
    int usual_steps = THERMOSTAT_STEPS * (stage->thermostat == THERMOSTAT_LANGEVIN ? 2 : 1);
    if (!hard)
        return read_coupling_time(node, "tau", usual_steps, stage->timestep, &stage->tau);
    return node_find(node, "tau") == NULL ||
           refuse(node_find(node, "tau"), "hard spheres are thermostatted at every step; remove `tau`");
}

static bool hold_axis(const struct loader *load, const struct node *node, int axis, double pressure,
                      struct stage *stage)
{
    if (load->box->boundary[axis] != BOUNDARY_PERIODIC)
        return refuse(node,
                      "the %c axis is %s, and only a periodic one can be held at a pressure; name the "
                      "periodic ones, as in `pressure: {%c: 0}`",
                      'x' + axis, load->box->boundary[axis] == BOUNDARY_OPEN ? "open" : "walled",
                      axis == 0 ? 'z' : 'x');
    for (int other = 0; stage->coupling == COUPLING_ISO && other < 3; other++)
        if (stage->held[other] && stage->pressure[other] != pressure)
            return refuse(node,
                          "axes that change together need one pressure; make them equal, or use `aniso`");
    stage->held[axis] = true;
    stage->pressure[axis] = pressure;
    return true;
}

/* `blame` stands in for a pressure that is left out. */
static bool read_pressure(const struct loader *load, const struct node *pressure, const struct node *blame,
                          struct stage *stage)
{
    int axis = 0;
    if (pressure == NULL || pressure->kind == NODE_SCALAR) {
        for (; axis < load->box->dimensions; axis++)
            if (!hold_axis(load, pressure ? pressure : blame, axis, pressure ? pressure->number : 0, stage))
                return false;
        return true;
    }
    FOR_EACH (entry, pressure)
        if (!read_axis(load, entry, entry->key, &axis) || !hold_axis(load, entry, axis, entry->number, stage))
            return false;
    return pressure->count > 0 || refuse(pressure, "`pressure` names no axis; give a number, or {x: ...}");
}

static bool read_barostat(const struct loader *load, const struct node *node, struct stage *stage)
{
    const struct node *pressure = node_find(node, "pressure"), *coupling = node_find(node, "coupling");
    bool together = coupling != NULL ? strcmp(coupling->text, "iso") == 0 : pressure->kind == NODE_SCALAR;
    stage->coupling = together ? COUPLING_ISO : COUPLING_ANISO;
    return read_pressure(load, pressure, node, stage) &&
           read_coupling_time(node, "pressure_tau", BAROSTAT_STEPS, stage->timestep, &stage->pressure_tau);
}

static bool read_deform(const struct loader *load, const struct node *node, struct stage *stage)
{
    FOR_EACH (entry, node_find(node, "deform")) {
        int axis = 0;
        if (job_has_hard_spheres(load->job))
            return refuse(entry,
                          "a box of hard spheres cannot be deformed; compress them with a `grow` stage");
        if (!read_axis(load, entry, entry->key, &axis))
            return false;
        if (stage->held[axis])
            return refuse(entry,
                          "the %s axis is both deformed and held at a pressure; name only the others in "
                          "`pressure`, as in `pressure: {%c: 0}`",
                          entry->key, axis == 0 ? 'y' : 'x');
        if (load->box->boundary[axis] == BOUNDARY_OPEN)
            return refuse(entry, "the %s axis is open, so it has no box to deform; `move` a group instead",
                          entry->key);
        double strain_per_step = entry->number * stage->timestep;
        if (strain_per_step * (double)stage->steps <= -1)
            return refuse(entry,
                          "the box would collapse at step %.0f of this stage, where the strain along %s "
                          "reaches -1; use a lower rate or fewer steps",
                          ceil(-1 / strain_per_step), entry->key);
        stage->deform[axis] = entry->number;
    }
    return true;
}

static bool read_minimize(const struct loader *load, const struct node *node, struct stage *stage)
{
    const struct node *box = node_find(node, "box"), *pressure = node_find(node, "pressure");
    stage->force = node_find(node, "force")->number;
    stage->coupling = (enum coupling)box->integer;
    if (stage->coupling != COUPLING_FIXED)
        return read_pressure(load, pressure, box, stage);
    return pressure == NULL ||
           refuse(pressure, "`pressure` does not apply to a fixed box; add `box: iso` or `box: aniso`");
}

/* `spheres` is what the stages before have left, and is brought up to date. */
static bool read_grow(const struct loader *load, const struct node *node, struct stage *stage,
                      struct sphere_sizes *spheres)
{
    const struct node *packing = node_find(node, "packing");
    const struct node *temperature = node_first(node_find(node, "temperature"));
    stage->temperature[0] = temperature ? temperature->number : number_or(load->root, "temperature", 0);
    stage->temperature[1] = stage->temperature[0];
    stage->thermostat = THERMOSTAT_RESCALE;
    stage->packing = packing->number;
    stage->rate = number_or(node, "rate", GROWTH_PER_STEP / default_timestep(load->job));
    if (!spheres->are_points && stage->packing <= spheres->packing)
        return refuse(packing,
                      "the spheres already fill %.6g of the box, and never shrink; give a larger "
                      "`packing`",
                      spheres->packing);

    double ratio = dimension_root(load->box, stage->packing / spheres->packing);
    double growth = spheres->are_points ? ratio : ratio - 1;
    if (node_find(node, "steps") == NULL)
        stage->steps = (int64_t)fmin(growth / (stage->rate * stage->timestep) + 2, MOST_GROW_STEPS);
    *spheres = (struct sphere_sizes){.packing = stage->packing, .largest = spheres->largest * ratio};
    return check_sphere_box(load, packing, spheres->largest);
}

static bool read_stage(struct loader *load, const struct node *node, struct stage *stage,
                       struct sphere_sizes *spheres)
{
    const struct node *type = node_find(node, "type");
    double timestep = is_branch(load) ? load->parent.stages[load->input->state.stage].timestep
                                      : default_timestep(load->job);
    stage->type = (enum stage_type)type->integer;
    stage->steps = (int64_t)number_or(node, "steps", 0);
    stage->timestep = number_or(node, "timestep", number_or(load->root, "timestep", timestep));
    stage->thermostat_group = WHOLE_SYSTEM;

    bool hard = job_has_hard_spheres(load->job);
    if (hard && (stage->type == STAGE_NPT || stage->type == STAGE_MINIMIZE))
        return refuse(type, "`%s` does not apply to hard spheres; use nve, nvt or grow", type->text);
    if (!hard && stage->type == STAGE_GROW)
        return refuse(type, "`grow` applies only to hard spheres; use `npt` or `deform` to compress");
    bool heated = stage->type == STAGE_NVT || stage->type == STAGE_NPT;
    return (!heated || read_thermostat(load, node, stage)) &&
           (stage->type != STAGE_NPT || read_barostat(load, node, stage)) &&
           (stage->type != STAGE_MINIMIZE || read_minimize(load, node, stage)) &&
           (stage->type != STAGE_GROW || read_grow(load, node, stage, spheres)) &&
           read_deform(load, node, stage) && read_groups(load, node, stage) && output_read(load, node, stage);
}

bool stages_read(struct loader *load)
{
    struct job *job = load->job;
    const struct node *list = node_find(load->root, "stages");
    if (list == NULL)
        return is_branch(load) ? branch_take_stages(load)
                               : refuse(load->root, "`stages` is missing from the run file; add a list, such "
                                                    "as `stages: [{type: nve, steps: 1000}]`");
    struct sphere_sizes spheres = measure_spheres(load);
    job->stages = allocate(list->count, sizeof *job->stages);
    FOR_EACH (node, list)
        if (!read_stage(load, node, &job->stages[job->stage_count++], &spheres))
            return false;
    if (spheres.are_points && job->stages[0].type != STAGE_GROW)
        return refuse(list->first, "the spheres are still points; begin with a `grow` stage");
    if (is_branch(load))
        branch_join_stages(load);
    return true;
}
