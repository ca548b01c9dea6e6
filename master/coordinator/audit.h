/* --verify: a stretch of the run is computed again with the tasks on other hosts, until two runs agree.
 *
 * Each task leaves a trail: a digest of its positions after each step, and last of all that it holds. A wrong
 * bit reaches another task's positions a step later than its own, so the first difference names the host. */
#ifndef MASTER_COORDINATOR_AUDIT_H
#define MASTER_COORDINATOR_AUDIT_H

#include "master/coordinator/events.h"

enum { MOST_AUDIT_RUNS = 6 };

struct audit_run {
    size_t length; /* of each trail */
    uint64_t *trails;
    int *hosts;
};

struct audit {
    int64_t steps_done, steps_next;
    bool running;
    int64_t start, goal;
    int tasks, attempts, run_count;
    struct audit_run runs[MOST_AUDIT_RUNS];
    int failed_host; /* or NONE */
    int64_t failed_step;
};

struct finding {
    enum { AUDIT_AGAIN, AUDIT_PASSED, AUDIT_HOPELESS } outcome;
    int faulty_host; /* or NONE */
};

void audit_begin(struct audit *audit, int64_t step);
/* Abandons the stretch that is under way, if any. */
void audit_forget(struct audit *audit);
/* Takes a run that has come to `step` in so many seconds. If it passes, its own output and atoms are right.
 */
struct finding audit_judge(struct audit *audit, const struct bytes *trails, const int *hosts, int tasks,
                           int64_t step, double seconds);
/* Whether a run that failed is to be tried again. */
bool audit_doubts_failure(struct audit *audit, int64_t step, int host);

#endif
