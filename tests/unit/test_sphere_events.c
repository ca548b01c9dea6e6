/* The engine against brute force, which shares its formulas and nothing of its search: it keeps the time of
 * every pair, and takes the least. Each sphere's last collision is compared to the bit after every step, and
 * one wrong event would change all that follow. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "tests/support/spheres.h"
#include "tests/unit/suites.h"
#include "worker/spheres/rules.h"

struct brute {
    struct rules rules;
    size_t count;
    struct sphere *sphere;
    image3 *image;
    double *radius;
    int64_t *time; /* of each pair i > j, at [i * count + j] */
    int64_t now, collisions;
    double stride; /* how far a sphere may fly before another periodic image could matter */
};

struct choice {
    int64_t time;
    uint32_t tie;
    size_t i;
    int j; /* or ~axis */
};

/* The cases have a largest diameter, a least mass and a temperature of 1, so the engine's units are theirs.
 */
static void brute_open(struct brute *brute, const struct input *input)
{
    const struct box *box = &input->state.box;
    const struct species *species = input->job.species;
    const double *diameter = columns_data(&input->atoms, COLUMN_DIAMETER);
    struct atom_view atoms = atoms_view(&input->atoms);
    size_t count = atoms.count;
    *brute = (struct brute){.rules.size = 1,
                            .count = count,
                            .sphere = allocate_aligned(count, sizeof *brute->sphere),
                            .image = allocate(count, sizeof *brute->image),
                            .radius = allocate(count, sizeof *brute->radius),
                            .time = allocate(count * count, sizeof *brute->time),
                            .stride = 1e3};
    for (int axis = 0; axis < box->dimensions; axis++) {
        double edge = brute->rules.edge[axis] = box->cell[axis][axis];
        brute->rules.middle[axis] = box->origin[axis] + edge / 2;
        brute->rules.walled[axis] = box->boundary[axis] == BOUNDARY_WALL;
        if (!brute->rules.walled[axis]) {
            brute->rules.inverse_period[axis] = 1 / edge;
            brute->stride = fmin(brute->stride, 0.45 * (edge / 2 - input->job.potential.cutoff));
        }
    }
    for (int a = 0; a < input->job.species_count; a++) {
        brute->rules.mass[a] = species[a].mass;
        for (int b = 0; b < input->job.species_count; b++)
            brute->rules.share[a][b] = 2 * species[b].mass / (species[a].mass + species[b].mass);
    }
    for (size_t i = 0; i < count; i++) {
        brute->sphere[i] = (struct sphere){.id = atoms.id[i], .species = atoms.species[i]};
        memcpy(brute->sphere[i].x, atoms.position[i], sizeof(vector3));
        memcpy(brute->sphere[i].v, atoms.velocity[i], sizeof(vector3));
        memcpy(brute->image[i], atoms.image[i], sizeof(image3));
        brute->radius[i] = diameter[i] / 2;
    }
}

static void brute_close(struct brute *brute)
{
    free(brute->sphere);
    free(brute->image);
    free(brute->radius);
    free(brute->time);
}

static struct pairing pairing(const struct brute *brute, size_t i, size_t j)
{
    return (struct pairing){.reach = brute->radius[i] + brute->radius[j]};
}

/* Times the sphere against the first `others`, and brings `*valid_until` forward if it is fast. */
static void brute_predict(struct brute *brute, size_t i, size_t others, int64_t *valid_until)
{
    const struct sphere *s = &brute->sphere[i];
    for (size_t j = 0; j < others; j++)
        brute->time[GREATER(i, j) * brute->count + LESSER(i, j)] =
            pair_time(&brute->rules, s, &brute->sphere[j], pairing(brute, i, j), brute->now);
    double flight = brute->stride / (sqrt(dot(load3(s->v), load3(s->v))) + 1);
    *valid_until = LESSER(*valid_until, brute->now + (int64_t)(flight / 2 / TICK));
}

static void prefer(struct choice *best, struct choice other)
{
    if (other.time < best->time || (other.time == best->time && other.tie < best->tie))
        *best = other;
}

static struct choice brute_next(const struct brute *brute, int64_t end)
{
    struct choice best = {.time = end};
    for (size_t i = 0; i < brute->count; i++) {
        const struct sphere *s = &brute->sphere[i];
        const int64_t *time = brute->time + i * brute->count;
        for (size_t j = 0; j < i; j++)
            if (time[j] <= best.time)
                prefer(&best, (struct choice){time[j], s->id ^ brute->sphere[j].id, i, (int)j});
        for (int axis = 0; axis < 3; axis++)
            if (brute->rules.walled[axis])
                prefer(&best, (struct choice){wall_time(&brute->rules, s, brute->radius[i], axis),
                                              WALL_TIE + axis, i, ~axis});
    }
    return best;
}

static void brute_run(struct brute *brute, int64_t end)
{
    while (brute->now < end) {
        int64_t valid_until = end;
        for (size_t i = 0; i < brute->count; i++)
            brute_predict(brute, i, i, &valid_until);
        for (struct choice next; (next = brute_next(brute, valid_until)).time < valid_until;) {
            struct sphere *s = &brute->sphere[next.i];
            brute->now = next.time;
            if (next.j < 0) {
                bounce(&brute->rules, s, brute->image[next.i], brute->radius[next.i], ~next.j, next.time);
            } else {
                collide(&brute->rules, s, &brute->sphere[next.j], brute->image[next.i], brute->image[next.j],
                        pairing(brute, next.i, next.j), next.time);
                brute->collisions++;
                brute_predict(brute, next.j, brute->count, &valid_until);
            }
            brute_predict(brute, next.i, brute->count, &valid_until);
        }
        brute->now = valid_until;
    }
}

static size_t count_differences(const struct brute *brute, const struct columns *checkpoint)
{
    struct atom_view atoms = atoms_view(checkpoint);
    const double *age = columns_data(checkpoint, COLUMN_AGE);
    size_t differences = 0;
    for (size_t i = 0; i < brute->count; i++) {
        const struct sphere *s = &brute->sphere[i];
        bool is_same = (double)(brute->now - s->t) * TICK == age[i];
        for (int axis = 0; axis < 3; axis++)
            is_same &= s->x[axis] == atoms.position[i][axis] && s->v[axis] == atoms.velocity[i][axis] &&
                       brute->image[i][axis] == atoms.image[i][axis];
        differences += !is_same;
    }
    return differences;
}

#define FCC(cells, packing) "atoms: {lattice: fcc, cells: " cells ", packing: " packing ", species: A}\n"
#define MIXTURE(count, packing, small)                                                \
    "atoms: {random: " count ", packing: " packing ", species: {A: 0.25, B: 0.75}}\n" \
    "species: {A: {mass: 1.7, diameter: 1}, B: {mass: 1, diameter: " small "}}\n"

static const char *const cases[] = {
    FCC("4", "0.45") "timestep: 0.125",
    FCC("2", "0.55") "timestep: 0.5", /* as thin as a periodic box may be */
    FCC("4", "0.02") "timestep: 8",
    FCC("4", "0.15") "timestep: 1\nboundary: wall",
    FCC("[7, 3, 2]", "0.2") "timestep: 1\nboundary: [periodic, wall, periodic]",
    MIXTURE("256", "0.25", "0.6") "timestep: 0.25",
    MIXTURE("256", "0.2", "0.1") "timestep: 0.5\nboundary: wall",
    MIXTURE("256", "0.4", "0.7") "timestep: 0.5\ndimensions: 2",
    MIXTURE("200", "0.1", "0.7") "timestep: 2\ndimensions: 2\nboundary: wall",
    "atoms: {random: 256, packing: 0.25, species: A}\nspecies: {A: {mass: 1, polydispersity: 0.1}}\n"
    "timestep: 0.25",
    /* From here on every velocity is made +-1 along each axis, so that events tie. */
    FCC("4", "0.4") "timestep: 0.125",
    FCC("3", "0.15") "timestep: 1\nboundary: wall",
    "atoms: {lattice: square, cells: 16, packing: 0.5, species: A}\ndimensions: 2\ntimestep: 0.5",
};
enum { CASES_WITH_TIES = 3 };

static const struct sphere_way ways[] = {
    {1, CELLS_AUTO, 0, SIMD_AVX512},      {1, CELLS_STAGGERED, 0, SIMD_SCALAR},
    {1, CELLS_PLAIN, 0.5, SIMD_AVX2},     {1, CELLS_STAGGERED, 0.5, SIMD_AVX2},
    {1, CELLS_STAGGERED, 8, SIMD_AVX512}, {3, CELLS_AUTO, 0, SIMD_AVX2},
};

static struct input load_case(int number)
{
    struct input input = load_spheres(cases[number]);
    struct atom_view atoms = atoms_view(&input.atoms);
    bool has_ties = number + CASES_WITH_TIES >= (int)COUNT_OF(cases);
    for (size_t i = 0; has_ties && i < atoms.count; i++)
        for (int axis = 0; axis < input.state.box.dimensions; axis++)
            atoms.velocity[i][axis] = copysign(1, atoms.velocity[i][axis]);
    return input;
}

START_TEST(every_search_finds_the_events_of_brute_force)
{
    enum { STEPS = 6 };
    struct input inputs[COUNT_OF(ways)];
    struct brute brute;
    for (size_t way = 0; way < COUNT_OF(ways); way++)
        inputs[way] = load_case(_i);
    brute_open(&brute, &inputs[0]);
    for (int step = 1; step <= STEPS; step++) {
        brute_run(&brute, step * (int64_t)(inputs[0].job.stages[0].timestep / TICK));
        for (size_t way = 0; way < COUNT_OF(ways); way++) {
            struct rig_run run = run_spheres(&inputs[way], ways[way], 1);
            size_t differences = count_differences(&brute, &inputs[way].atoms);
            ck_assert_msg(differences == 0, "%zu spheres differ at step %d, way %zu", differences, step, way);
            ck_assert_int_eq(run.thermo.collisions, brute.collisions);
        }
    }
    ck_assert_int_gt(brute.collisions, 2 * (int64_t)brute.count);
    ck_assert_double_lt(deepest_overlap(&inputs[0]), 1e-9);
    for (size_t way = 0; way < COUNT_OF(ways); way++)
        input_free(&inputs[way]);
    brute_close(&brute);
}
END_TEST

SUITE(sphere_events)
{
    tcase_add_loop_test(tests, every_search_finds_the_events_of_brute_force, 0, COUNT_OF(cases));
}
