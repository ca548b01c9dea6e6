#include "common/clock.h"
#include "worker/task/worker.h"

static const double JOURNAL_SECONDS = 0.05;

/* The master holds at most this many light journals and one heavy one. */
enum { FULL_BYTES = 256 << 10, HEAVY_BYTES = 2 << 20, MOST_UNTAKEN = 8 };

void journal_add(struct worker *worker, enum entry_kind kind, const struct bytes *body)
{
    struct journal *journal = &worker->journal;
    if (!is_first_task(worker))
        return;
    put_i32(&journal->entries, kind);
    put_i64(&journal->entries, (int64_t)body->size);
    put_bytes(&journal->entries, body->data, body->size);
    journal->weight += body->size;
    if (kind != ENTRY_REPORT)
        journal_send(worker);
}

void journal_send(struct worker *worker)
{
    struct journal *journal = &worker->journal;
    if (!is_first_task(worker))
        return;
    struct bytes *letter = link_letter(worker);
    put_i64(letter, worker->state->step);
    put_i32(letter, worker->state->stage);
    put_i64(letter, state_last_step(worker->state, &worker->job));
    put_bytes(letter, journal->entries.data, journal->entries.size);
    link_send(worker, TAG_JOURNAL);
    journal->sent++;
    if (journal->weight > HEAVY_BYTES)
        journal->last_heavy = journal->sent;
    journal->entries.size = journal->weight = 0;
    journal->sent_at = clock_now();
}

static bool is_stale(const struct journal *journal)
{
    return clock_now() - journal->sent_at >= JOURNAL_SECONDS;
}

void journal_send_if_stale(struct worker *worker)
{
    if (worker->journal.entries.size > 0 && is_stale(&worker->journal))
        journal_send(worker);
}

bool journal_keep_pace(struct worker *worker, bool frame_follows)
{
    struct journal *journal = &worker->journal;
    if (!is_first_task(worker))
        return true;
    bool alert = worker->state->step >= worker->heard.alert_step;
    if (alert || journal->weight > FULL_BYTES || is_stale(journal))
        journal_send(worker);
    int64_t needed = alert ? journal->sent : journal->sent - MOST_UNTAKEN;
    if (frame_follows && journal->last_heavy > needed)
        needed = journal->last_heavy;
    while (worker->heard.journals_taken < needed && mail_wait(worker->mail, WAITS_FOR_MASTER))
        continue;
    mail_stop_waiting(worker->mail);
    return !mail_interrupted(worker->mail);
}
