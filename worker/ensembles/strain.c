#include "worker/ensembles/strain.h"

/* A collapse is stopped before images and neighbours fill the memory. An axis may shrink to a part of the
 * cutoff, or of its first length if that was less. A cube of the cutoff may hold so many atoms, or so many
 * times more than at first. */
static const double THINNEST = 0.25, MOST_CROWDED = 2000, MOST_SQUEEZED = 10;
static const double MOST_STRETCHED = 1000;
/* When the forces fail in a box that has lost this much of its volume, the box is blamed. */
static const double SUSPECT_VOLUME = 0.7;

static const char FIRST_LENGTHS[] = "first_lengths";

static double *first_lengths(const struct system *system)
{
    return stage_values(system, FIRST_LENGTHS, 3);
}

void strain_begin(const struct system *system)
{
    double *first = first_lengths(system);
    for (int axis = 0; axis < 3; axis++)
        if (first[axis] == 0)
            first[axis] = system->state->box.cell[axis][axis];
}

struct stretch strain_so_far(const struct state *state)
{
    const double *first = columns_data(&state->stage_values, FIRST_LENGTHS);
    struct stretch stretch;
    box_from_fraction(&state->box, (double[3]){0.5, 0.5, 0.5}, stretch.centre);
    for (int axis = 0; axis < 3; axis++)
        stretch.factor[axis] = first != NULL ? state->box.cell[axis][axis] / first[axis] : 1;
    return stretch;
}

static double relative_volume(const struct system *system, const struct box *box)
{
    const double *first = first_lengths(system);
    return box_volume(box) / (first[0] * first[1] * first[2]);
}

static const char *collapse_cause(const struct stage *stage)
{
    if (stage->deform[0] < 0 || stage->deform[1] < 0 || stage->deform[2] < 0)
        return "`deform` squeezes it too far; lower the rate or the steps";
    return "the atoms do not bear the pressure; check `pressure`, its units, and the potential's repulsion";
}

static bool check_box(const struct system *system, const struct box *box, struct error *err)
{
    const double *first = first_lengths(system), cutoff = system->job->potential.cutoff;
    double crowd = (double)system->job->atom_count, volume = relative_volume(system, box);
    for (int axis = 0; axis < box->dimensions; axis++) {
        double length = box->cell[axis][axis];
        if (length > MOST_STRETCHED * first[axis] && system->stage->held[axis])
            return error_set(
                err,
                "the box grew without bound, from %g to %g along %c: nothing holds the atoms together "
                "at this pressure; raise `pressure` or lower the temperature",
                first[axis], length, "xyz"[axis]);
        if (!(length > THINNEST * fmin(cutoff, first[axis])))
            return error_set(err, "the box collapsed from %g to %g along %c: %s", first[axis], length,
                             "xyz"[axis], collapse_cause(system->stage));
        crowd *= cutoff / length;
    }
    if (crowd > MOST_CROWDED && volume * MOST_SQUEEZED < 1)
        return error_set(err, "the box collapsed to %.3g%% of its volume: %s", 100 * volume,
                         collapse_cause(system->stage));
    return true;
}

bool strain_explain(const struct system *system, struct error *err)
{
    double volume = relative_volume(system, &system->state->box);
    if (volume < SUSPECT_VOLUME && !team_interrupted(system->setup->team))
        error_set(err, "the box collapsed to %.3g%% of its volume: %s. Then %s", 100 * volume,
                  collapse_cause(system->stage), err->text);
    return false;
}

static void stretch_axis(struct box *box, int axis, double length)
{
    double factor = length / box->cell[axis][axis];
    for (int edge = axis; edge < 3; edge++) {
        double part = edge == axis ? length : box->cell[edge][axis] * factor;
        box->origin[axis] -= (part - box->cell[edge][axis]) / 2;
        box->cell[edge][axis] = part;
    }
}

static bool change_lengths(const struct system *system, const double length[3], struct error *err)
{
    struct box box = system->state->box;
    bool changed = false;
    for (int axis = 0; axis < box.dimensions; axis++)
        if (length[axis] != box.cell[axis][axis]) {
            stretch_axis(&box, axis, length[axis]);
            changed = true;
        }
    if (changed && !check_box(system, &box, err))
        return false;
    if (changed)
        dynamics_change_box(system->dynamics, &box);
    return true;
}

bool strain_stretch(const struct system *system, const double factor[3], struct error *err)
{
    double length[3];
    for (int axis = 0; axis < 3; axis++)
        length[axis] = system->state->box.cell[axis][axis] * factor[axis];
    return change_lengths(system, length, err);
}

bool strain_deform(const struct system *system, struct error *err)
{
    const double *rate = system->stage->deform;
    double length[3], time = (double)(steps_taken(system) + 1) * system->stage->timestep;
    for (int axis = 0; axis < 3; axis++)
        length[axis] = rate[axis] == 0 ? system->state->box.cell[axis][axis]
                                       : first_lengths(system)[axis] * (1 + rate[axis] * time);
    return change_lengths(system, length, err);
}

int strain_held_axes(const struct stage *stage)
{
    return stage->coupling == COUPLING_FIXED ? 0 : stage->held[0] + stage->held[1] + stage->held[2];
}

void strain_forces(const struct system *system, const double tensor[3], double force[3])
{
    const struct stage *stage = system->stage;
    double volume = box_volume(&system->state->box), sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        force[axis] =
            stage->held[axis] ? tensor[axis] - stage->pressure[axis] * volume / system->units->pressure : 0;
        sum += force[axis];
    }
    for (int axis = 0; axis < 3; axis++)
        if (stage->held[axis] && stage->coupling == COUPLING_ISO)
            force[axis] = sum / strain_held_axes(stage);
}
