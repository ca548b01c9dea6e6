/* Properties of the cuts over seeded boxes, clouds of points and shares, checked by brute force. */
#include <math.h>
#include <stdlib.h>

#include "common/layout.h"
#include "common/memory.h"
#include "common/random.h"
#include "tests/unit/suites.h"

enum { CASES = 60, POINTS = 2000, PAIRED_POINTS = 300, MOST_TASKS = 40 };
enum cloud { EVEN, DROPLET, LATTICE, ONE_SPOT, NOTHING, CLOUD_COUNT };

struct scene {
    struct random_stream random;
    struct box box;
    struct layout layout;
    double share[MOST_TASKS], shares;
    struct sample samples[POINTS];
    size_t count;
};

static double uniform(struct scene *scene, double low, double high)
{
    return low + (high - low) * random_uniform(&scene->random);
}

static void draw_point(struct scene *scene, enum cloud cloud, double at[3])
{
    at[2] = 0;
    for (int axis = 0; axis < scene->box.dimensions; axis++) {
        double x = uniform(scene, 0, 0.9999);
        double places[] = {[EVEN] = x,
                           [DROPLET] = fmod(0.95 + x / 5, 0.9999),
                           [LATTICE] = floor(6 * x) / 6,
                           [ONE_SPOT] = 0.25};
        at[axis] = scene->box.boundary[axis] == BOUNDARY_OPEN ? 3 * places[cloud] - 1 : places[cloud];
    }
}

static struct scene *scene_new(int seed, enum cloud cloud)
{
    struct scene *scene = allocate(1, sizeof *scene);
    struct box *box = &scene->box;
    scene->random = random_stream((uint64_t)seed, RANDOM_SAMPLE, 0, 0);
    *box = (struct box){.cell[2][2] = 1, .boundary[2] = BOUNDARY_OPEN, .dimensions = seed % 4 ? 3 : 2};
    for (int axis = 0; axis < box->dimensions; axis++) {
        box->cell[axis][axis] = uniform(scene, 4, 30);
        box->boundary[axis] = (enum boundary)(random_bits(&scene->random) % 4 % 3);
        for (int before = 0; before < axis && seed % 3 == 0; before++)
            box->cell[axis][before] = uniform(scene, -0.5, 0.5) * box->cell[before][before];
    }
    int tasks = 1 + seed * 7 % MOST_TASKS;
    for (int task = 0; task < tasks; task++)
        scene->shares += scene->share[task] = uniform(scene, 0.2, 1);
    for (; cloud != NOTHING && scene->count < POINTS; scene->count++) {
        double at[3];
        draw_point(scene, cloud, at);
        scene->samples[scene->count] =
            (struct sample){{(float)at[0], (float)at[1], (float)at[2]}, (float)uniform(scene, 0.5, 1.5)};
    }
    layout_cut(&scene->layout, tasks, scene->share, scene->samples, scene->count, box);
    return scene;
}

START_TEST(each_point_lies_in_its_owners_brick_and_no_other)
{
    struct scene *scene = scene_new(_i, _i % CLOUD_COUNT);
    for (int i = 0; i < PAIRED_POINTS; i++) {
        double at[3];
        draw_point(scene, i % NOTHING, at);
        for (int task = 0; task < scene->layout.tasks; task++) {
            struct brick brick = layout_brick(&scene->layout, &scene->box, task);
            bool inside = true;
            for (int axis = 0; axis < 3; axis++)
                inside &= brick.low[axis] <= at[axis] && at[axis] < brick.high[axis];
            if (inside != (task == layout_owner(&scene->layout, at)))
                ck_abort_msg("task %d and (%g, %g, %g)", task, at[0], at[1], at[2]);
        }
    }
    free(scene);
}
END_TEST

START_TEST(each_task_gets_its_share_of_the_weight)
{
    struct scene *scene = scene_new(_i, _i % 2 ? EVEN : DROPLET);
    double weight[MOST_TASKS] = {0}, total = 0;
    for (const struct sample *sample = scene->samples; sample < scene->samples + POINTS; sample++) {
        double at[3] = {sample->fraction[0], sample->fraction[1], sample->fraction[2]};
        weight[layout_owner(&scene->layout, at)] += sample->weight;
        total += sample->weight;
    }
    for (int task = 0; task < scene->layout.tasks; task++)
        ck_assert_double_lt(fabs(weight[task] - total * scene->share[task] / scene->shares), 3);
    free(scene);
}
END_TEST

static double least_distance(const struct box *box, const double a[3], const double b[3])
{
    double least = INFINITY;
    for (int image = 0; image < 27; image++) {
        int shift[3] = {image % 3 - 1, image / 3 % 3 - 1, image / 9 - 1};
        double apart[3], vector[3];
        for (int axis = 0; axis < 3; axis++)
            apart[axis] = a[axis] - b[axis] + (box->boundary[axis] == BOUNDARY_PERIODIC ? shift[axis] : 0);
        box_from_fraction(box, apart, vector);
        least = fmin(least, vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
    }
    return sqrt(least);
}

START_TEST(owners_of_near_points_are_neighbours_of_each_other)
{
    struct scene *scene = scene_new(_i, _i % CLOUD_COUNT);
    double reach = uniform(scene, 0.5, 5), points[PAIRED_POINTS / 2][3];
    bool near[MOST_TASKS][MOST_TASKS] = {0};
    for (int task = 0; task < scene->layout.tasks; task++) {
        int others[MOST_TASKS], count = layout_neighbours(&scene->layout, &scene->box, task, reach, others);
        for (int i = 0; i < count; i++)
            near[task][others[i]] = true;
        for (int other = 0; other <= task; other++)
            if (near[task][other] != near[other][task] || near[task][task])
                ck_abort_msg("tasks %d and %d disagree", task, other);
    }
    for (size_t i = 0; i < COUNT_OF(points); i++) {
        draw_point(scene, i % 3, points[i]);
        for (size_t j = 0; j < i; j++) {
            int a = layout_owner(&scene->layout, points[i]), b = layout_owner(&scene->layout, points[j]);
            if (a != b && !near[a][b] && least_distance(&scene->box, points[i], points[j]) < reach)
                ck_abort_msg("tasks %d and %d are not neighbours", a, b);
        }
    }
    free(scene);
}
END_TEST

START_TEST(a_layout_survives_encoding)
{
    struct scene *scene = scene_new(_i, _i % CLOUD_COUNT);
    struct bytes encoded = {0};
    struct layout copy;
    layout_encode(&scene->layout, &encoded);
    struct reader in = reader_of(encoded.data, encoded.size);
    layout_decode(&copy, &in);
    ck_assert(in.left == 0 && copy.tasks == scene->layout.tasks);
    for (int task = 0; task < copy.tasks; task++) {
        struct brick want = layout_brick(&scene->layout, &scene->box, task);
        struct brick got = layout_brick(&copy, &scene->box, task);
        ck_assert_mem_eq(&got, &want, sizeof got);
    }
    bytes_free(&encoded);
    free(scene);
}
END_TEST

START_TEST(sampling_by_id_is_even_along_any_stride)
{
    int stride = 1 + _i, thinning = 3 + 5 * _i, ids = 1000 * thinning, taken = 0;
    for (int i = 0; i < ids; i++)
        taken += atom_is_sampled(1 + i * stride, thinning);
    ck_assert_int_lt(abs(taken - 1000), 20);
}
END_TEST

SUITE(layout)
{
    tcase_add_loop_test(tests, each_point_lies_in_its_owners_brick_and_no_other, 0, CASES);
    tcase_add_loop_test(tests, each_task_gets_its_share_of_the_weight, 0, CASES);
    tcase_add_loop_test(tests, owners_of_near_points_are_neighbours_of_each_other, 0, CASES);
    tcase_add_loop_test(tests, a_layout_survives_encoding, 0, CLOUD_COUNT);
    tcase_add_loop_test(tests, sampling_by_id_is_even_along_any_stride, 0, 8);
}
