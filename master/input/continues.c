#include <inttypes.h>

#include "master/input/input.h"

#define REMEDY "; undo that, or run in another folder with --out"

static bool present_stage_continues(const struct stage *stage, const struct stage *old,
                                    const struct state *reached, struct error *err)
{
    int number = reached->stage + 1;
    int64_t done = reached->step - reached->stage_start;
    struct stage with_old_steps = *stage;
    with_old_steps.steps = old->steps;
    const char *name = stage_difference(&with_old_steps, old);
    if (name != NULL)
        return error_set(err, "stage %d has begun, and its `%s` has changed" REMEDY, number, name);
    if (stage->steps < done)
        return error_set(
            err, "stage %d has already taken %" PRId64 " steps, and its `steps` is now %" PRId64 REMEDY,
            number, done, stage->steps);
    if (stage->steps != old->steps && done > 0 && stage->temperature[0] != stage->temperature[1])
        return error_set(err,
                         "stage %d has begun its temperature ramp, whose slope would change with `steps` "
                         "(%" PRId64 ", now %" PRId64 "); add another stage instead",
                         number, old->steps, stage->steps);
    return true;
}

bool job_continues(const struct job *job, const struct job *old, const struct state *reached, bool *same,
                   struct error *err)
{
    const char *name = job_difference(job, old);
    if (name != NULL)
        return error_set(err, "the input differs from this run's in %s" REMEDY, name);
    if (job->stage_count <= reached->stage)
        return error_set(err, "the run has reached stage %d, and `stages` now has only %d" REMEDY,
                         reached->stage + 1, job->stage_count);
    for (int i = 0; i < reached->stage; i++) {
        name = stage_difference(&job->stages[i], &old->stages[i]);
        if (name != NULL)
            return error_set(err, "stage %d is over, and its `%s` has changed" REMEDY, i + 1, name);
    }
    if (!present_stage_continues(&job->stages[reached->stage], &old->stages[reached->stage], reached, err))
        return false;

    *same = job->stage_count == old->stage_count;
    for (int i = reached->stage; *same && i < job->stage_count; i++)
        *same = stage_difference(&job->stages[i], &old->stages[i]) == NULL;
    return true;
}
