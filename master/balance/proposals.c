#include "master/balance/proposals.h"

#include <math.h>
#include <stdio.h>

static const double CLEARLY_SLOWER = 0.6;
/* Round trips on one machine differ by this much for no reason. */
static const double NEAR_SECONDS = 100e-6, CLEARLY_FARTHER = 2;
/* A task keeps enough atoms to show when its host is fast again. */
static const double LEAST_SHARE = 0.05;
/* A host that returns starts with this much of its share, which still gains if it is half as fast. */
static const double PROBATION = 0.5;

static void begin(struct situation now, struct proposal *out)
{
    *out = (struct proposal){.plan = *now.plan, .terms = *now.terms};
}

static double sum_of(const double *values, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

/* Atoms for each second. A task with next to none says nothing, and is taken to be like the rest. */
static void find_rates(const struct survey *survey, int tasks, double *rate)
{
    double atoms = fmax(1, sum_of(survey->atoms, tasks)), usual = atoms / sum_of(survey->time, tasks);
    for (int task = 0; task < tasks; task++) {
        bool telling = survey->atoms[task] > LEAST_SHARE / 4 * atoms / tasks;
        rate[task] = telling ? survey->atoms[task] / survey->time[task] : usual;
    }
}

double gain_of_cuts(const struct survey *survey, const struct plan *plan)
{
    double rate[MAX_TASKS], slowest = 0;
    double atoms_per_share = sum_of(survey->atoms, plan->tasks) / sum_of(plan->share, plan->tasks);
    find_rates(survey, plan->tasks, rate);
    for (int task = 0; task < plan->tasks; task++)
        slowest = fmax(slowest, plan->share[task] * atoms_per_share / rate[task]);
    return (survey->slowest - slowest) / survey->step;
}

void propose_cuts(struct situation now, double stride, struct proposal *out)
{
    const struct survey *survey = now.survey;
    int tasks = now.plan->tasks, slowest = 0;
    double rate[MAX_TASKS];
    begin(now, out);
    find_rates(survey, tasks, rate);
    double rates = sum_of(rate, tasks), atoms = fmax(1, sum_of(survey->atoms, tasks));
    for (int task = 0; task < tasks; task++) {
        double share = stride * rate[task] / rates + (1 - stride) * survey->atoms[task] / atoms;
        out->plan.share[task] = fmax(share, LEAST_SHARE / tasks);
        slowest = survey->time[task] > survey->time[slowest] ? task : slowest;
    }
    out->gain = gain_of_cuts(survey, &out->plan);

    int host = now.plan->host[slowest];
    double excess = survey->slowest * tasks / sum_of(survey->time, tasks) - 1;
    double available = survey->speed[host] / survey->rated[host];
    snprintf(out->reason, sizeof out->reason,
             "moving cuts: task %d on %.60s takes %.0f%% longer than the mean, with %.0f%% of its core",
             slowest, now.tables->hosts[host].name, 100 * excess, 100 * available);
}

void propose_migration_instead(struct situation now, struct proposal *cuts)
{
    struct plan plan = *now.plan;
    if (placement_has_pins(now.terms) || !placement_even_out(now.terms, now.tables, now.survey->speed, &plan))
        return;
    int task = 0;
    while (task < plan.tasks - 1 && plan.host[task] == now.plan->host[task])
        task++;
    int from = now.plan->host[task], to = plan.host[task];
    cuts->plan = plan;
    snprintf(cuts->reason, sizeof cuts->reason,
             "migrating: %.50s has %d tasks at %.0f%% of the speed of %.50s, which has %d",
             now.tables->hosts[from].name, now.survey->host[from].tasks,
             100 * now.survey->speed[from] / now.survey->speed[to], now.tables->hosts[to].name,
             now.survey->host[to].tasks);
}

/* Not capped as the survey's speed is, so that equally crowded hosts can be told apart. */
static double standing(const struct survey *survey, int host)
{
    const struct host_survey *seen = &survey->host[host];
    return survey->rated[host] * seen->granted * (seen->tasks > 0 ? seen->crowding : 1);
}

/* A host's speed over the mean of the others that could do its work. An idle host of the same machine would
 * meet the same competition, and is no measure. */
static double relative_speed(struct situation now, int host)
{
    const struct survey *survey = now.survey;
    const struct hostName *hosts = now.tables->hosts;
    double theirs = 0, rated = 0, others = 0;
    for (int other = 0; other < now.tables->host_count; other++) {
        bool apart = hosts[other].facts.machine != hosts[host].facts.machine;
        if (other != host && hosts[other].usable && now.terms->limit[other] > 0 &&
            (survey->host[other].tasks > 0 || apart)) {
            theirs += standing(survey, other);
            rated += survey->rated[other];
            others++;
        }
    }
    if (others == 0)
        return 1;
    double unhindered = survey->rated[host] * survey->host[host].granted / (rated / others);
    return fmax(standing(survey, host) / (theirs / others), unhindered);
}

/* On a crowded machine a round trip measures the wait for a core. */
static bool is_far(struct situation now, int host)
{
    double nearest = INFINITY, farthest = 0, own = now.tables->hosts[host].round_trip;
    for (int other = 0; other < now.tables->host_count; other++)
        if (now.survey->host[other].tasks > 0) {
            nearest = fmin(nearest, now.tables->hosts[other].round_trip);
            farthest = fmax(farthest, now.tables->hosts[other].round_trip);
        }
    return now.survey->host[host].crowding == 1 && own > CLEARLY_FARTHER * nearest + NEAR_SECONDS &&
           own > farthest / CLEARLY_FARTHER;
}

bool host_is_suspect(struct situation now, int host)
{
    return now.survey->host[host].tasks > 0 &&
           (relative_speed(now, host) < CLEARLY_SLOWER || is_far(now, host));
}

/* If the work were spread perfectly, and messages cost nothing. */
static void place_hopefully(struct situation now, const double *speed, struct proposal *out)
{
    placement_make(&out->terms, now.tables, speed, &out->plan);
    out->gain = 1 - now.survey->effort / sum_of(out->plan.share, out->plan.tasks) / now.survey->step;
}

static bool may_leave_out(struct situation now, int host)
{
    for (int task = 0; task < now.plan->tasks; task++)
        if (now.terms->pinned[task] == host)
            return false;
    return now.survey->host[host].tasks > 0;
}

void propose_leaving_out(struct situation now, struct proposal *out)
{
    const struct hostName *hosts = now.tables->hosts;
    double least = CLEARLY_SLOWER;
    int slowest = -1, far = -1, far_count = 0;
    begin(now, out);
    for (int host = 0; host < now.tables->host_count; host++)
        if (may_leave_out(now, host) && relative_speed(now, host) < least) {
            least = relative_speed(now, host);
            slowest = host;
        }
    /* Hosts behind one slow link go together, since the run waits for it while any of them is left. */
    for (int host = 0; slowest < 0 && host < now.tables->host_count; host++)
        if (may_leave_out(now, host) && is_far(now, host)) {
            out->terms.limit[host] = 0;
            far = far_count++ == 0 ? host : far;
        }
    if (slowest >= 0) {
        out->terms.limit[slowest] = 0;
        out->subject = slowest;
        snprintf(out->reason, sizeof out->reason, "leaving out %.60s: it has %.0f%% of the others' speed",
                 hosts[slowest].name, 100 * least);
    } else if (far >= 0) {
        out->subject = far;
        snprintf(out->reason, sizeof out->reason,
                 "leaving out %.60s%s: a round trip takes %.2f ms, and a step's computing %.2f ms",
                 hosts[far].name, far_count > 1 ? " and others as far away" : "", 1e3 * hosts[far].round_trip,
                 1e3 * now.survey->slowest);
    } else {
        return;
    }
    place_hopefully(now, now.survey->speed, out);
}

/* Tasks that compete with other programs give up the cores that those take; otherwise half of them go. */
void propose_fewer_tasks(struct situation now, struct proposal *out)
{
    const struct survey *survey = now.survey;
    double speed[MAX_HOSTS];
    int kept[MAX_HOSTS];
    bool contended = false;
    begin(now, out);
    if (now.terms->workload.fixed_tasks > 0 || placement_has_pins(now.terms))
        return;
    for (int host = 0; host < now.tables->host_count; host++) {
        int tasks = survey->host[host].tasks;
        double granted = fmin(1, survey->host[host].granted * survey->host[host].crowding);
        kept[host] = (int)fmin(tasks, fmax(1, floor(tasks * granted + 0.3 + 0.02 * tasks)));
        contended |= kept[host] < tasks;
    }
    for (int host = 0; host < now.tables->host_count; host++) {
        int tasks = survey->host[host].tasks, limit = contended ? kept[host] : (tasks + 1) / 2;
        speed[host] = limit < tasks ? survey->rated[host] : survey->speed[host];
        if (limit < tasks)
            out->terms.limit[host] = limit;
    }
    place_hopefully(now, speed, out);
    if (out->plan.tasks >= now.plan->tasks)
        out->gain = 0;
    snprintf(out->reason, sizeof out->reason, "going from %d tasks to %d: %s", now.plan->tasks,
             out->plan.tasks, contended ? "other programs take some of the cores" : "they mostly wait");
}

void propose_return(struct situation now, const bool *chosen, struct proposal *out)
{
    double speed[MAX_HOSTS];
    begin(now, out);
    for (int host = now.tables->host_count - 1; host >= 0; host--) {
        int limit = now.terms->limit[host];
        speed[host] = now.survey->speed[host] * (chosen[host] && limit == 0 ? PROBATION : 1);
        if (!chosen[host])
            continue;
        bool in_full = limit == 0 || 2 * limit >= now.tables->hosts[host].facts.cores;
        out->terms.limit[host] = in_full ? NO_LIMIT : 2 * limit;
        snprintf(out->reason, sizeof out->reason, "trying %s%.60s again", limit > 0 ? "more tasks on " : "",
                 now.tables->hosts[host].name);
    }
    place_hopefully(now, speed, out);
}
