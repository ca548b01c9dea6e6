/* A change is made once the time lost for want of it exceeds what it costs. It is then on trial: the speed
 * after it is compared with the speed before, and it is undone, and not tried for a while, if it did harm. */
#include "master/balance/balancer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "master/balance/proposals.h"

enum kind { CUTS, LEAVING_OUT, FEWER_TASKS, MOTIVE_COUNT, RETURN = MOTIVE_COUNT };

static const struct {
    double least_gain;   /* smaller ones are ignored */
    double lost_seconds; /* that must have added up, beside the cost of the change */
} demands[MOTIVE_COUNT] = {
    [CUTS] = {0.015, 0.05},
    [LEAVING_OUT] = {0.1, 0.3},
    [FEWER_TASKS] = {0.1, 0.5},
};

enum { LEAST_ROUNDS = 4, LONGEST_TRIAL = 8 };

static const double ASSUMED_CHANGE_SECONDS = 0.02;
static const double FIRST_PAUSE = 2, FIRST_ABSENCE = 4, LONGEST_PAUSE = 128;
/* Speeds closer than this count as equal. Giving up a host or tasks has to gain more. */
static const double SAME_SPEED = 0.02, WORTH_SHRINKING = 0.05;

/* A wait that doubles with each failure. */
struct pause {
    double seconds, until;
};

/* The case for one kind of change. */
struct motive {
    int rounds, subject;
    double lost_seconds;
    struct pause pause;
    double failed_gain; /* a much larger one is news, and ends the pause */
};

struct trial {
    bool open;
    enum kind kind;
    double expected_gain;
    struct step_time before;
    struct plan plan_before;
    struct terms terms_before;
    char reason[REASON_SIZE];
};

struct balancer {
    struct terms terms;
    bool usable[MAX_HOSTS];
    struct pause absence[MAX_HOSTS];
    struct motive motives[MOTIVE_COUNT];
    struct trial trial;
    double stride;
    int epoch;
    struct history history;
    struct survey survey;
    struct proposal proposals[MOTIVE_COUNT + 1];
};

static void prolong(struct pause *pause, double first, double now)
{
    pause->seconds = fmin(fmax(first, 2 * pause->seconds), LONGEST_PAUSE);
    pause->until = now + pause->seconds;
}

static void unpin(struct terms *terms)
{
    for (int task = 0; task < MAX_TASKS; task++)
        terms->pinned[task] = NOT_PINNED;
}

static void forget_loads(struct balancer *balancer)
{
    balancer->history.rounds = 0;
    for (struct motive *motive = balancer->motives; motive < balancer->motives + MOTIVE_COUNT; motive++) {
        motive->rounds = 0;
        motive->lost_seconds = 0;
    }
}

static void start_afresh(struct balancer *balancer)
{
    memset(balancer->motives, 0, sizeof balancer->motives);
    forget_loads(balancer);
    balancer->trial.open = false;
    balancer->stride = 1;
}

static void lift_limit(struct balancer *balancer, int host)
{
    balancer->terms.limit[host] = NO_LIMIT;
    balancer->absence[host] = (struct pause){0};
}

struct balancer *balancer_new(struct workload workload)
{
    struct balancer *balancer = allocate(1, sizeof *balancer);
    balancer->terms.workload = workload;
    for (int host = 0; host < MAX_HOSTS; host++)
        lift_limit(balancer, host);
    unpin(&balancer->terms);
    start_afresh(balancer);
    return balancer;
}

void balancer_free(struct balancer *balancer)
{
    free(balancer);
}

void balancer_place(struct balancer *balancer, const struct tables *tables, struct plan *plan)
{
    bool same_hosts = true;
    for (int host = 0; host < tables->host_count; host++) {
        same_hosts &= balancer->usable[host] == tables->hosts[host].usable;
        balancer->usable[host] = tables->hosts[host].usable;
    }
    start_afresh(balancer);
    if (same_hosts && plan->tasks > 0)
        return;
    unpin(&balancer->terms);
    for (int host = 0; host < tables->host_count; host++)
        lift_limit(balancer, host);
    placement_rated_speeds(tables, balancer->survey.rated);
    placement_make(&balancer->terms, tables, balancer->survey.rated, plan);
}

void balancer_pin(struct balancer *balancer, const struct tables *tables, int task, int host,
                  struct plan *plan)
{
    /* Limits other than 0 are on the task count, which is the user's from now on. */
    for (int other = 0; other < tables->host_count; other++)
        if (other == host || balancer->terms.limit[other] > 0)
            lift_limit(balancer, other);
    balancer->terms.pinned[task] = plan->host[task] = host;
    start_afresh(balancer);
    placement_rated_speeds(tables, balancer->survey.rated);
    placement_share(tables, balancer->survey.rated, plan);
}

/* The rounds for which a motive has held describe the present best. */
static int telling_rounds(const struct motive *motive)
{
    return motive->rounds > LEAST_ROUNDS ? motive->rounds : LEAST_ROUNDS;
}

static void weigh(struct balancer *balancer, enum kind kind, double gain)
{
    struct motive *motive = &balancer->motives[kind];
    int subject = balancer->proposals[kind].subject;
    motive->lost_seconds += (gain - demands[kind].least_gain) * history_last(&balancer->history)->seconds;
    motive->rounds++;
    if (motive->lost_seconds <= 0 || subject != motive->subject) {
        motive->lost_seconds = 0;
        motive->rounds = 0;
    }
    motive->subject = subject;
}

static void weigh_motives(struct balancer *balancer, struct situation now)
{
    const struct history *history = &balancer->history;
    struct proposal *proposals = balancer->proposals;
    /* The cuts were proposed before this round was known, so noise alone earns them nothing. */
    survey_take(&balancer->survey, history, 1, now.tables, now.plan);
    if (history->rounds > 1)
        weigh(balancer, CUTS, gain_of_cuts(&balancer->survey, &proposals[CUTS].plan));
    survey_take(&balancer->survey, history, LEAST_ROUNDS, now.tables, now.plan);
    propose_leaving_out(now, &proposals[LEAVING_OUT]);
    propose_fewer_tasks(now, &proposals[FEWER_TASKS]);
    weigh(balancer, LEAVING_OUT, proposals[LEAVING_OUT].gain);
    weigh(balancer, FEWER_TASKS, proposals[FEWER_TASKS].gain);
    survey_take(&balancer->survey, history, telling_rounds(&balancer->motives[CUTS]), now.tables, now.plan);
    propose_cuts(now, balancer->stride, &proposals[CUTS]);
}

static bool limit_changed(const struct balancer *balancer, int host)
{
    return balancer->terms.limit[host] != balancer->trial.terms_before.limit[host];
}

/* A host that the user asked for stays, unless it is itself to blame. */
static bool return_is_owed(const struct balancer *balancer, struct situation now)
{
    bool owed = balancer->terms.workload.every_host;
    for (int host = 0; host < now.tables->host_count; host++)
        if (limit_changed(balancer, host))
            owed &= balancer->trial.terms_before.limit[host] == 0 && !host_is_suspect(now, host);
    return owed;
}

static void learn(struct balancer *balancer, const struct tables *tables, double gain, bool undone,
                  double now)
{
    const struct trial *trial = &balancer->trial;
    for (int host = 0; host < tables->host_count; host++) {
        if (!limit_changed(balancer, host))
            continue;
        if (trial->kind == RETURN && !undone)
            balancer->absence[host].until = now;
        else if (trial->kind == RETURN || !undone)
            prolong(&balancer->absence[host], FIRST_ABSENCE, now);
    }
    if (trial->kind == RETURN)
        return;
    struct motive *motive = &balancer->motives[trial->kind];
    if (undone || gain - 1 < trial->expected_gain / 4) {
        prolong(&motive->pause, trial->kind == CUTS ? FIRST_PAUSE : 4 * FIRST_PAUSE, now);
        motive->failed_gain = trial->expected_gain;
    } else {
        motive->pause = (struct pause){0};
    }
    if (trial->kind == CUTS)
        balancer->stride = undone && balancer->stride == 1 ? 0.5 : 1;
}

static void judge_trial(struct balancer *balancer, struct situation now, double time, struct plan *plan,
                        struct verdict *verdict)
{
    struct trial *trial = &balancer->trial;
    int rounds = balancer->history.rounds;
    if (rounds < LEAST_ROUNDS)
        return;
    /* The first round has cold caches and fresh lists. */
    struct step_time after = history_step_time(&balancer->history, rounds - 1), before = trial->before;
    bool shrank = trial->kind == LEAVING_OUT || trial->kind == FEWER_TASKS;
    double gain = before.mean / after.mean, bar = shrank ? 1 + WORTH_SHRINKING : 1 - SAME_SPEED;
    double doubt = 2 * gain * hypot(before.error / before.mean, after.error / after.mean);
    if (fabs(gain - bar) < doubt && rounds < LONGEST_TRIAL)
        return;

    bool undo = gain < (trial->kind == CUTS ? bar - doubt / 2 : bar);
    if (trial->kind == RETURN && return_is_owed(balancer, now))
        undo = false;
    trial->open = false;
    learn(balancer, now.tables, gain, undo, time);
    verdict->gain = gain;
    snprintf(verdict->effect, sizeof verdict->effect, "%.2f times the speed after %.*s", gain,
             (int)strcspn(trial->reason, ":"), trial->reason);
    if (!undo)
        return;
    verdict->change = true;
    snprintf(verdict->reason, sizeof verdict->reason, "undoing the last change: it gave %.2f times the speed",
             gain);
    *plan = trial->plan_before;
    balancer->terms = trial->terms_before;
}

static bool is_due(const struct balancer *balancer, enum kind kind, struct circumstances circumstances)
{
    const struct motive *motive = &balancer->motives[kind];
    double gain = balancer->proposals[kind].gain, cost = 2 * circumstances.change_seconds;
    bool paused = circumstances.now < motive->pause.until && gain < 1.5 * motive->failed_gain + 0.05;
    return !paused && gain > demands[kind].least_gain && motive->rounds >= LEAST_ROUNDS - 1 &&
           balancer->history.rounds >= LEAST_ROUNDS &&
           motive->lost_seconds > demands[kind].lost_seconds + cost &&
           gain * circumstances.seconds_left > cost;
}

/* Hosts that were limited together return together. */
static bool return_is_due(struct balancer *balancer, struct situation now, struct circumstances circumstances)
{
    double first = INFINITY;
    bool chosen[MAX_HOSTS];
    for (int host = 0; host < now.tables->host_count; host++)
        if (balancer->terms.limit[host] < NO_LIMIT)
            first = fmin(first, balancer->absence[host].until);
    double repaid = 20 * circumstances.change_seconds;
    if (balancer->history.rounds < LEAST_ROUNDS || circumstances.now < first + repaid ||
        circumstances.seconds_left < FIRST_ABSENCE + repaid)
        return false;
    for (int host = 0; host < now.tables->host_count; host++)
        chosen[host] = balancer->terms.limit[host] < NO_LIMIT && balancer->absence[host].until == first;
    propose_return(now, chosen, &balancer->proposals[RETURN]);
    return true;
}

static void begin_trial(struct balancer *balancer, enum kind kind, struct plan *plan, struct verdict *verdict)
{
    const struct proposal *proposal = &balancer->proposals[kind];
    int rounds = kind == CUTS ? balancer->motives[CUTS].rounds : LEAST_ROUNDS;
    balancer->trial = (struct trial){.open = true,
                                     .kind = kind,
                                     .expected_gain = proposal->gain,
                                     .before = history_step_time(&balancer->history, rounds),
                                     .plan_before = *plan,
                                     .terms_before = balancer->terms};
    memcpy(balancer->trial.reason, proposal->reason, REASON_SIZE);
    memcpy(verdict->reason, proposal->reason, REASON_SIZE);
    verdict->change = true;
    *plan = proposal->plan;
    balancer->terms = proposal->terms;
}

static void seek_change(struct balancer *balancer, struct situation now, struct circumstances circumstances,
                        struct plan *plan, struct verdict *verdict)
{
    enum kind best = RETURN;
    for (enum kind kind = CUTS; kind < MOTIVE_COUNT; kind++)
        if (is_due(balancer, kind, circumstances) &&
            (best == RETURN || balancer->proposals[kind].gain > balancer->proposals[best].gain))
            best = kind;
    if (best == CUTS && balancer->stride == 1)
        propose_migration_instead(now, &balancer->proposals[CUTS]);
    if (best != RETURN || return_is_due(balancer, now, circumstances))
        begin_trial(balancer, best, plan, verdict);
}

struct verdict balancer_review(struct balancer *balancer, const struct tables *tables,
                               struct circumstances circumstances, struct plan *plan)
{
    struct verdict verdict = {0};
    struct situation now = {tables, &balancer->terms, plan, &balancer->survey};
    if (circumstances.epoch != balancer->epoch)
        forget_loads(balancer);
    balancer->epoch = circumstances.epoch;
    if (tables->task_count != plan->tasks || !history_add(&balancer->history, tables))
        return verdict;
    if (circumstances.change_seconds <= 0)
        circumstances.change_seconds = ASSUMED_CHANGE_SECONDS;

    weigh_motives(balancer, now);
    if (balancer->trial.open)
        judge_trial(balancer, now, circumstances.now, plan, &verdict);
    if (!balancer->trial.open && !verdict.change)
        seek_change(balancer, now, circumstances, plan, &verdict);
    if (verdict.change)
        forget_loads(balancer);
    return verdict;
}
