#include "tests/support/model_cluster.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"

static const double ATOM_SECONDS = 1e-6, ROUND_SECONDS = 0.25;

struct model *model_new(int hosts, int cores, struct workload workload, uint64_t seed)
{
    struct model *model = allocate(1, sizeof *model);
    model->balancer = balancer_new(workload);
    model->random = random_stream(seed, RANDOM_SAMPLE, 0, 0);
    model->atoms = (double)workload.atoms;
    model->noise = 0.03;
    model->change_seconds = 0.01;
    model->seconds_left = 1e4;
    model->tables.host_count = hosts;
    for (int i = 0; i < hosts; i++) {
        struct hostName *host = &model->tables.hosts[i];
        snprintf(host->name, sizeof host->name, "host%d", i);
        host->speed = 1000;
        host->usable = true;
        host->facts = (struct host_facts){.machine = (uint64_t)i, .cores = cores, .pace = 1};
        model->hosts[i] = (struct model_host){.available = 1, .awake = 1};
    }
    return model;
}

void model_free(struct model *model)
{
    balancer_free(model->balancer);
    free(model);
}

static void begin_epoch(struct model *model)
{
    model->epoch++;
    model->drifted = 0;
    model->tables.task_count = model->plan.tasks;
}

void model_place(struct model *model)
{
    balancer_place(model->balancer, &model->tables, &model->plan);
    begin_epoch(model);
}

int model_tasks_on(const struct model *model, int host)
{
    int count = 0;
    for (int task = 0; task < model->plan.tasks; task++)
        count += model->plan.host[task] == host;
    return count;
}

static double jitter(struct model *model)
{
    double normal;
    random_normals(&model->random, &normal, 1);
    return exp(model->noise * normal);
}

/* Sets each task's atoms, and its processor time for one step. */
static void deal(struct model *model)
{
    const struct plan *plan = &model->plan;
    double total = 0, begin = 0;
    for (int task = 0; task < plan->tasks; task++)
        total += plan->share[task];
    for (int task = 0; task < plan->tasks; task++) {
        double part = plan->share[task] / total;
        part = fmax(0, part + model->drifted * ((task == plan->tasks - 1) - (task == 0)));
        double cheap = fmax(0, fmin(part, begin + part - (1 - model->cheap_atoms)));
        model->tables.tasks[task].load =
            (struct load){.atoms = (int64_t)(part * model->atoms),
                          .cpu = (part - 0.8 * cheap) * model->atoms * ATOM_SECONDS * jitter(model)};
        begin += part;
    }
}

static double busy_seconds(const struct model *model, int task)
{
    int host = model->plan.host[task], fellows = 0, earlier = 0;
    const struct host_facts *facts = &model->tables.hosts[host].facts;
    double own = model->tables.tasks[task].load.cpu, all = 0;
    for (int other = 0; other < model->plan.tasks; other++)
        if (model->tables.hosts[model->plan.host[other]].facts.machine == facts->machine) {
            all += model->tables.tasks[other].load.cpu;
            fellows++;
            earlier += other < task;
        }
    bool has_rival = earlier < model->hosts[host].rivals - fmax(0, facts->cores - fellows);
    return (fellows > facts->cores ? all / facts->cores : own) * (has_rival ? 2 : 1) /
           model->hosts[host].available;
}

/* Returns the steps made. */
static double run_round(struct model *model)
{
    int tasks = model->plan.tasks;
    double busy[MAX_TASKS], step = 0, awake = 1, delay = 0;
    deal(model);
    for (int task = 0; task < tasks; task++) {
        const struct model_host *host = &model->hosts[model->plan.host[task]];
        busy[task] = busy_seconds(model, task);
        step = fmax(step, busy[task]);
        awake = fmin(awake, host->awake);
        delay = fmax(delay, model->plan.host[task] != model->plan.host[0] ? host->delay : 0);
    }
    step = (step + delay + model->message_cost * log2(tasks)) / awake;
    double steps = ceil(ROUND_SECONDS / step);
    for (int task = 0; task < tasks; task++) {
        struct load *load = &model->tables.tasks[task].load;
        load->steps = (int64_t)steps;
        load->seconds = steps * step;
        load->waited = steps * (step - busy[task] / model->hosts[model->plan.host[task]].awake);
        load->cpu *= steps;
    }
    for (int host = 0; host < model->tables.host_count; host++)
        model->tables.hosts[host].round_trip = (60e-6 + model->hosts[host].delay) * jitter(model);
    model->now += steps * step;
    model->drifted += model->drift * steps * step;
    return steps;
}

double model_run(struct model *model, double seconds)
{
    double start = model->now, steps = 0;
    while (model->now < start + seconds) {
        steps += run_round(model);
        struct plan before = model->plan;
        struct circumstances now = {model->now, model->seconds_left, model->change_seconds, model->epoch};
        struct verdict verdict = balancer_review(model->balancer, &model->tables, now, &model->plan);
        model->effects += verdict.effect[0] != '\0';
        if (!verdict.change)
            continue;
        REQUIRE(verdict.reason[0] != '\0');
        model->changes++;
        model->now += model->change_seconds;
        for (int task = 0; task < before.tasks && task < model->plan.tasks; task++)
            model->migrations += before.host[task] != model->plan.host[task];
        begin_epoch(model);
    }
    return steps * model->atoms * (1 - 0.8 * model->cheap_atoms) * ATOM_SECONDS / (model->now - start);
}
