/* The last few rounds of loads under one layout, and what they say of the tasks and hosts. */
#ifndef MASTER_BALANCE_SURVEY_H
#define MASTER_BALANCE_SURVEY_H

#include "master/coordinator/tables.h"

enum { KEPT_ROUNDS = 16 };

/* Times are seconds for each step. */
struct round {
    double seconds; /* of the whole round */
    double step;
    struct task_time {
        double atoms;
        double busy; /* not waiting for others */
        double work; /* of that, on a processor */
    } task[MAX_TASKS];
};

struct history {
    int rounds; /* ever added */
    struct round kept[KEPT_ROUNDS];
};

/* False, and adds nothing, unless every task has reported some steps. */
bool history_add(struct history *history, const struct tables *tables);
const struct round *history_last(const struct history *history);

struct step_time {
    double mean, error;
};

/* Over the last `rounds`, or as many as there are. */
struct step_time history_step_time(const struct history *history, int rounds);

struct survey {
    double step;
    double slowest; /* of the tasks' `time` */
    double effort;  /* what a step would take on one free core of speed 1 */
    double atoms[MAX_TASKS];
    double time[MAX_TASKS]; /* until a task is done with a step, if it never waited for another's data */
    struct host_survey {
        int tasks;
        double crowding;
        double granted; /* the part of their busy time for which its tasks had a processor */
    } host[MAX_HOSTS];
    double rated[MAX_HOSTS]; /* the speed of a free core */
    double speed[MAX_HOSTS]; /* that, less what others take of it */
};

/* Of the mean of the last `rounds`, or as many as there are. */
void survey_take(struct survey *survey, const struct history *history, int rounds,
                 const struct tables *tables, const struct plan *plan);

#endif
