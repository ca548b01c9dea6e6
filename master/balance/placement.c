#include "master/balance/placement.h"

#include <math.h>
#include <string.h>

/* A measurement of a few milliseconds cannot tell paces apart that are closer than this. */
static const double SAME_PACE = 0.8;
static const double CLEARLY_LIGHTER = 0.75;

enum { HOMELESS = -1 };

static bool same_machine(const struct tables *tables, int a, int b)
{
    return tables->hosts[a].facts.machine == tables->hosts[b].facts.machine;
}

static int cores_of(const struct tables *tables, int host)
{
    return tables->hosts[host].facts.cores > 1 ? tables->hosts[host].facts.cores : 1;
}

static int sum_on_machine(const struct tables *tables, const int *values, int host)
{
    int sum = 0;
    for (int other = 0; other < tables->host_count; other++)
        sum += same_machine(tables, host, other) ? values[other] : 0;
    return sum;
}

static double stated_speed(const struct hostName *host)
{
    return host->speed > 0 ? host->speed : 1;
}

/* What the measurement says of a host's machine, over what sp= says of it. */
static double surprise(const struct tables *tables, int host, double best_pace)
{
    double pace = 0, stated = 0;
    for (int other = 0; other < tables->host_count; other++)
        if (tables->hosts[other].usable && same_machine(tables, host, other)) {
            pace = fmax(pace, tables->hosts[other].facts.pace);
            stated = fmax(stated, stated_speed(&tables->hosts[other]));
        }
    return (pace > 0 && pace < SAME_PACE * best_pace ? pace / best_pace : 1) / stated;
}

void placement_rated_speeds(const struct tables *tables, double *speed)
{
    double best_pace = 0, least_stated = INFINITY, most_stated = 0, fastest = 0;
    for (const struct hostName *host = tables->hosts; host < tables->hosts + tables->host_count; host++)
        if (host->usable) {
            best_pace = fmax(best_pace, host->facts.pace);
            least_stated = fmin(least_stated, stated_speed(host));
            most_stated = fmax(most_stated, stated_speed(host));
        }
    /* Where the user has stated speeds, they and the measurement count alike. */
    double trust = least_stated == most_stated ? 1 : 0.5;
    for (int host = 0; host < tables->host_count; host++) {
        speed[host] = 0;
        if (tables->hosts[host].usable)
            speed[host] = stated_speed(&tables->hosts[host]) * pow(surprise(tables, host, best_pace), trust);
        fastest = fmax(fastest, speed[host]);
    }
    for (int host = 0; host < tables->host_count; host++)
        speed[host] /= fastest;
}

void placement_count(const struct plan *plan, int count[MAX_HOSTS])
{
    memset(count, 0, MAX_HOSTS * sizeof *count);
    for (int task = 0; task < plan->tasks; task++)
        count[plan->host[task]]++;
}

double placement_crowding(const struct tables *tables, const int *count, int host)
{
    return fmax(1, (double)sum_on_machine(tables, count, host) / cores_of(tables, host));
}

bool placement_has_pins(const struct terms *terms)
{
    for (int task = 0; task < MAX_TASKS; task++)
        if (terms->pinned[task] != NOT_PINNED)
            return true;
    return false;
}

void placement_share(const struct tables *tables, const double *speed, struct plan *plan)
{
    int count[MAX_HOSTS];
    placement_count(plan, count);
    for (int task = 0; task < plan->tasks; task++)
        plan->share[task] = speed[plan->host[task]] / placement_crowding(tables, count, plan->host[task]);
}

/* The hosts that may get tasks, and those that they have got so far. */
struct pool {
    const struct terms *terms;
    const double *speed;
    int hosts;
    int open[MAX_HOSTS], count[MAX_HOSTS], before[MAX_HOSTS];
    double cores[MAX_HOSTS]; /* a host's even part of its machine's */
};

static void divide_cores(struct pool *pool, const struct tables *tables)
{
    for (int host = 0; host < pool->hosts; host++)
        if (pool->open[host])
            pool->cores[host] = (double)cores_of(tables, host) / sum_on_machine(tables, pool->open, host);
}

/* How long a host would take over that many tasks of one size. */
static double burden(const struct pool *pool, int host, int tasks)
{
    return fmax(1, tasks / pool->cores[host]) / pool->speed[host];
}

/* The host that one more task burdens least, or HOMELESS. A tie goes to one that has such a task running,
 * and then, if the user asked for every host, to the one with the fewest. */
static int lightest_host(const struct pool *pool, int most_tasks, bool only_free_cores)
{
    int best = HOMELESS;
    double least = INFINITY;
    for (int host = 0; host < pool->hosts; host++) {
        int has = pool->count[host];
        if (!pool->open[host] || has >= most_tasks || has >= pool->terms->limit[host] ||
            (only_free_cores && has >= pool->cores[host]))
            continue;
        double weight = burden(pool, host, has + 1) * (has < pool->before[host] ? 1 - 1e-6 : 1);
        if (pool->terms->workload.every_host)
            weight *= 1 + 1e-9 * has;
        if (weight < least) {
            least = weight;
            best = host;
        }
    }
    return best;
}

static int natural_task_count(const struct pool *pool)
{
    const struct workload *workload = &pool->terms->workload;
    double cores = 0, hosts = 0;
    for (int host = 0; host < pool->hosts; host++)
        if (pool->open[host]) {
            cores += fmin(pool->terms->limit[host], fmax(pool->cores[host], workload->every_host));
            hosts++;
        }
    double worthwhile = floor((double)workload->atoms / fmax(1, (double)workload->least_atoms));
    double tasks = fmax(fmin(floor(cores + 1e-6), worthwhile), workload->every_host ? hosts : 1);
    return (int)fmin(tasks, MAX_TASKS);
}

/* A host that has too many gives up those next to tasks that are leaving too, or else its last. */
static void release_surplus(const struct terms *terms, int *room, struct plan *plan)
{
    for (int task = 1; task < plan->tasks; task++) {
        int host = plan->host[task], previous = plan->host[task - 1];
        if (host == HOMELESS || room[host] >= 0 || terms->pinned[task] != NOT_PINNED)
            continue;
        int rest = 0;
        for (int later = task; later < plan->tasks; later++)
            rest += plan->host[later] == host;
        if (previous == HOMELESS || room[previous] > 0 || rest <= -room[host]) {
            plan->host[task] = HOMELESS;
            room[host]++;
        }
    }
    for (int task = plan->tasks - 1; task >= 0; task--) {
        int host = plan->host[task];
        if (host != HOMELESS && room[host] < 0 && terms->pinned[task] == NOT_PINNED) {
            plan->host[task] = HOMELESS;
            room[host]++;
        }
    }
}

static void extend_runs(int *room, struct plan *plan, int direction)
{
    for (int i = 1; i < plan->tasks; i++) {
        int task = direction > 0 ? i : plan->tasks - 1 - i, beside = plan->host[task - direction];
        if (plan->host[task] == HOMELESS && beside != HOMELESS && room[beside] > 0) {
            plan->host[task] = beside;
            room[beside]--;
        }
    }
}

/* Gives each host its count with the fewest moves, keeping consecutive tasks together where that allows. */
static void seat_tasks(const struct pool *pool, int tasks, struct plan *plan)
{
    int room[MAX_HOSTS];
    memcpy(room, pool->count, sizeof room);
    for (int task = 0; task < tasks; task++) {
        if (task < plan->tasks && pool->open[plan->host[task]])
            room[plan->host[task]]--;
        else
            plan->host[task] = HOMELESS;
    }
    plan->tasks = tasks;
    release_surplus(pool->terms, room, plan);
    extend_runs(room, plan, 1);
    extend_runs(room, plan, -1);
    for (int task = 0, host = 0; task < tasks; task++) {
        if (plan->host[task] != HOMELESS)
            continue;
        while (room[host] <= 0)
            host++;
        plan->host[task] = host;
        room[host]--;
    }
}

void placement_make(const struct terms *terms, const struct tables *tables, const double *speed,
                    struct plan *plan)
{
    struct pool pool = {.terms = terms, .speed = speed, .hosts = tables->host_count};
    for (int host = 0; host < pool.hosts; host++)
        pool.open[host] = tables->hosts[host].usable && terms->limit[host] > 0;
    divide_cores(&pool, tables);
    placement_count(plan, pool.before);

    int fixed = placement_has_pins(terms) ? plan->tasks : terms->workload.fixed_tasks;
    int tasks = fixed > 0 ? fixed : natural_task_count(&pool);
    for (int task = 0; task < tasks; task++) {
        int host = terms->workload.every_host ? lightest_host(&pool, 1, false) : HOMELESS;
        if (host == HOMELESS)
            host = lightest_host(&pool, NO_LIMIT, true);
        if (host == HOMELESS)
            host = lightest_host(&pool, NO_LIMIT, false);
        REQUIRE(host != HOMELESS);
        pool.count[host]++;
    }
    seat_tasks(&pool, tasks, plan);
    placement_share(tables, speed, plan);
}

bool placement_even_out(const struct terms *terms, const struct tables *tables, const double *speed,
                        struct plan *plan)
{
    struct pool pool = {.terms = terms, .speed = speed, .hosts = tables->host_count};
    placement_count(plan, pool.count);
    for (int host = 0; host < pool.hosts; host++)
        pool.open[host] = pool.count[host] > 0;
    divide_cores(&pool, tables);

    int moves = 0;
    for (; moves < plan->tasks; moves++) {
        int from = HOMELESS, to = lightest_host(&pool, NO_LIMIT, terms->workload.fixed_tasks == 0);
        double most = 0;
        for (int host = 0; host < pool.hosts; host++)
            if (pool.count[host] > 1 && burden(&pool, host, pool.count[host]) > most) {
                most = burden(&pool, host, pool.count[host]);
                from = host;
            }
        if (to == HOMELESS || burden(&pool, to, pool.count[to] + 1) >= CLEARLY_LIGHTER * most)
            break;
        pool.count[from]--;
        pool.count[to]++;
    }
    if (moves == 0)
        return false;
    seat_tasks(&pool, plan->tasks, plan);
    placement_share(tables, speed, plan);
    return true;
}
