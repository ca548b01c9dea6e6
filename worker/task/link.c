#include "common/clock.h"
#include "worker/task/worker.h"

/* Asking PVM takes microseconds, which is too long for every step of a small system. */
static const double LISTEN_SECONDS = 1e-3;

static void obey(struct worker *worker, enum tag tag, struct reader *body)
{
    struct heard *heard = &worker->heard;
    switch (tag) {
    case TAG_FETCHED:
        put_bytes(&worker->fetched, body->at, body->left);
        heard->fetched = true;
        break;
    case TAG_ORDER: {
        uint64_t order = (uint64_t)get_i64(body);
        if (order & GATE_RELEASE)
            heard->orders &= ((uint64_t)1 << RELEASE_SHIFT) - 1;
        heard->orders |= order;
        break;
    }
    case TAG_RECEIPT:
        heard->journals_taken = get_i64(body);
        heard->alert_step = get_i64(body);
        break;
    case TAG_SAVE_HELD:
        heard->save_held = true;
        break;
    case TAG_PROCEED:
        /* The hold has answered any order that crossed it. */
        heard->orders &= ~(uint64_t)(GATE_REPLICATE | GATE_SAVE | GATE_HOLD);
        heard->proceed = true;
        break;
    default:
        fatal("the master has sent a letter of the unknown kind %d", tag);
    }
}

static bool take_letters(struct worker *worker)
{
    bool any = false;
    for (struct letter letter; transport_receive(&letter); any = true) {
        if (letter.tag == TAG_FRAGMENT) {
            mail_deliver(worker->mail, letter.body.at, letter.body.left);
        } else if (letter.tag == TAG_ASSIGN) {
            worker->next_assignment.size = 0;
            put_bytes(&worker->next_assignment, letter.body.at, letter.body.left);
            mail_interrupt(worker->mail);
        } else if (get_i32(&letter.body) == worker->assignment.epoch) {
            obey(worker, letter.tag, &letter.body);
        }
    }
    return any;
}

static void send_fragment(void *context, int member, const void *fragment, size_t size)
{
    struct worker *worker = context;
    int tid = worker->assignment.members[member].tid;
    transport_watch_peer(tid);
    transport_send(tid, TAG_FRAGMENT, fragment, size);
    worker->meter.load.messages++;
    worker->meter.load.bytes += (int64_t)size;
}

static void listen_outside(void *context, int bell, double seconds)
{
    struct worker *worker = context;
    /* The wait may be for a task that has failed, and the rows before that belong in the files. */
    if (seconds > 0)
        journal_send_if_stale(worker);
    if (take_letters(worker) || seconds == 0)
        return;
    if (transport_sleep(bell, seconds))
        board_silence_bell(bell);
    take_letters(worker);
}

struct outside link_outside(struct worker *worker)
{
    return (struct outside){worker, send_fragment, listen_outside};
}

bool link_listen(struct worker *worker)
{
    double now = clock_now();
    if (now - worker->listened_at >= LISTEN_SECONDS) {
        worker->listened_at = now;
        take_letters(worker);
    }
    return !mail_interrupted(worker->mail);
}

struct bytes *link_letter(struct worker *worker)
{
    worker->outgoing.size = 0;
    put_i32(&worker->outgoing, worker->assignment.epoch);
    return &worker->outgoing;
}

void link_send(struct worker *worker, enum tag tag)
{
    /* Shown, so that a worker which waits here for a busy master does not pass for frozen. */
    int32_t waited_for = atomic_exchange(&worker->shown->waits_for, WAITS_FOR_MASTER);
    atomic_store(&worker->shown->sending, true);
    transport_send(worker->master, tag, worker->outgoing.data, worker->outgoing.size);
    atomic_store(&worker->shown->sending, false);
    atomic_store(&worker->shown->waits_for, waited_for);
}

bool link_fetch(struct worker *worker, enum fetch_source source, int64_t offset, int64_t size)
{
    struct bytes *letter = link_letter(worker);
    put_i32(letter, source);
    put_i64(letter, offset);
    put_i64(letter, size);
    worker->heard.fetched = false;
    link_send(worker, TAG_FETCH);
    while (!worker->heard.fetched && mail_wait(worker->mail, WAITS_FOR_MASTER))
        continue;
    mail_stop_waiting(worker->mail);
    return !mail_interrupted(worker->mail);
}
