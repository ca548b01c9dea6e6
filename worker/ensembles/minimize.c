#include "worker/ensembles/minimize.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/maths.h"
#include "common/memory.h"
#include "worker/ensembles/groups.h"
#include "worker/ensembles/line_search.h"
#include "worker/ensembles/strain.h"
#include "worker/totals.h"

#define COLUMN_DIRECTION "search_direction" /* F64 x 3 */
#define COLUMN_LINE_FORCE "search_force"    /* F64 x 3, where the present line began */

#define UNROLL _Pragma("GCC unroll 8")

/* No atom moves further in a step than this share of the spacing, and no axis is strained more. */
static const double LONGEST_MOVE = 0.1, LARGEST_STRAIN = 0.01;
static const double FIRST_MOVE = 0.1; /* of the longest, before the stiffness is known */
static const double WALL_GAP = 1e-9;  /* of the box: an atom this near rests on the wall */

/* Products over all atoms and the box, of the force f, the direction d, and the force g where the line began.
 */
enum product { F_F, F_D, F_G, D_D, G_G, PRODUCT_COUNT };
enum { FORCE, DIRECTION, LINE_FORCE, VECTOR_COUNT };
static const int factors[PRODUCT_COUNT][2] = {[F_F] = {FORCE, FORCE},
                                              [F_D] = {FORCE, DIRECTION},
                                              [F_G] = {FORCE, LINE_FORCE},
                                              [D_D] = {DIRECTION, DIRECTION},
                                              [G_G] = {LINE_FORCE, LINE_FORCE}};

struct minimizer {
    const struct system *system;
    struct line_search *line;
    double *spacing;   /* between atoms, roughly */
    double *stiffness; /* along the last line */

    /* The box is one more atom, whose position is its strain times this length. That makes it about as stiff.
     */
    double lever;
    double box_force[3], *box[VECTOR_COUNT];

    /* These follow from the state and the atoms. */
    vector3 *atoms[VECTOR_COUNT], *moves;
    size_t force_capacity, move_capacity;
    double largest[VECTOR_COUNT], product[PRODUCT_COUNT];
};

/* Cuts off the part of each vector that would take its atom through a wall, or only that of atoms which rest
 * on one. */
static void stop_at_walls(const struct box *box, struct atom_view atoms, vector3 *vectors, bool resting_only)
{
    for (int axis = 0; axis < box->dimensions; axis++)
        for (size_t i = 0; i < atoms.count && box->boundary[axis] == BOUNDARY_WALL; i++) {
            double fraction[3], *part = &vectors[i][axis];
            box_to_fraction(box, atoms.position[i], fraction);
            double gap = *part > 0 ? 1 - fraction[axis] : fraction[axis];
            double room = gap > WALL_GAP ? (gap - WALL_GAP / 2) * box->cell[axis][axis] : 0;
            if (fabs(*part) > room && (room == 0 || !resting_only))
                *part = copysign(room, *part);
        }
}

static bool read_forces(struct minimizer *minimizer, struct error *err)
{
    const struct system *system = minimizer->system;
    struct columns *columns = dynamics_atoms(system->dynamics);
    const int32_t *groups = columns_data(columns, COLUMN_GROUPS);
    const struct selection moving = free_atoms(system->stage);
    minimizer->atoms[DIRECTION] = columns_ensure(columns, COLUMN_DIRECTION, TYPE_F64, 3);
    minimizer->atoms[LINE_FORCE] = columns_ensure(columns, COLUMN_LINE_FORCE, TYPE_F64, 3);
    vector3 *force = GROW(minimizer->atoms[FORCE], minimizer->force_capacity, columns->rows);
    dynamics_read_forces(system->dynamics, force);
    for (size_t i = 0; i < columns->rows && moving.outside != 0; i++)
        if (!is_selected(moving, groups, i))
            memset(force[i], 0, sizeof force[i]);
    stop_at_walls(&system->state->box, atoms_view(columns), force, true);

    if (strain_held_axes(system->stage) == 0)
        return true;
    struct totals totals;
    if (!dynamics_totals(system->dynamics, TOTAL_VIRIAL, &totals, err))
        return false;
    strain_forces(system, totals.virial, minimizer->box[FORCE]);
    for (int axis = 0; axis < 3; axis++)
        minimizer->box[FORCE][axis] /= minimizer->lever;
    return true;
}

static bool survey(struct minimizer *minimizer, struct error *err)
{
    struct team *team = minimizer->system->setup->team;
    if (!read_forces(minimizer, err))
        return false;
    const size_t count = dynamics_atoms(minimizer->system->dynamics)->rows;
    vector3 *const atoms[] = {minimizer->atoms[FORCE], minimizer->atoms[DIRECTION],
                              minimizer->atoms[LINE_FORCE]};
    double square[VECTOR_COUNT] = {0};
    for (size_t i = 0; i < count; i++)
        UNROLL for (int v = 0; v < VECTOR_COUNT; v++) square[v] =
            larger_size(square[v], dot3(atoms[v][i], atoms[v][i]));
    for (int v = 0; v < VECTOR_COUNT; v++)
        minimizer->largest[v] = sqrt(square[v]);
    if (!totals_largest(team, minimizer->largest, VECTOR_COUNT))
        return false;

    __int128 sums[PRODUCT_COUNT] = {0};
    double scale[PRODUCT_COUNT];
    for (int p = 0; p < PRODUCT_COUNT; p++)
        scale[p] = total_scale(minimizer->largest[factors[p][0]] * minimizer->largest[factors[p][1]]);
    for (size_t i = 0; i < count; i++)
        UNROLL for (int p = 0; p < PRODUCT_COUNT; p++) sums[p] +=
            total_term(dot3(atoms[factors[p][0]][i], atoms[factors[p][1]][i]), scale[p]);
    if (!totals_add(team, sums, PRODUCT_COUNT))
        return false;
    for (int p = 0; p < PRODUCT_COUNT; p++)
        minimizer->product[p] = total_value(sums[p], scale[p]) +
                                dot3(minimizer->box[factors[p][0]], minimizer->box[factors[p][1]]);
    return true;
}

static double largest_part(const double vector[3])
{
    return fmax(fabs(vector[0]), fmax(fabs(vector[1]), fabs(vector[2])));
}

/* The box's excess pressure counts as the force that it puts on one atom's share of a plane. */
static double force_reached(const struct minimizer *minimizer)
{
    double on_box = largest_part(minimizer->box[FORCE]) / sqrt((double)minimizer->system->job->atom_count);
    return fmax(minimizer->largest[FORCE], on_box);
}

static double longest_move(const struct minimizer *minimizer, double largest_direction)
{
    return 1 / fmax(largest_direction / (LONGEST_MOVE * *minimizer->spacing),
                    largest_part(minimizer->box[DIRECTION]) / (LARGEST_STRAIN * minimizer->lever));
}

/* Returns the square of the new direction. */
static inline double turn(double direction[3], double line_force[3], const double force[3], double memory)
{
    UNROLL for (int axis = 0; axis < 3; axis++)
    {
        direction[axis] = force[axis] + memory * direction[axis];
        line_force[axis] = force[axis];
    }
    return dot3(direction, direction);
}

static bool begin_line(struct minimizer *minimizer, double *move)
{
    const double *product = minimizer->product;
    struct line_search *line = minimizer->line;
    double memory = 0, largest = 0;
    if (line->at > 0) {
        double stiffness = (line->first_slope - product[F_D]) / (line->at * product[D_D]);
        *minimizer->stiffness = stiffness > 0 ? stiffness : *minimizer->stiffness / 4;
        /* Start afresh where the energy is far from a parabola, or the new direction would hardly descend. */
        memory = fmax((product[F_F] - product[F_G]) / product[G_G], 0);
        if (!(memory * product[F_D] > -product[F_F] / 2) || product[F_D] > line->first_slope)
            memory = 0;
    }
    const size_t count = dynamics_atoms(minimizer->system->dynamics)->rows;
    vector3 **atoms = minimizer->atoms;
    for (size_t i = 0; i < count; i++)
        largest =
            larger_size(largest, turn(atoms[DIRECTION][i], atoms[LINE_FORCE][i], atoms[FORCE][i], memory));
    turn(minimizer->box[DIRECTION], minimizer->box[LINE_FORCE], minimizer->box[FORCE], memory);
    if (!totals_largest(minimizer->system->setup->team, &largest, 1))
        return false;

    double slope = product[F_F] + memory * product[F_D], longest = longest_move(minimizer, sqrt(largest));
    double square = product[F_F] + memory * (2 * product[F_D] + memory * product[D_D]);
    double guess =
        *minimizer->stiffness > 0 ? slope / (*minimizer->stiffness * square) : FIRST_MOVE * longest;
    *move = line_search_begin(line, slope, guess, longest);
    return true;
}

static bool move_along(struct minimizer *minimizer, double move, struct error *err)
{
    const struct system *system = minimizer->system;
    const struct atom_view atoms = atoms_view(dynamics_atoms(system->dynamics));
    double stretch[3];
    GROW(minimizer->moves, minimizer->move_capacity, atoms.count);
    for (size_t i = 0; i < atoms.count; i++)
        UNROLL for (int axis = 0; axis < 3; axis++) minimizer->moves[i][axis] =
            move * minimizer->atoms[DIRECTION][i][axis];
    stop_at_walls(&system->state->box, atoms, minimizer->moves, false);
    dynamics_displace(system->dynamics, minimizer->moves, 1);
    for (int axis = 0; axis < 3; axis++)
        stretch[axis] = maths_exp(move * minimizer->box[DIRECTION][axis] / minimizer->lever);
    return strain_stretch(system, stretch, err);
}

static bool take_step(struct minimizer *minimizer, struct error *err)
{
    double move, slope = minimizer->product[F_D];
    if (minimizer->line->trials > 0 && !line_search_is_done(minimizer->line, slope))
        move = line_search_refine(minimizer->line, slope,
                                  longest_move(minimizer, minimizer->largest[DIRECTION]));
    else if (!begin_line(minimizer, &move))
        return false;
    return move_along(minimizer, move, err);
}

static void warn_unconverged(const struct minimizer *minimizer)
{
    const struct system *system = minimizer->system;
    char *text = text_new(
        "stage %d: the minimisation did not converge in %" PRId64 " steps: the force reached is "
        "%.3g, and %.3g was asked for. Give it more steps%s",
        system->state->stage + 1, system->stage->steps, force_reached(minimizer), system->stage->force,
        system->job->precision == PRECISION_MIXED ? " or, if the force no longer falls, `precision: double`"
                                                  : "");
    system->setup->warn(system->setup->listener, text);
    free(text);
}

bool minimizer_advance(struct minimizer *minimizer, bool with_energy, struct error *err)
{
    const struct system *system = minimizer->system;
    if (force_reached(minimizer) > system->stage->force && !take_step(minimizer, err))
        return false;
    if (!dynamics_forces(system->dynamics, with_energy, err))
        return strain_explain(system, err);
    if (!survey(minimizer, err))
        return false;
    system->state->stage_done = force_reached(minimizer) <= system->stage->force;
    if (!system->state->stage_done && steps_taken(system) + 1 == system->stage->steps)
        warn_unconverged(minimizer);
    return true;
}

static double spacing_of(const struct system *system)
{
    const struct box *box = &system->state->box;
    double room = box_volume(box) / (double)system->job->atom_count;
    /* In a box that is mostly empty, the cutoff is the better guide. */
    return fmin(box->dimensions == 2 ? sqrt(room) : maths_cbrt(room), system->job->potential.cutoff / 2);
}

struct minimizer *minimizer_open(const struct system *system, struct error *err)
{
    struct minimizer *minimizer = allocate(1, sizeof *minimizer);
    minimizer->system = system;
    minimizer->line =
        (void *)stage_values(system, "search_line", sizeof(struct line_search) / sizeof(double));
    minimizer->spacing = stage_values(system, "search_spacing", 1);
    minimizer->stiffness = stage_values(system, "search_stiffness", 1);
    minimizer->box[FORCE] = minimizer->box_force;
    minimizer->box[DIRECTION] = stage_values(system, COLUMN_DIRECTION, 3);
    minimizer->box[LINE_FORCE] = stage_values(system, COLUMN_LINE_FORCE, 3);
    if (*minimizer->spacing == 0) {
        *minimizer->spacing = spacing_of(system);
        minimizer_clear(dynamics_atoms(system->dynamics));
    }
    minimizer->lever = *minimizer->spacing * sqrt((double)system->job->atom_count);
    if (survey(minimizer, err))
        return minimizer;
    minimizer_close(minimizer);
    return NULL;
}

void minimizer_close(struct minimizer *minimizer)
{
    if (minimizer == NULL)
        return;
    free(minimizer->atoms[FORCE]);
    free(minimizer->moves);
    free(minimizer);
}

void minimizer_clear(struct columns *atoms)
{
    columns_remove(atoms, COLUMN_DIRECTION);
    columns_remove(atoms, COLUMN_LINE_FORCE);
}
