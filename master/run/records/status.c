/* The run described in JSON: for `steadmd status` while it lives, and for summary.json at its end. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "common/clock.h"
#include "common/memory.h"
#include "master/run/records/json.h"
#include "master/run/run.h"

const char *status_state(const struct run *run)
{
    if (run->ended)
        return run->status == STATUS_FINISHED  ? "finished"
               : run->status == STATUS_STOPPED ? "stopped"
                                               : "failed";
    if (run->coordinator->recovering)
        return "recovering";
    return run->figures.first_step_at > 0 ? "running" : "starting";
}

static json_t *describe_digest(uint64_t digest)
{
    return json_sprintf("%016" PRIx64, digest);
}

json_t *status_input_digest(const struct run *run)
{
    return describe_digest(XXH3_64bits(run->encoded_job.data, run->encoded_job.size));
}

static json_t *describe_ids(const int *ids, int count)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, json_integer(ids[i]));
    return list;
}

static json_t *describe_corner(const double fraction[3])
{
    json_t *list = json_array();
    for (int axis = 0; axis < 3; axis++)
        json_array_append_new(list, json_real(fmax(0, fmin(fraction[axis], 1))));
    return list;
}

static double share_of(double part, const struct load *load)
{
    return load->seconds > 0 ? fmax(0, fmin(part / load->seconds, 1)) : 0;
}

static double busy_share(const struct load *load)
{
    return share_of(load->seconds - load->waited, load);
}

static json_t *describe_task(const struct run *run, const struct task *task)
{
    const struct coordinator *c = run->coordinator;
    json_t *out = json_object();
    set_count(out, "id", task->id);
    set_count(out, "tid", task->tid);
    set_count(out, "pid", task->pid);
    set_text(out, "host", c->tables.hosts[task->host].name);
    json_object_set_new(out, "neighbours", describe_ids(task->neighbours, task->neighbour_count));
    set_count(out, "atoms", task->load.seconds > 0 ? task->load.atoms : figures_planned_atoms(run, task->id));
    set_real(out, "busy", busy_share(&task->load));
    set_real(out, "waiting", share_of(task->load.waited, &task->load));
    set_real(out, "cpu_share", share_of(task->load.cpu, &task->load));
    json_object_set_new(out, "brick",
                        json_pack("{s:o, s:o}", "low", describe_corner(task->brick.low), "high",
                                  describe_corner(task->brick.high)));
    return out;
}

static json_t *describe_host(const struct coordinator *c, int number)
{
    static const char *const states[] = {[HOST_IDLE] = "idle",       [HOST_STARTING] = "starting",
                                         [HOST_UP] = "up",           [HOST_DRAINING] = "draining",
                                         [HOST_DRAINED] = "drained", [HOST_LOST] = "lost",
                                         [HOST_BANNED] = "excluded"};
    const struct hostName *host = &c->tables.hosts[number];
    bool connected = c->lives[number].connected;
    json_t *out = json_object();
    set_text(out, "name", host->name);
    set_text(out, "state", states[host->state]);
    set_count(out, "speed", host->speed);
    if (connected && host->facts.daemon_pid != 0)
        set_count(out, "daemon_pid", host->facts.daemon_pid);
    json_object_set_new(out, "tasks", describe_ids(host->tasks, connected ? host->task_count : 0));
    if (host->facts.cores == 0)
        return out;
    double busy = 0;
    for (int i = 0; connected && i < host->task_count; i++)
        busy += busy_share(&c->tables.tasks[host->tasks[i]].load) / host->task_count;
    set_real(out, "busy", busy);
    set_count(out, "cores", host->facts.cores);
    set_text(out, "simd", simd_name(host->facts.simd));
    set_flag(out, "local", host->facts.daemon_pid != 0);
    set_real(out, "round_trip_seconds", host->round_trip);
    return out;
}

static void describe_counts(const struct run *run, json_t *out)
{
    set_count(out, "checkpoints", run->figures.checkpoints);
    set_count(out, "recoveries", run->coordinator->recoveries);
    set_count(out, "migrations", run->coordinator->migrations);
    set_count(out, "steps_verified", run->coordinator->audit.steps_done);
    if (run->status == STATUS_FAILED)
        set_text(out, "error", run->err.text);
}

static void describe_pace(const struct run *run, json_t *out)
{
    const struct figures *figures = &run->figures;
    double atoms = (double)run->input.job.atom_count;
    double rate = run->ended ? figures_atom_steps_per_second(run) / atoms : figures->steps_per_second;
    set_real(out, "steps_per_second", rate);
    set_real(out, "atom_steps_per_second", rate * atoms);
    set_real(out, "elapsed_seconds", clock_now() - run->started_at);
    if (!run->ended)
        set_real(out, "seconds_left", figures_seconds_left(run));
    if (run->store.kept_count > 0)
        set_count(out, "checkpoint_step", run->store.kept[0].state.step);
    set_count(out, "replica_step",
              run->coordinator->replica.number != 0 ? run->coordinator->replica.step : NONE);
    if (!run->ended && figures->checkpoint_at > 0)
        set_real(out, "checkpoint_age", fmax(0, clock_seconds(CLOCK_REALTIME) - figures->checkpoint_at));
}

/* A shell completes a folder's name with a slash. The caller frees the result. */
static char *last_part(const char *path)
{
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/')
        end--;
    size_t start = end;
    while (start > 0 && path[start - 1] != '/')
        start--;
    return text_new("%.*s", (int)(end - start), path + start);
}

json_t *status_describe(const struct run *run)
{
    const struct coordinator *c = run->coordinator;
    json_t *out = json_object(), *hosts = json_array(), *tasks = json_array();
    for (int host = 0; host < c->tables.host_count; host++)
        json_array_append_new(hosts, describe_host(c, host));
    for (int task = 0; task < c->tables.task_count; task++)
        json_array_append_new(tasks, describe_task(run, &c->tables.tasks[task]));
    set_text(out, "state", status_state(run));
    set_count(out, "step", c->step);
    set_count(out, "steps", c->last_step);
    set_real(out, "imbalance", tables_imbalance(&c->tables));
    json_object_set_new(out, "hosts", hosts);
    json_object_set_new(out, "tasks", tasks);
    char *name = last_part(run->options->argument);
    set_text(out, "name", name);
    free(name);
    json_object_set_new(out, "input_digest", status_input_digest(run));
    set_count(out, "atoms", run->input.job.atom_count);
    set_count(out, "stage", run->figures.stage + 1);
    set_count(out, "stages", run->input.job.stage_count);
    describe_pace(run, out);
    describe_counts(run, out);
    set_flag(out, "can_add_local_host", run->cluster != NULL && cluster_can_add_local_host(run->cluster));
    json_object_set(out, "imbalance_history", run->figures.imbalance_history);
    json_object_set(out, "events", run->events);
    return out;
}

static void describe_work(const struct figures *figures, json_t *out)
{
    static const char *const tallies[TALLY_COUNT] = {[TALLY_LIST_BUILDS] = "list_builds",
                                                     [TALLY_CELL_CROSSINGS] = "cell_crossings",
                                                     [TALLY_CELL_SEARCHES] = "cell_searches",
                                                     [TALLY_CELLS_SEARCHED] = "cells_searched",
                                                     [TALLY_WINDOWS] = "windows",
                                                     [TALLY_WINDOWS_REDONE] = "windows_redone"};
    const struct load *total = &figures->total;
    set_real(out, "task_seconds", total->seconds);
    set_real(out, "waiting_seconds", total->waited);
    set_real(out, "output_seconds", total->output_seconds);
    set_real(out, "checkpoint_seconds", total->checkpoint_seconds);
    set_real(out, "replica_seconds", total->replica_seconds);
    set_count(out, "replicas", figures->replicas);
    set_real(out, "replica_freeze_seconds_per_atom", figures->replica_freezes / figures->replicas);
    set_count(out, "messages", total->messages);
    set_count(out, "message_bytes", total->bytes);
    for (int i = 0; i < TALLY_COUNT; i++)
        set_count(out, tallies[i], figures->tally[i]);
}

json_t *status_summarise(const struct run *run)
{
    const struct coordinator *c = run->coordinator;
    json_t *out = json_object();
    set_text(out, "status", status_state(run));
    set_count(out, "atoms", run->input.job.atom_count);
    set_count(out, "steps", c->step);
    set_count(out, "first_step", c->first_step);
    set_count(out, "tasks", c->tables.task_count);
    set_text(out, "simd", simd_name(figures_narrowest_simd(run)));
    set_real(out, "loop_seconds", figures_loop_seconds(run));
    set_real(out, "atom_steps_per_second", figures_atom_steps_per_second(run));
    describe_counts(run, out);
    if (run->status != STATUS_FAILED && run->store.kept_count > 0)
        json_object_set_new(out, "digest", describe_digest(run->store.kept[0].digest));
    describe_work(&run->figures, out);
    return out;
}
