/* Finds cut links and deadlocks in what the sentinels report of workers that make no progress. It does no I/O
 * and reads no clock. */
#ifndef MASTER_CLUSTER_WATCHDOG_H
#define MASTER_CLUSTER_WATCHDOG_H

#include "common/machine.h"

#define ALL_STUCK_SECONDS 20.0

struct watched {
    int tid, host;
    bool is_stalled, is_gone;
    double reported_at;
    struct stall *stall;
};

/* All zeros watches nobody. */
struct watchdog {
    int epoch, count;
    struct watched members[MAX_MEMBERS];
    double active_at;
};

struct diagnosis {
    enum { ALL_IS_WELL, LINK_IS_CUT, ALL_ARE_STUCK } kind;
    int tid, other_tid;
};

void watchdog_free(struct watchdog *dog);
void watchdog_watch(struct watchdog *dog, int epoch, const int *tids, const int *hosts, int count,
                    double now);
/* A member that has only handed over a piece is killed while the epoch goes on. */
void watchdog_forget(struct watchdog *dog, int tid);
/* The body of a TAG_BEAT from that host. */
void watchdog_hear_beat(struct watchdog *dog, int host, struct reader *beat, double now);
/* A worker has written to the master, which is progress that no sentinel sees. */
void watchdog_hear_letter(struct watchdog *dog, double now);
/* After any other diagnosis than ALL_IS_WELL, it watches nobody. */
struct diagnosis watchdog_judge(struct watchdog *dog, double now);

#endif
