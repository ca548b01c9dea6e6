#include "worker/team/patience.h"

#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"

/* Waking a sleeper costs tens of microseconds, which is much of a small system's step. */
static const double SPIN_SECONDS = 2e-3, YIELD_AFTER_SECONDS = 50e-6;
/* A look that takes this long shows another program on the core. Spinning would then use up this worker's
 * fair share of it, so it sleeps in its waits for a while. */
static const double RIVAL_SECONDS = 1e-3, LOST_TO_RIVALS = 0.01, LONGEST_MODESTY = 1;

enum { TURN_NANOSECONDS = 500000 };

/* Tasks wait for each other in every step, so one that wakes must not wait out another program's turn. From
 * Linux 6.12 on, a shorter turn lets it go first, with no greater share. Older kernels ignore it. */
static void ask_for_short_turns(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t turn_nanoseconds, deadline, period;
    } attributes;
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0)
        return;
    attributes.turn_nanoseconds = TURN_NANOSECONDS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static sigset_t only_sigcont(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCONT);
    return set;
}

void patience_prepare_process(void)
{
    /* It still continues the process, and stays pending until it is asked for. */
    sigset_t continued = only_sigcont();
    sigprocmask(SIG_BLOCK, &continued, NULL);
    ask_for_short_turns();
}

bool patience_spin(struct patience *patience, double start, double *looked_at)
{
    if (*looked_at - start > YIELD_AFTER_SECONDS)
        sched_yield(); /* in case the core is shared after all */
    double now = clock_now(), seconds = now - *looked_at;
    *looked_at = now;
    patience->waits.spun += seconds;
    if (seconds > RIVAL_SECONDS)
        patience->spin_from = now + fmin(seconds / LOST_TO_RIVALS, LONGEST_MODESTY);
    return now - start < SPIN_SECONDS && now >= patience->spin_from;
}

void patience_count(struct patience *patience, double start)
{
    double seconds = clock_now() - start;
    /* A worker that was stopped, as limiters of processor time do, has kept the others waiting, and not they
     * it. */
    if (seconds > RIVAL_SECONDS) {
        sigset_t continued = only_sigcont();
        if (sigtimedwait(&continued, NULL, &(struct timespec){0}) == SIGCONT)
            return;
    }
    patience->waits.seconds += seconds;
}
