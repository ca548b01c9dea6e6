/* The coordinator in a simulated cluster. STEADMD_SCHEDULES sets the number of random schedules. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "master/text/number.h"
#include "tests/support/world.h"
#include "tests/unit/suites.h"

enum { DEFAULT_SCHEDULES = 5000, SCHEDULES_A_TEST = 1000, PATIENCE_TICKS = 20000 };

static struct policy policy_for(int tasks)
{
    return (struct policy){
        .workload = {.atoms = 20000, .least_atoms = 400, .fixed_tasks = tasks, .every_host = true},
        .reach = 3,
        .resumed = true,
        .longest_backoff = 2,
        .goal_step = NO_STEP};
}

static void run_for(struct world *world, int ticks)
{
    for (int tick = 0; tick < ticks && !world->ended; tick++)
        world_tick(world);
}

static struct world *stepping_world(int hosts, int tasks)
{
    struct world *world = world_new(1, hosts, policy_for(tasks), 2000);
    run_for(world, 50);
    ck_assert_int_eq(world->c->phase, PHASE_STEPPING);
    return world;
}

static int tid_of(const struct world *world, int task)
{
    return world->c->tables.tasks[task].tid;
}

static void run_until_recovered(struct world *world)
{
    for (int before = world->c->recoveries; world->c->recoveries == before && !world->ended;)
        world_tick(world);
}

START_TEST(a_lost_host_is_covered_by_replicas_and_used_again)
{
    struct world *world = stepping_world(4, 4);
    world_kill_host(world, 2);
    run_until_recovered(world);
    ck_assert_int_eq(world->c->disk_recoveries, 0);
    ck_assert_int_eq(world->c->tables.hosts[2].task_count, 0);
    run_for(world, 200);
    ck_assert_int_eq(world->c->tables.hosts[2].task_count, 1);
    ck_assert_int_eq(world_living_workers(world), 4);
    world_free(world);
}

START_TEST(losing_a_task_and_its_holder_goes_back_to_disk)
{
    struct world *world = stepping_world(4, 4);
    world_kill_worker(world, tid_of(world, world->c->assignment.holder[1]), false);
    world_kill_worker(world, tid_of(world, 1), false);
    run_until_recovered(world);
    ck_assert_int_eq(world->c->disk_recoveries, 1);
    world_free(world);
}

START_TEST(a_migration_and_a_drain_repeat_no_step)
{
    struct world *world = stepping_world(3, 3);
    world_ask(world, EVENT_MIGRATE, 1, 2);
    run_for(world, 50);
    ck_assert_int_eq(world->workers[tid_of(world, 1) - 1].host, 2);
    world_ask(world, EVENT_DRAIN, NONE, 2);
    run_for(world, 50);
    ck_assert(!world->hosts[2].alive && world->answers[1] && world->answers[2]);
    ck_assert_int_eq(world->rollbacks, 0);
    ck_assert_int_eq(world_living_workers(world), 3);
    world_free(world);
}

START_TEST(a_host_whose_workers_keep_crashing_is_left_out)
{
    struct world *world = stepping_world(3, 3);
    for (int crashes = 0; world->c->tables.hosts[1].task_count > 0; crashes++) {
        ck_assert_int_lt(crashes, 3);
        world_kill_worker(world, tid_of(world, world->c->tables.hosts[1].tasks[0]), true);
        run_until_recovered(world);
        run_for(world, 50 + crashes);
    }
    run_for(world, PATIENCE_TICKS);
    ck_assert_int_eq(world->c->tables.hosts[1].state, HOST_BANNED);
    ck_assert(world->ended && world->end.status == STATUS_FINISHED);
    world_free(world);
}

START_TEST(a_crash_at_one_step_on_any_host_ends_the_run)
{
    struct world *world = stepping_world(3, 3);
    for (int tick = 0; tick < PATIENCE_TICKS && !world->ended; tick++) {
        if (world->epoch.step == 100)
            world_kill_worker(world, world->epoch.assignment.members[1].tid, true);
        world_tick(world);
    }
    ck_assert_int_eq(world->end.status, STATUS_FAILED);
    ck_assert_ptr_nonnull(strstr(world->end.text, "after step 100"));
    ck_assert_int_le(world->c->recoveries, 4);
    world_free(world);
}

START_TEST(a_daemon_that_always_dies_at_one_step_ends_the_run)
{
    struct world *world = stepping_world(2, 2);
    for (int tick = 0; tick < PATIENCE_TICKS && !world->ended; tick++) {
        if (world->epoch.step == 100 && world->epoch.phase == TEAM_STEPPING &&
            world->epoch.assignment.epoch == world->c->epoch)
            world_kill_host(world, 0);
        world_tick(world);
    }
    ck_assert_int_eq(world->end.status, STATUS_FAILED);
    ck_assert_ptr_nonnull(strstr(world->end.text, "faults in a row"));
    world_free(world);
}

/* Returns whether it may cost steps. */
static bool disturb(struct world *world, int *crashes_left)
{
    const struct coordinator *c = world->c;
    int kind = world_pick(world, 20), host = world_pick(world, WORLD_HOSTS),
        task = world_pick(world, c->tables.task_count + 1);
    int tid = world->worker_count - world_pick(world, world->worker_count < 8 ? world->worker_count : 8);
    if (kind < 5 && tid > 0)
        world_kill_worker(world, tid, kind == 0 && (*crashes_left)-- > 0);
    else if (kind < 9)
        world_kill_host(world, host % world->host_count);
    else if (kind == 9 && task < c->tables.task_count && tid_of(world, task) != NO_TID)
        world_tell(world, (struct coordinator_event){
                              .kind = EVENT_LINK_CUT, .tid = tid_of(world, task), .other_tid = tid});
    else if (kind == 10)
        world_tell(world, (struct coordinator_event){.kind = EVENT_ALL_STUCK});
    else
        world_ask(world, kind < 14 ? EVENT_MIGRATE : kind < 17 ? EVENT_DRAIN : EVENT_ADD_HOST, task, host);
    return kind <= 10;
}

static struct world *random_world(int seed)
{
    struct policy policy = policy_for(seed % 7);
    policy.balance = seed % 2;
    policy.checkpoint_every = seed % 3 * 0.2;
    policy.verify = seed % 11 == 0 ? 0.5 : 0;
    struct world *world = world_new(seed, 1 + seed % 5, policy, 150);
    world->keep_every = world_pick(world, 4) == 0 ? 10 + world_pick(world, 40) : 0;
    world->flakiness = world_pick(world, 4) == 0 ? 0.1 : 0;
    return world;
}

static void follow_schedule(int seed)
{
    struct world *world = random_world(seed);
    bool harmed = world->c->policy.verify > 0, stopped = false;
    int crashes_left = 1;
    run_for(world, world_pick(world, 30));
    for (int left = world_pick(world, 8); left > 0 && !world->ended; left--) {
        harmed |= disturb(world, &crashes_left);
        if (world_pick(world, 30) == 0) {
            world_tell(world, (struct coordinator_event){.kind = EVENT_STOP, .deadline = INFINITY});
            stopped = true;
        }
        /* Often so soon that the one before is not yet dealt with. */
        run_for(world, world_pick(world, world_pick(world, 2) ? 8 : 60));
    }
    run_for(world, PATIENCE_TICKS);

    HOLDS(world, world->ended);
    HOLDS(world, world->end.status == STATUS_FINISHED || (stopped && world->end.status == STATUS_STOPPED));
    HOLDS(world, world->end.status != STATUS_FINISHED ||
                     (world->written == world->last_step && world->disk_step == world->last_step));
    HOLDS(world, harmed || world->rollbacks == 0);
    for (int ticket = 1; ticket <= world->asked; ticket++)
        HOLDS(world, world->answers[ticket] == 1);
    int known = 0;
    for (int worker = 0; worker < world->c->worker_end; worker++)
        known += world->c->workers[worker].tid != NO_TID;
    HOLDS(world, world_living_workers(world) <= known);
    world_free(world);
}

static int schedule_count(void)
{
    const char *given = getenv("STEADMD_SCHEDULES");
    double count = DEFAULT_SCHEDULES;
    if (given != NULL && !read_whole_number(given, 1, 1e9, &count))
        fatal("STEADMD_SCHEDULES takes a whole number from 1, and not `%s`", given);
    return (int)count;
}

START_TEST(no_schedule_breaks_an_invariant_or_hangs)
{
    int count = schedule_count();
    for (int seed = _i * SCHEDULES_A_TEST; seed < (_i + 1) * SCHEDULES_A_TEST && seed < count; seed++)
        follow_schedule(seed);
}

SUITE(coordinator)
{
    tcase_add_test(tests, a_lost_host_is_covered_by_replicas_and_used_again);
    tcase_add_test(tests, losing_a_task_and_its_holder_goes_back_to_disk);
    tcase_add_test(tests, a_migration_and_a_drain_repeat_no_step);
    tcase_add_test(tests, a_host_whose_workers_keep_crashing_is_left_out);
    tcase_add_test(tests, a_crash_at_one_step_on_any_host_ends_the_run);
    tcase_add_test(tests, a_daemon_that_always_dies_at_one_step_ends_the_run);
    tcase_add_loop_test(tests, no_schedule_breaks_an_invariant_or_hangs, 0,
                        (schedule_count() + SCHEDULES_A_TEST - 1) / SCHEDULES_A_TEST);
}
