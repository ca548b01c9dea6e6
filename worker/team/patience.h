/* How a worker waits on a core that it may have to share, and how much of its waiting is the other tasks'
 * doing. */
#ifndef WORKER_TEAM_PATIENCE_H
#define WORKER_TEAM_PATIENCE_H

struct waits {
    double seconds, spun; /* the second is a part of the first */
};

/* All zeros is a new one. */
struct patience {
    struct waits waits;
    double spin_from;
};

/* Once in each worker. */
void patience_prepare_process(void);
/* Before each look of a wait that began at `start`. False when it is time to sleep instead. `looked_at`
 * begins as `start`. */
bool patience_spin(struct patience *patience, double start, double *looked_at);
/* At the end of any wait. */
void patience_count(struct patience *patience, double start);

#endif
