/* The balancer against a model of a cluster. Speeds are in free cores, so each ideal is known. */
#include <math.h>

#include "common/memory.h"
#include "tests/support/model_cluster.h"
#include "tests/unit/suites.h"

enum { SEEDS = 5 };

static struct workload workload(int64_t atoms, int fixed_tasks)
{
    return (struct workload){atoms, 500, fixed_tasks, true};
}

static struct model *started(int hosts, int cores, struct workload work, int seed)
{
    struct model *model = model_new(hosts, cores, work, (uint64_t)seed);
    model_place(model);
    return model;
}

static void join_machines(struct model *model)
{
    for (int host = 0; host < model->tables.host_count; host++)
        model->tables.hosts[host].facts.machine = 0;
}

static void check_hosts(const struct model *model, const char *want)
{
    char got[MAX_TASKS + 1] = "";
    for (int task = 0; task < model->plan.tasks; task++)
        got[task] = (char)('0' + model->plan.host[task]);
    ck_assert_str_eq(got, want);
}

static const struct {
    int hosts, cores;
    bool one_machine;
    struct workload workload;
    const char *want;
} placements[] = {
    {1, 4, false, {100000, 500, 0, false}, "0000"},   {1, 4, false, {1200, 500, 0, false}, "00"},
    {1, 4, false, {2, 500, 0, false}, "0"},           {3, 2, false, {100000, 500, 0, true}, "001122"},
    {3, 2, false, {100, 500, 0, true}, "012"},        {3, 2, false, {1000, 500, 0, false}, "00"},
    {4, 2, true, {100000, 500, 0, true}, "0123"},     {2, 4, true, {100000, 500, 0, true}, "0011"},
    {3, 4, true, {100000, 500, 0, true}, "0012"},     {2, 8, true, {100000, 500, 4, true}, "0011"},
    {4, 2, true, {100000, 500, 8, true}, "00112233"}, {4, 2, true, {100000, 500, 2, true}, "01"},
    {2, 1, false, {100000, 500, 5, true}, "00011"},
};

START_TEST(first_placement_follows_the_cores)
{
    struct model *model = model_new(placements[_i].hosts, placements[_i].cores, placements[_i].workload, 0);
    if (placements[_i].one_machine)
        join_machines(model);
    model_place(model);
    check_hosts(model, placements[_i].want);
    model_free(model);
}
END_TEST

static const struct {
    int speed;
    double pace;
    bool one_machine;
    double want;
} ratings[] = {
    {1000, 0.9, false, 1}, {1000, 0.5, false, 0.5}, {500, 0.5, false, 0.5},
    {250, 1, false, 0.5},  {500, 1, true, 0.5},     {1000, 0.3, true, 1},
};

START_TEST(first_shares_follow_stated_and_measured_speed)
{
    struct model *model = model_new(2, 2, workload(100000, 2), 0);
    model->tables.hosts[1].speed = ratings[_i].speed;
    model->tables.hosts[1].facts.pace = ratings[_i].pace;
    if (ratings[_i].one_machine)
        join_machines(model);
    model_place(model);
    ck_assert(fabs(model->plan.share[1] / model->plan.share[0] - ratings[_i].want) < 1e-9);
    model_free(model);
}
END_TEST

START_TEST(neighbours_take_over_from_a_lost_host_and_hand_back)
{
    struct model *model = started(3, 4, workload(100000, 12), 0);
    model->tables.hosts[1].usable = false;
    model_place(model);
    check_hosts(model, "000000222222");
    model->tables.hosts[1].usable = true;
    model_place(model);
    check_hosts(model, "000011112222");
    model_free(model);
}
END_TEST

START_TEST(even_load_is_left_alone)
{
    static const int hosts[SEEDS] = {2, 2, 4, 16, 16}, tasks[SEEDS] = {2, 0, 4, 64, 0};
    struct model *model = model_new(hosts[_i], 2, workload(200000, tasks[_i]), (uint64_t)_i);
    if (_i == 2 || _i == 3)
        join_machines(model);
    model_place(model);
    model->noise = 0.05;
    model_run(model, 300);
    ck_assert_int_eq(model->migrations, 0);
    ck_assert_int_le(model->changes, 2);
    model_free(model);
}
END_TEST

START_TEST(cuts_follow_a_busy_loop_that_comes_and_goes)
{
    struct model *model = started(2, 1, workload(40000, 0), _i);
    for (int visit = 0; visit < 5; visit++) {
        model->hosts[1].rivals = 1;
        model_run(model, 5);
        ck_assert_double_gt(model_run(model, 10), 0.93 * 1.5);
        model->hosts[1].rivals = 0;
        model_run(model, 5);
        ck_assert_double_gt(model_run(model, 10), 0.93 * 2);
    }
    ck_assert_int_eq(model->migrations, 0);
    ck_assert_int_ge(model->effects, 10);
    model_free(model);
}
END_TEST

START_TEST(costly_atoms_move_cuts_and_no_tasks)
{
    struct model *model = started(4, 1, workload(40000, 0), _i);
    model->cheap_atoms = 0.5;
    model_run(model, 20);
    ck_assert_double_gt(model_run(model, 20), 0.9 * 4);
    ck_assert_int_eq(model->migrations, 0);
    model_free(model);
}
END_TEST

START_TEST(cuts_follow_a_drifting_droplet)
{
    struct model *model = started(1, 2, workload(30000, 2), _i);
    model->drift = 0.02;
    ck_assert_double_gt(model_run(model, 60), 1.8);
    model_free(model);
}
END_TEST

START_TEST(tasks_migrate_off_a_slow_host_and_back)
{
    struct model *model = started(2, 1, workload(40000, 4), _i);
    model->hosts[1].available = 1.0 / 3;
    model_run(model, 5);
    check_hosts(model, "0001");
    ck_assert_double_gt(model_run(model, 10), 0.93 * 4 / 3);
    model->hosts[1].available = 1;
    model_run(model, 5);
    check_hosts(model, "0011");
    model_free(model);
}
END_TEST

START_TEST(a_stalling_host_is_left_out_and_tried_again)
{
    struct model *model = model_new(2, 1 + _i % 2, workload(40000, 4), (uint64_t)_i);
    if (_i % 2)
        join_machines(model);
    model_place(model);
    model->hosts[1].awake = 1.0 / 3;
    model_run(model, 6);
    check_hosts(model, "0000");
    ck_assert_double_gt(model_run(model, 300), 0.95 * (1 + _i % 2));
    model->hosts[1].awake = 1;
    model_run(model, 140);
    ck_assert_int_gt(model_tasks_on(model, 1), 0);
    ck_assert_double_gt(model_run(model, 10), 0.93 * 2);
    model_free(model);
}
END_TEST

START_TEST(a_slow_link_is_used_only_when_it_pays)
{
    bool large = _i % 2;
    struct model *model = started(4, 1, workload(large ? 400000 : 2000, 0), _i);
    model->hosts[2].delay = model->hosts[3].delay = 2e-3;
    model_run(model, 4);
    check_hosts(model, large ? "0123" : "01");
    ck_assert_double_gt(model_run(model, 200), 0.92 * (large ? 4 : 2));
    model_free(model);
}
END_TEST

START_TEST(a_core_is_given_up_to_another_program)
{
    struct model *model = started(1, 8, workload(100000, 0), _i);
    model->hosts[0].rivals = 1;
    model_run(model, 8);
    ck_assert_double_gt(model_run(model, 60), 0.9 * 7);
    model->hosts[0].rivals = 0;
    model_run(model, 140);
    ck_assert_int_eq(model->plan.tasks, 8);
    model_free(model);
}
END_TEST

START_TEST(tasks_that_mostly_wait_become_fewer_unless_fixed)
{
    struct model *model = started(1, 4, workload(2000, _i % 2 ? 4 : 0), _i);
    model->message_cost = 3e-3;
    model_run(model, 10);
    double speed = model_run(model, 300);
    ck_assert_int_eq(model->plan.tasks, _i % 2 ? 4 : 1);
    ck_assert(_i % 2 || speed > 0.95);
    model_free(model);
}
END_TEST

START_TEST(a_change_that_does_harm_is_undone)
{
    struct model *model = started(2, 1, workload(40000, 0), _i);
    model->hosts[1].rivals = 1;
    while (model->changes == 0)
        model_run(model, 0.1);
    ck_assert(model->plan.share[1] < 0.6 * model->plan.share[0]);
    model->hosts[1].rivals = 0;
    model->hosts[0].rivals = 1;
    while (model->effects == 0)
        model_run(model, 0.1);
    ck_assert_int_eq(model->changes, 2);
    ck_assert(model->plan.share[1] == model->plan.share[0]);
    model_free(model);
}
END_TEST

START_TEST(a_change_that_cannot_repay_its_cost_is_not_made)
{
    struct model *model = started(2, 1, workload(40000, 0), _i);
    model->hosts[1].rivals = 1;
    model->change_seconds = 2;
    model->seconds_left = 5;
    model_run(model, 60);
    ck_assert_int_eq(model->changes, 0);
    model_free(model);
}
END_TEST

START_TEST(a_task_stays_where_the_user_put_it)
{
    struct model *model = started(2, 1, workload(40000, 4), _i);
    balancer_pin(model->balancer, &model->tables, 0, 1, &model->plan);
    model_place(model);
    model->hosts[1].awake = 0.2;
    model_run(model, 60);
    check_hosts(model, "1011");
    model_free(model);
}
END_TEST

static int below(struct model *model, int bound)
{
    return (int)(random_bits(&model->random) % (uint64_t)bound);
}

static void disturb(struct model *model)
{
    int host = below(model, model->tables.host_count);
    struct hostName *entry = &model->tables.hosts[host];
    model->hosts[host] = (struct model_host){1.0 / (1 + below(model, 3)), below(model, 4) ? 1 : 0.3,
                                             below(model, 4) ? 0 : 5e-3, below(model, 2)};
    if (host > 0 && below(model, 3) == 0) {
        entry->usable = !entry->usable;
        model_place(model);
    } else if (entry->usable && below(model, 6) == 0) {
        balancer_pin(model->balancer, &model->tables, below(model, model->plan.tasks), host, &model->plan);
    }
}

START_TEST(plans_are_always_sound)
{
    static const int atoms[] = {1, 3000, 100000};
    struct workload work = {atoms[_i % 3], 500, _i % 4 ? 0 : 1 + _i % 13, _i % 5 > 0};
    struct model *model = model_new(1 + _i % 7, 1, work, (uint64_t)_i);
    for (int host = 0; host < model->tables.host_count; host++) {
        int machine = below(model, 4);
        model->tables.hosts[host].speed = 500 << below(model, 3);
        model->tables.hosts[host].facts = (struct host_facts){(uint64_t)machine, 1 + machine, .pace = 1};
    }
    model->noise = 0.3;
    model->message_cost = 1e-4;
    model_place(model);
    for (int turn = 0; turn < 30; turn++) {
        disturb(model);
        model_run(model, 1 + below(model, 6));
        const struct plan *plan = &model->plan;
        bool sound = work.fixed_tasks > 0 ? plan->tasks == work.fixed_tasks : plan->tasks >= 1;
        for (int task = 0; task < plan->tasks; task++)
            sound &= model->tables.hosts[plan->host[task]].usable && plan->share[task] > 0 &&
                     isfinite(plan->share[task]);
        ck_assert_msg(sound, "after %d disturbances", turn + 1);
    }
    model_free(model);
}
END_TEST

SUITE(balancer)
{
    tcase_add_loop_test(tests, first_placement_follows_the_cores, 0, COUNT_OF(placements));
    tcase_add_loop_test(tests, first_shares_follow_stated_and_measured_speed, 0, COUNT_OF(ratings));
    tcase_add_test(tests, neighbours_take_over_from_a_lost_host_and_hand_back);
    tcase_add_loop_test(tests, even_load_is_left_alone, 0, SEEDS);
    tcase_add_loop_test(tests, cuts_follow_a_busy_loop_that_comes_and_goes, 0, SEEDS);
    tcase_add_loop_test(tests, costly_atoms_move_cuts_and_no_tasks, 0, SEEDS);
    tcase_add_loop_test(tests, cuts_follow_a_drifting_droplet, 0, SEEDS);
    tcase_add_loop_test(tests, tasks_migrate_off_a_slow_host_and_back, 0, SEEDS);
    tcase_add_loop_test(tests, a_stalling_host_is_left_out_and_tried_again, 0, SEEDS);
    tcase_add_loop_test(tests, a_slow_link_is_used_only_when_it_pays, 0, SEEDS);
    tcase_add_loop_test(tests, a_core_is_given_up_to_another_program, 0, SEEDS);
    tcase_add_loop_test(tests, tasks_that_mostly_wait_become_fewer_unless_fixed, 0, SEEDS);
    tcase_add_loop_test(tests, a_change_that_does_harm_is_undone, 0, SEEDS);
    tcase_add_loop_test(tests, a_change_that_cannot_repay_its_cost_is_not_made, 0, SEEDS);
    tcase_add_loop_test(tests, a_task_stays_where_the_user_put_it, 0, SEEDS);
    tcase_add_loop_test(tests, plans_are_always_sound, 0, 100);
}
