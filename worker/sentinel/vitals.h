/* Tells a slow worker from a frozen one. A worker that waits wakes many times a second, and one that computes
 * is at least runnable, so one that is neither has been stopped or hangs in the kernel. */
#ifndef WORKER_SENTINEL_VITALS_H
#define WORKER_SENTINEL_VITALS_H

#include "common/machine.h"
#include "worker/team/board.h"

/* All zeros for a new worker. */
struct vitals {
    double cpu;
    int64_t progress;
    int epoch;
    char state;
    double idle_seconds, frozen_seconds, stalled_seconds, waiting_seconds;
};

/* `elapsed` seconds after the look before. False if the worker has been frozen for too long. */
bool vitals_look(struct vitals *vitals, struct slot *slot, double elapsed);
/* False if it has made progress lately. Fills in all but the tid. */
bool vitals_stall(const struct vitals *vitals, struct slot *slot, int members, struct stall *stall);

#endif
