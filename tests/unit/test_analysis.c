/* The samplers against direct sums, in random boxes on random layouts. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/analysis_payload.h"
#include "common/memory.h"
#include "common/random.h"
#include "master/output/block_average.h"
#include "tests/support/rig.h"
#include "tests/unit/suites.h"
#include "worker/analysis/analysis.h"

enum { SPECIES = 3, BINS = 20, PAIRS = SPECIES * (SPECIES + 1) / 2, WORLDS = 60 };

struct world {
    struct job job;
    struct stage stage;
    struct state state;
    struct layout layout;
    struct columns atoms;
    enum simd_level simd;
    bool (*sampler)(const struct engine_setup *, const struct columns *, struct bytes *, struct error *);
    struct bytes payload;
};

static void make_box(struct box *box, struct random_stream *random, int dimensions)
{
    *box = (struct box){.dimensions = dimensions, .cell[2][2] = 1, .boundary[2] = BOUNDARY_OPEN};
    for (int axis = 0; axis < dimensions; axis++) {
        uint64_t kind = random_bits(random) % 8;
        box->boundary[axis] = kind == 0 ? BOUNDARY_OPEN : kind == 1 ? BOUNDARY_WALL : BOUNDARY_PERIODIC;
        box->origin[axis] = 20 * random_uniform(random) - 10;
        box->cell[axis][axis] = 2 + 8 * random_uniform(random);
        for (int along = 0; along < axis; along++)
            box->cell[axis][along] = (random_uniform(random) - 0.5) * box->cell[along][along];
    }
}

static void make_world(struct world *world, int seed)
{
    struct random_stream random = random_stream((uint64_t)seed, RANDOM_SAMPLE, 0, 0);
    *world = (struct world){.job = {.species_count = SPECIES, .stage_count = 1, .stages = &world->stage}};
    struct box *box = &world->state.box;
    make_box(box, &random, seed % 4 == 0 ? 2 : 3);
    world->stage.output = (struct output){
        .rdf = {1, BINS, 0.5 + 5 * random_uniform(&random)}, .profile = {1, BINS, seed % 2}, .msd = {1}};
    world->job.atom_count = seed % 10 == 0 ? 1 : 2 + (int64_t)(random_bits(&random) % 100);
    struct atom_view atoms = atoms_resize(&world->atoms, (size_t)world->job.atom_count);
    for (size_t i = 0; i < atoms.count; i++) {
        double fraction[3] = {0};
        memset(atoms.velocity[i], 0, sizeof(vector3));
        memset(atoms.image[i], 0, sizeof(image3));
        random_normals(&random, atoms.velocity[i], box->dimensions);
        for (int axis = 0; axis < box->dimensions; axis++) {
            double spread = box->boundary[axis] != BOUNDARY_OPEN ? 1 : i == 5 ? 1e9 : 1.5;
            fraction[axis] = 0.5 + spread * (random_uniform(&random) - 0.5);
        }
        box_from_fraction(box, fraction, atoms.position[i]);
        atoms.id[i] = (int32_t)i + 1;
        atoms.species[i] = (uint8_t)(random_bits(&random) % SPECIES);
        world->job.species[atoms.species[i]].count++;
    }
    for (int s = 0; s < SPECIES; s++)
        world->job.species[s].mass = 1 + s;
}

/* Atoms are dealt by their row and not by their brick, which a sampler must not rely on. */
static bool sample_on_task(struct team *team, void *context)
{
    struct world *world = context;
    struct engine_setup setup = {.job = &world->job,
                                 .state = &world->state,
                                 .layout = &world->layout,
                                 .team = team,
                                 .simd = world->simd};
    struct columns own = {0};
    struct bytes payload = {0};
    struct error err;
    columns_append(&own, &world->atoms, NULL, 0);
    for (uint32_t i = (uint32_t)team_self(team); i < world->atoms.rows; i += (uint32_t)team_size(team))
        columns_append(&own, &world->atoms, &i, 1);
    bool ok = world->sampler(&setup, &own, team_self(team) == 0 ? &world->payload : &payload, &err);
    columns_free(&own);
    bytes_free(&payload);
    return ok;
}

/* Leaves the payload in the world, having checked that every layout and SIMD level gives the same. */
static void sample_everywhere(struct world *world)
{
    static const int task_counts[] = {1, 2, 7};
    static const double shares[] = {1, 3, 0.1, 1, 2, 1, 1};
    struct bytes first = {0};
    for (size_t k = 0; k < COUNT_OF(task_counts); k++) {
        layout_cut(&world->layout, task_counts[k], shares, NULL, 0, &world->state.box);
        world->simd = k <= simd_widest() ? (enum simd_level)k : simd_widest();
        ck_assert(rig_team(task_counts[k], sample_on_task, world));
        if (k == 0)
            put_bytes(&first, world->payload.data, world->payload.size);
        ck_assert_uint_eq(world->payload.size, first.size);
        ck_assert_mem_eq(world->payload.data, first.data, first.size);
    }
    bytes_free(&first);
}

static void world_free(struct world *world)
{
    columns_free(&world->atoms);
    columns_free(&world->state.stage_values);
    bytes_free(&world->payload);
}

static void count_with_shift(const struct world *world, const int32_t shift[3], int64_t counts[PAIRS][BINS])
{
    static const int pair_of[SPECIES][SPECIES] = {{0, 1, 2}, {1, 3, 4}, {2, 4, 5}};
    struct atom_view atoms = atoms_view(&world->atoms);
    for (size_t j = 0; j < atoms.count; j++) {
        double image[3];
        box_unwrap(&world->state.box, atoms.position[j], shift, image);
        for (size_t i = 0; i < atoms.count; i++) {
            double square = 0, max = world->stage.output.rdf.max;
            for (int axis = 0; axis < 3; axis++)
                square += (image[axis] - atoms.position[i][axis]) * (image[axis] - atoms.position[i][axis]);
            if (square > 0 && square < max * max)
                counts[pair_of[atoms.species[i]][atoms.species[j]]][(int)(sqrt(square) / max * BINS)]++;
        }
    }
}

START_TEST(rdf_counts_every_pair_and_image_once)
{
    struct world world;
    make_world(&world, _i);
    world.sampler = analysis_rdf;
    sample_everywhere(&world);

    int64_t twice[PAIRS][BINS] = {0};
    int32_t most[3] = {0}, shift[3];
    for (int axis = 0; axis < 3; axis++)
        if (world.state.box.boundary[axis] == BOUNDARY_PERIODIC)
            most[axis] = 1 + (int32_t)(world.stage.output.rdf.max / box_height(&world.state.box, axis));
    for (shift[0] = -most[0]; shift[0] <= most[0]; shift[0]++)
        for (shift[1] = -most[1]; shift[1] <= most[1]; shift[1]++)
            for (shift[2] = -most[2]; shift[2] <= most[2]; shift[2]++)
                count_with_shift(&world, shift, twice);
    int64_t (*counts)[BINS] = (void *)world.payload.data;
    for (int pair = 0; pair < PAIRS; pair++)
        for (int bin = 0; bin < BINS; bin++)
            ck_assert_int_eq(2 * counts[pair][bin], twice[pair][bin]);
    world_free(&world);
}
END_TEST

START_TEST(a_distance_on_an_edge_is_in_the_upper_bin)
{
    struct world world;
    make_world(&world, 10); /* one atom, which makes a simple cubic lattice */
    double constant = 0.1 + 0.37 * _i;
    world.state.box = (struct box){.dimensions = 3, .cell = {{constant}, {0, constant}, {0, 0, constant}}};
    memset(atoms_view(&world.atoms).position, 0, sizeof(vector3));
    atoms_view(&world.atoms).species[0] = 0;
    world.stage.output.rdf.max = 2 * constant;
    world.sampler = analysis_rdf;
    sample_everywhere(&world);
    const int64_t half_shells[BINS] = {[10] = 3, [14] = 6, [17] = 4};
    ck_assert_mem_eq(world.payload.data, half_shells, sizeof half_shells);
    world_free(&world);
}
END_TEST

START_TEST(msd_leaves_out_the_drift)
{
    struct world world;
    make_world(&world, _i);
    struct engine_setup setup = {.job = &world.job, .state = &world.state};
    analysis_begin_stage(&setup, &world.atoms, &world.atoms);
    struct atom_view atoms = atoms_view(&world.atoms);
    double drift[3] = {0}, mass = 0, want[SPECIES] = {0};
    for (size_t i = 0; i < atoms.count; i++) {
        mass += world.job.species[atoms.species[i]].mass;
        for (int axis = 0; axis < world.state.box.dimensions; axis++) {
            atoms.position[i][axis] += 30 + atoms.velocity[i][axis];
            drift[axis] += world.job.species[atoms.species[i]].mass * atoms.velocity[i][axis];
        }
        ck_assert(box_wrap(&world.state.box, atoms.position[i], atoms.image[i]));
    }
    for (size_t i = 0; i < atoms.count; i++)
        for (int axis = 0; axis < 3; axis++)
            want[atoms.species[i]] += pow(atoms.velocity[i][axis] - drift[axis] / mass, 2) /
                                      (double)world.job.species[atoms.species[i]].count;
    world.sampler = analysis_msd;
    sample_everywhere(&world);
    for (int s = 0; s < SPECIES; s++)
        ck_assert_double_eq_tol(((double *)world.payload.data)[1 + s], want[s], 1e-6);
    world_free(&world);
}
END_TEST

START_TEST(a_profile_sees_no_heat_in_a_flow)
{
    struct world world;
    make_world(&world, _i);
    struct atom_view atoms = atoms_view(&world.atoms);
    double want[BINS][SPECIES] = {0};
    for (size_t i = 0; i < atoms.count; i++) {
        double fraction[3];
        box_to_fraction(&world.state.box, atoms.position[i], fraction);
        double bin = floor(fraction[world.stage.output.profile.axis] * BINS);
        memcpy(atoms.velocity[i], (vector3){bin, -2, 0}, sizeof(vector3));
        if (bin >= 0 && bin < BINS)
            want[(int)bin][atoms.species[i]]++;
    }
    world.sampler = analysis_profile;
    sample_everywhere(&world);
    double (*got)[PROFILE_COUNTS + SPECIES] = (void *)world.payload.data;
    for (int bin = 0; bin < BINS; bin++) {
        ck_assert_mem_eq(got[bin] + PROFILE_COUNTS, want[bin], sizeof want[bin]);
        ck_assert_double_eq_tol(got[bin][PROFILE_HEAT], 0, 1e-9);
        ck_assert_double_eq_tol(got[bin][PROFILE_MOMENTUM], bin * got[bin][PROFILE_MASS], 1e-9);
    }
    world_free(&world);
}
END_TEST

/* A series in which each value is `memory` times the one before, and noise. */
static struct estimate estimate_series(int seed, int64_t count, double memory)
{
    struct block_level levels[BLOCK_LEVELS] = {0};
    struct random_stream random = random_stream((uint64_t)seed, RANDOM_SAMPLE, 0, 0);
    double value = 0, noise;
    for (int64_t i = 0; i < count; i++) {
        random_normals(&random, &noise, 1);
        value = memory * value + noise;
        block_average_add(levels, i, 1e6 + value);
    }
    return block_average_estimate(levels, count);
}

START_TEST(block_errors_are_those_of_a_correlated_series)
{
    enum { SERIES = 40, LENGTH = 10000 };
    const double memory = 0.45 * _i, exact = 1 / ((1 - memory) * sqrt(LENGTH));
    double mean_error = 0;
    for (int seed = 0; seed < SERIES; seed++) {
        struct estimate estimate = estimate_series(seed, LENGTH, memory);
        ck_assert(estimate.trusted);
        ck_assert_double_eq_tol(estimate.mean, 1e6, 4 * exact);
        mean_error += estimate.error / SERIES;
    }
    ck_assert_double_eq_tol(mean_error / exact, 1, 0.07);
}
END_TEST

START_TEST(a_short_series_is_not_trusted)
{
    for (int seed = 0; seed < 40; seed++) {
        ck_assert(!estimate_series(seed, 1 + seed % 12, 0).trusted);
        ck_assert(!estimate_series(seed, 300, 0.99).trusted);
    }
}
END_TEST

SUITE(analysis)
{
    tcase_add_loop_test(tests, rdf_counts_every_pair_and_image_once, 0, WORLDS);
    tcase_add_loop_test(tests, a_distance_on_an_edge_is_in_the_upper_bin, 0, 8);
    tcase_add_loop_test(tests, msd_leaves_out_the_drift, 0, 12);
    tcase_add_loop_test(tests, a_profile_sees_no_heat_in_a_flow, 0, 12);
    tcase_add_loop_test(tests, block_errors_are_those_of_a_correlated_series, 0, 3);
    tcase_add_test(tests, a_short_series_is_not_trusted);
}
