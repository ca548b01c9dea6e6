#include "worker/sentinel/vitals.h"

#include <stdatomic.h>

#include "common/clock.h"

static const double STALL_SECONDS = SILENCE_SECONDS / 2, LONGEST_NAP_SECONDS = 0.5;

bool vitals_look(struct vitals *vitals, struct slot *slot, double elapsed)
{
    pid_t pid = atomic_load(&slot->pid);
    clockid_t clock;
    if (pid == 0 || clock_getcpuclockid(pid, &clock) != 0)
        return true; /* the master watches its start, and PVM its end */
    struct vitals before = *vitals;
    vitals->cpu = clock_seconds(clock);
    vitals->progress = atomic_load(&slot->progress);
    vitals->epoch = atomic_load(&slot->epoch);

    bool ran = vitals->cpu != before.cpu;
    bool moved = vitals->progress != before.progress || vitals->epoch != before.epoch;
    bool waits = atomic_load(&slot->waits_for) != WAITS_FOR_NOBODY;
    vitals->state = 'R';
    if (!moved)
        vitals->state = process_state(pid);
    bool excused = vitals->state == 'R' || (vitals->state == 'S' && atomic_load(&slot->sending));
    vitals->idle_seconds = ran ? 0 : before.idle_seconds + elapsed;
    vitals->frozen_seconds = ran || excused ? 0 : before.frozen_seconds + elapsed;
    vitals->stalled_seconds = moved ? 0 : before.stalled_seconds + elapsed;
    vitals->waiting_seconds = moved || !waits ? 0 : before.waiting_seconds + elapsed;
    return vitals->frozen_seconds < SILENCE_SECONDS;
}

static enum stall_kind kind_of(const struct vitals *vitals, struct slot *slot)
{
    bool asleep = vitals->state == 'S';
    if (atomic_load(&slot->sending))
        return asleep ? STALL_SENDING : STALL_STARVED;
    bool listens = asleep && vitals->waiting_seconds > 0 && vitals->idle_seconds < LONGEST_NAP_SECONDS;
    return listens ? STALL_LISTENING : STALL_BUSY;
}

bool vitals_stall(const struct vitals *vitals, struct slot *slot, int members, struct stall *stall)
{
    if (vitals->stalled_seconds < STALL_SECONDS)
        return false;
    stall->epoch = vitals->epoch;
    stall->waits_for = atomic_load(&slot->waits_for);
    stall->kind = kind_of(vitals, slot);
    stall->seconds = vitals->stalled_seconds;
    stall->waiting_seconds = vitals->waiting_seconds;
    stall->members = members;
    for (int member = 0; member < members; member++) {
        stall->sent[member] = atomic_load(&slot->sent[member]);
        stall->received[member] = atomic_load(&slot->received[member]);
    }
    /* Counts that were read while it moved on would not belong together. */
    return atomic_load(&slot->progress) == vitals->progress && atomic_load(&slot->epoch) == vitals->epoch;
}
