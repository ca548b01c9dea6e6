#include "master/balance/survey.h"

#include <math.h>

#include "master/balance/placement.h"

/* Keeps every ratio of two times finite. */
static const double SHORTEST_TIME = 1e-9;

bool history_add(struct history *history, const struct tables *tables)
{
    for (int task = 0; task < tables->task_count; task++)
        if (tables->tasks[task].load.steps <= 0 || !(tables->tasks[task].load.seconds > 0))
            return false;
    struct round *round = &history->kept[history->rounds++ % KEPT_ROUNDS];
    round->seconds = round->step = 0;
    for (int task = 0; task < tables->task_count; task++) {
        const struct load *load = &tables->tasks[task].load;
        double steps = (double)load->steps;
        double busy = fmax(SHORTEST_TIME, (load->seconds - load->waited) / steps);
        double work = fmax(SHORTEST_TIME, fmin(busy, load->cpu / steps));
        round->task[task] = (struct task_time){(double)load->atoms, busy, work};
        round->seconds += load->seconds / tables->task_count;
        round->step += load->seconds / steps / tables->task_count;
    }
    return true;
}

static const struct round *round_before(const struct history *history, int age)
{
    return &history->kept[(history->rounds - 1 - age) % KEPT_ROUNDS];
}

const struct round *history_last(const struct history *history)
{
    return round_before(history, 0);
}

static int available(const struct history *history, int rounds)
{
    return (int)fmin(fmin(rounds, history->rounds), KEPT_ROUNDS);
}

struct step_time history_step_time(const struct history *history, int rounds)
{
    int count = available(history, rounds);
    double mean = 0, squares = 0;
    for (int age = 0; age < count; age++)
        mean += round_before(history, age)->step / count;
    for (int age = 0; age < count; age++)
        squares += pow(round_before(history, age)->step - mean, 2);
    return (struct step_time){mean, count > 1 ? sqrt(squares / (count - 1) / count) : 0};
}

static struct task_time mean_time(const struct history *history, int count, int task)
{
    struct task_time mean = {0};
    for (int age = 0; age < count; age++) {
        const struct task_time *one = &round_before(history, age)->task[task];
        mean.atoms += one->atoms / count;
        mean.busy += one->busy / count;
        mean.work += one->work / count;
    }
    return mean;
}

/* Tasks that take turns on a machine's cores are done when all its work is, whatever each one's own time. */
static double crowded_time(const struct tables *tables, const struct task_time *sums, int host, int tasks)
{
    const struct host_facts *facts = &tables->hosts[host].facts;
    double work = 0;
    for (int other = 0; other < tables->host_count; other++)
        work += tables->hosts[other].facts.machine == facts->machine ? sums[other].work : 0;
    return fmax(work / fmax(1, facts->cores), sums[host].busy / tasks);
}

void survey_take(struct survey *survey, const struct history *history, int rounds,
                 const struct tables *tables, const struct plan *plan)
{
    struct task_time sums[MAX_HOSTS] = {0};
    int count[MAX_HOSTS];
    placement_count(plan, count);
    placement_rated_speeds(tables, survey->rated);
    survey->step = history_step_time(history, rounds).mean;
    survey->slowest = survey->effort = 0;
    for (int task = 0; task < plan->tasks; task++) {
        struct task_time mean = mean_time(history, available(history, rounds), task);
        struct task_time *sum = &sums[plan->host[task]];
        *sum = (struct task_time){sum->atoms + mean.atoms, sum->busy + mean.busy, sum->work + mean.work};
        survey->atoms[task] = mean.atoms;
        survey->time[task] = mean.busy;
        survey->effort += mean.work * survey->rated[plan->host[task]];
    }
    for (int host = 0; host < tables->host_count; host++) {
        struct host_survey *seen = &survey->host[host];
        *seen = (struct host_survey){count[host], placement_crowding(tables, count, host),
                                     count[host] > 0 ? sums[host].work / sums[host].busy : 1};
        survey->speed[host] = survey->rated[host] * fmin(1, seen->granted * seen->crowding);
    }
    for (int task = 0; task < plan->tasks; task++) {
        int host = plan->host[task];
        if (survey->host[host].crowding > 1) {
            survey->atoms[task] = sums[host].atoms / count[host];
            survey->time[task] = crowded_time(tables, sums, host, count[host]);
        }
        survey->slowest = fmax(survey->slowest, survey->time[task]);
    }
}
