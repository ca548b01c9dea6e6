/* How many tasks each host gets, which ones, and with what share of the atoms. */
#ifndef MASTER_BALANCE_PLACEMENT_H
#define MASTER_BALANCE_PLACEMENT_H

#include "master/balance/balancer.h"

enum { NO_LIMIT = MAX_TASKS, NOT_PINNED = -1 };

/* What a placement has to respect. */
struct terms {
    struct workload workload;
    int limit[MAX_HOSTS];  /* the most tasks for each host; 0 leaves it out */
    int pinned[MAX_TASKS]; /* the host that the user chose */
};

/* The speed of one core of each usable host, from sp= and the measured pace. The fastest has 1. */
void placement_rated_speeds(const struct tables *tables, double *speed);
void placement_count(const struct plan *plan, int count[MAX_HOSTS]);
/* The tasks for each core of a host's machine, and at least 1. */
double placement_crowding(const struct tables *tables, const int *count, int host);
bool placement_has_pins(const struct terms *terms);

/* Turns `plan` into one for the usable hosts, of which at least one must not be left out. */
void placement_make(const struct terms *terms, const struct tables *tables, const double *speed,
                    struct plan *plan);
/* Moves tasks among the hosts that have some, while that clearly evens their burden. False if none moved. */
bool placement_even_out(const struct terms *terms, const struct tables *tables, const double *speed,
                        struct plan *plan);
/* Sets each task's share to the speed that it can expect. */
void placement_share(const struct tables *tables, const double *speed, struct plan *plan);

#endif
