/* What a run file comes to, with its defaults filled in. */
#include <inttypes.h>

#include "master/input/input.h"

static void describe_atoms(const struct input *input, const struct units *units, FILE *out)
{
    static const char *const boundaries[] = {"periodic", "open", "wall"};
    const struct job *job = &input->job;
    const struct box *box = &input->state.box;
    fprintf(out, "atoms      %" PRId64 ":", job->atom_count);
    for (int s = 0; s < job->species_count; s++)
        fprintf(out, "%s %" PRId64 " %s of mass %g", s > 0 ? "," : "", job->species[s].count,
                job->species[s].name, job->species[s].mass);
    for (int g = 0; g < job->group_count; g++)
        fprintf(out, "%s%s (%" PRId64 ")", g > 0 ? ", " : "\ngroups     ", job->groups[g].name,
                job->groups[g].count);
    for (int axis = 0; axis < box->dimensions; axis++)
        fprintf(out, "%s%.6g", axis > 0 ? " x " : "\nbox        ", box->cell[axis][axis]);
    fprintf(out, " %s%s", units->length_name, box_is_tilted(box) ? ", tilted" : "");
    for (int axis = 0; axis < box->dimensions; axis++)
        fprintf(out, "%s %s", axis > 0 ? "," : ";", boundaries[box->boundary[axis]]);
    fprintf(out, "; volume %.10g\n", box_volume(box));
}

static void describe_potential(const struct job *job, const struct units *units, FILE *out)
{
    const struct potential *potential = &job->potential;
    fprintf(out, "potential  %s, %s %.6g %s%s%s, %s precision\n", potential->type,
            job_has_hard_spheres(job) ? "largest diameter" : "cutoff", potential->cutoff, units->length_name,
            potential->shift ? ", shifted" : "", potential->tail ? ", with tail" : "",
            job->precision == PRECISION_DOUBLE ? "double" : "mixed");
}

static void describe_control(const struct job *job, const struct stage *stage, FILE *out)
{
    static const char *const thermostats[] = {"bussi", "langevin", "nose-hoover", "rescale", "redraw"};
    const struct units *units = units_of(job->units);
    if (stage->type == STAGE_NVT || stage->type == STAGE_NPT) {
        fprintf(out, "; %s at %g", thermostats[stage->thermostat], stage->temperature[0]);
        if (stage->temperature[1] != stage->temperature[0])
            fprintf(out, " to %g", stage->temperature[1]);
        fprintf(out, " %s", units->temperature_name);
        if (stage->tau > 0)
            fprintf(out, ", tau %g", stage->tau);
        if (stage->thermostat_group != WHOLE_SYSTEM)
            fprintf(out, ", on %s", job->groups[stage->thermostat_group].name);
    }
    for (int axis = 0; axis < 3; axis++) {
        if (stage->held[axis])
            fprintf(out, "; %c at %g %s", 'x' + axis, stage->pressure[axis], units->pressure_name);
        if (stage->deform[axis] != 0)
            fprintf(out, "; %c strained by %g", 'x' + axis,
                    stage->deform[axis] * stage->timestep * (double)stage->steps);
    }
    if (stage->coupling != COUPLING_FIXED)
        fputs(stage->coupling == COUPLING_ISO ? " (iso)" : " (aniso)", out);
    for (int g = 0; g < job->group_count; g++) {
        const double *v = stage->velocity[g];
        if (stage->driven[g])
            fprintf(out, "; %s %s", job->groups[g].name, v[0] || v[1] || v[2] ? "moved" : "frozen");
    }
}

static void describe_output(const struct output *output, FILE *out)
{
    static const char *const trajectories[] = {"trajectory.xyz", "trajectory.dump", "trajectory.dcd"};
    const struct {
        const char *name;
        int64_t every;
    } kinds[] = {
        {"thermo", output->thermo.every},
        {trajectories[output->trajectory.format], output->trajectory.every},
        {"rdf", output->rdf.every},
        {"msd", output->msd.every},
        {"profile", output->profile.every},
        {"snapshot", output->snapshot.every},
    };
    int shown = 0;
    for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++)
        if (kinds[k].every > 0)
            fprintf(out, "%s%s every %" PRId64, shown++ > 0 ? ", " : "\n           ", kinds[k].name,
                    kinds[k].every);
    fputc('\n', out);
}

static void describe_stage(const struct job *job, int index, FILE *out)
{
    static const char *const types[] = {"nve", "nvt", "npt", "minimize", "grow"};
    const struct stage *stage = &job->stages[index];
    const struct units *units = units_of(job->units);
    fprintf(out, "stage %-4d %s, ", index + 1, types[stage->type]);
    if (stage->type == STAGE_MINIMIZE)
        fprintf(out, "to a force of %g in at most %" PRId64 " steps", stage->force, stage->steps);
    else if (stage->type == STAGE_GROW)
        fprintf(out, "to a packing of %g at a rate of %g", stage->packing, stage->rate);
    else
        fprintf(out, "%" PRId64 " steps of %g %s", stage->steps, stage->timestep, units->time_name);
    describe_control(job, stage, out);
    describe_output(&stage->output, out);
}

void input_describe(const struct input *input, FILE *out)
{
    const struct job *job = &input->job;
    const struct units *units = units_of(job->units);
    fprintf(out, "units      %s; seed %" PRIu64 "\n", units->name, job->seed);
    if (input->state.step > 0)
        fprintf(out, "branch     from step %" PRId64 "\n", input->state.step);
    describe_atoms(input, units, out);
    describe_potential(job, units, out);
    for (int i = 0; i < job->stage_count; i++)
        describe_stage(job, i, out);
}
