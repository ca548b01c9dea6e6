/* Replays the stretch between a folder's two checkpoints. It writes nothing, so the run may be live. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "master/commands/commands.h"
#include "master/control/client.h"
#include "master/run/run.h"

/* What the replay has to arrive at. */
struct goal {
    int64_t step;
    int stage;
    uint64_t digest;
};

static bool open_stretch(struct run *run, struct goal *goal, struct error *err)
{
    struct store *store = &run->store;
    const char *folder = run->options->argument;
    if (!store_open(store, folder, err))
        return false;
    if (store->damage != NULL) {
        run_end(run, STATUS_FAILED, store->damage);
        return false;
    }
    if (store->kept_count < 2)
        return error_set(err, "%s does not hold two checkpoints, so there is no stretch to replay", folder);
    struct checkpoint *newer = &store->kept[0];
    if (newer->numerics_version != NUMERICS_VERSION)
        return error_set(err, "%s was computed with numerics version %d; verify it with that release", folder,
                         newer->numerics_version);
    *goal = (struct goal){newer->state.step, newer->state.stage, newer->digest};
    run->input.job = newer->job;
    newer->job = (struct job){0};
    job_encode(&run->input.job, &run->encoded_job);
    store_pass_over(store);
    run->checkpoint_file = open(store->kept[0].path, O_RDONLY | O_CLOEXEC);
    return run->checkpoint_file >= 0 || error_system(err, "cannot open %s", store->kept[0].path);
}

/* Another count than the run's, so that other tasks compute the atoms. */
static int other_task_count(const struct run_options *options)
{
    struct error ignored;
    json_t *status = control_status(options->argument, &ignored);
    int before = (int)json_array_size(json_object_get(status, "tasks")),
        cores = (int)sysconf(_SC_NPROCESSORS_ONLN);
    json_decref(status);
    if (!options_name_hosts(options) && before > cores)
        return cores;
    return before > 2 ? before - 1 : before + 1;
}

static void replay(struct run *run, struct goal goal)
{
    int64_t first = run->store.kept[0].state.step;
    struct policy policy = run_policy(run);
    policy.goal_step = goal.step;
    policy.goal_stage = goal.stage;
    if (policy.workload.fixed_tasks == 0)
        policy.workload.fixed_tasks = other_task_count(run->options);
    run_drive(run, policy);
    if (run->status == STATUS_FINISHED && run->replayed_digest != goal.digest) {
        run->status = STATUS_FAILED;
        error_set(&run->err,
                  "steps %" PRId64 " to %" PRId64 " came out differently: digest %016" PRIx64
                  ", and %016" PRIx64 " in the checkpoint. "
                  "Verify on another machine to see which is right. If it is the replay, remove the newer "
                  "checkpoint and resume",
                  first, goal.step, run->replayed_digest, goal.digest);
    } else if (run->status == STATUS_FINISHED && !run->options->quiet) {
        printf("steps %" PRId64 " to %" PRId64 " came out the same: digest %016" PRIx64 "\n", first,
               goal.step, goal.digest);
    }
}

enum exit_status command_verify(int argc, char **argv, struct error *err)
{
    const struct argp parser = {
        .args_doc = "DIR",
        .doc = "Replay the stretch between a run's two checkpoints on another layout, and compare. The exit "
               "status is 1 if it comes out differently.",
        .children = (const struct argp_child[]){{&placement_parser, 0, NULL, 0}, {0}},
    };
    struct run_options options = {0};
    REQUIRE(argp_parse(&parser, argc, argv, 0, NULL, &options) == 0);
    struct run *run = run_new(&options);
    struct goal goal = {0};
    if (open_stretch(run, &goal, err))
        replay(run, goal);
    else
        run_end(run, STATUS_BAD_INPUT, err->text);
    enum exit_status status = run->status;
    *err = run->err;
    run_free(run);
    return status;
}
