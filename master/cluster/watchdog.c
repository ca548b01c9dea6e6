#include "master/cluster/watchdog.h"

#include <stdlib.h>

#include "common/memory.h"

/* An older report is from a host that is falling silent, which is judged by itself. */
static const double FRESH_SECONDS = 0.5;

void watchdog_free(struct watchdog *dog)
{
    for (int i = 0; i < dog->count; i++)
        free(dog->members[i].stall);
    dog->count = 0;
}

void watchdog_watch(struct watchdog *dog, int epoch, const int *tids, const int *hosts, int count, double now)
{
    REQUIRE(count >= 0 && count <= MAX_MEMBERS);
    watchdog_free(dog);
    for (int i = 0; i < count; i++)
        dog->members[i] = (struct watched){.tid = tids[i], .host = hosts[i]};
    dog->epoch = epoch;
    dog->count = count;
    dog->active_at = now;
}

void watchdog_forget(struct watchdog *dog, int tid)
{
    for (int i = 0; i < dog->count; i++)
        dog->members[i].is_gone |= dog->members[i].tid == tid;
}

void watchdog_hear_beat(struct watchdog *dog, int host, struct reader *beat, double now)
{
    for (int i = 0; i < dog->count; i++)
        dog->members[i].is_stalled &= dog->members[i].host != host;
    for (struct stall stall; beat->left > 0 && stall_decode(&stall, beat);) {
        for (struct watched *member = dog->members; member < dog->members + dog->count; member++) {
            if (member->tid != stall.tid)
                continue;
            if (member->stall == NULL)
                member->stall = allocate(1, sizeof stall);
            *member->stall = stall;
            member->is_stalled = true;
            member->reported_at = now;
        }
    }
}

void watchdog_hear_letter(struct watchdog *dog, double now)
{
    dog->active_at = now;
}

static const struct stall *fresh_stall(const struct watchdog *dog, int member, double now)
{
    const struct watched *watched = &dog->members[member];
    return watched->is_stalled && now - watched->reported_at < FRESH_SECONDS ? watched->stall : NULL;
}

static const struct stall *long_stall(const struct watchdog *dog, int member, double now)
{
    const struct stall *stall = fresh_stall(dog, member, now);
    bool counts = stall != NULL && stall->epoch == dog->epoch && stall->members == dog->count &&
                  stall->seconds >= SILENCE_SECONDS && stall->kind != STALL_STARVED;
    return counts ? stall : NULL;
}

/* A send reads as well, so two that send to each other cannot both stay blocked on a link that works. */
static bool is_cut(const struct stall *sender, int from, const struct stall *receiver, int to)
{
    if (receiver->waiting_seconds < SILENCE_SECONDS || sender->sent[to] == receiver->received[from])
        return false;
    return receiver->kind == STALL_LISTENING ||
           (receiver->kind == STALL_SENDING && receiver->waits_for == from && sender->kind == STALL_SENDING &&
            sender->waits_for == to);
}

static struct diagnosis find_cut(const struct watchdog *dog, double now)
{
    for (int to = 0; to < dog->count; to++) {
        const struct stall *receiver = long_stall(dog, to, now);
        for (int from = 0; receiver != NULL && from < dog->count; from++) {
            const struct stall *sender = long_stall(dog, from, now);
            /* Within a host, what is sent may rightly wait in the sender's backlog. */
            if (sender != NULL && dog->members[from].host != dog->members[to].host &&
                is_cut(sender, from, receiver, to))
                return (struct diagnosis){LINK_IS_CUT, dog->members[from].tid, dog->members[to].tid};
        }
    }
    return (struct diagnosis){.kind = ALL_IS_WELL};
}

struct diagnosis watchdog_judge(struct watchdog *dog, double now)
{
    struct diagnosis diagnosis = find_cut(dog, now);
    bool all_stuck = dog->count > 0 && now - dog->active_at >= ALL_STUCK_SECONDS;
    for (int member = 0; all_stuck && member < dog->count; member++) {
        const struct stall *stall = fresh_stall(dog, member, now);
        all_stuck =
            dog->members[member].is_gone || (stall != NULL && stall->waiting_seconds >= ALL_STUCK_SECONDS);
    }
    if (diagnosis.kind == ALL_IS_WELL && all_stuck)
        diagnosis.kind = ALL_ARE_STUCK;
    if (diagnosis.kind != ALL_IS_WELL)
        watchdog_free(dog);
    return diagnosis;
}
