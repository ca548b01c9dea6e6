#include "worker/team/mail.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "worker/team/inbox.h"

/* Short, so that the sentinel sees a waiting worker use the processor. */
static const double NAP_SECONDS = 0.05;

struct peer {
    int slot;
    struct ring *to, *from;
    uint32_t sent;
    struct parcel_queue backlog;
    struct inbox inbox;
};

struct mail {
    struct board *board;
    int own_slot, bell;
    struct slot *shown;
    struct outside outside;
    int epoch, self, members, backlogged;
    bool spin, interrupted;
    struct peer *peers;
    struct parcel_queue spares,
        early; /* `early` holds fragments that overtook others, or the epoch's start */
    struct parcel *lent[CHANNEL_COUNT];
    struct bytes outgoing;
    int64_t progress;
    struct patience patience;
};

#define SHOW(mail, field, value) atomic_store_explicit(&(mail)->shown->field, value, memory_order_relaxed)

struct mail *mail_new(struct board *board, int slot, struct outside outside)
{
    struct mail *mail = allocate(1, sizeof *mail);
    *mail = (struct mail){.board = board,
                          .own_slot = slot,
                          .bell = board_open_bell(board, slot),
                          .shown = board_slot(board, slot),
                          .outside = outside};
    return mail;
}

static void forget_peers(struct mail *mail)
{
    for (struct peer *peer = mail->peers; peer < mail->peers + mail->members; peer++) {
        board_release_ring(peer->to);
        board_release_ring(peer->from);
        queue_clear(&peer->backlog);
        inbox_clear(&peer->inbox);
    }
    free(mail->peers);
    mail->backlogged = 0;
}

void mail_free(struct mail *mail)
{
    forget_peers(mail);
    for (int channel = 0; channel < CHANNEL_COUNT; channel++)
        free(mail->lent[channel]);
    queue_clear(&mail->spares);
    queue_clear(&mail->early);
    bytes_free(&mail->outgoing);
    close(mail->bell);
    free(mail);
}

/* False if the fragment's turn has not come. */
static bool accept_fragment(struct mail *mail, struct reader fragment)
{
    struct fragment_head head;
    get_bytes(&fragment, &head, sizeof head);
    if (head.epoch != mail->epoch)
        return head.epoch < mail->epoch;
    REQUIRE(head.from >= 0 && head.from < mail->members);
    struct inbox *inbox = &mail->peers[head.from].inbox;
    if (head.sequence != inbox->expected)
        return false;
    inbox_add(inbox, &mail->spares, &head, fragment);
    SHOW(mail, received[head.from], inbox->expected);
    SHOW(mail, progress, ++mail->progress);
    return true;
}

static void retry_early(struct mail *mail)
{
    for (bool accepted = true; accepted && mail->early.first != NULL;) {
        struct parcel_queue waiting = mail->early;
        mail->early = (struct parcel_queue){0};
        accepted = false;
        for (struct parcel *parcel; (parcel = queue_pop(&waiting)) != NULL;) {
            if (accept_fragment(mail, reader_of(parcel->data, parcel->size))) {
                accepted = true;
                free(parcel);
            } else {
                queue_push(&mail->early, parcel);
            }
        }
    }
}

void mail_deliver(struct mail *mail, const void *fragment, size_t size)
{
    if (accept_fragment(mail, reader_of(fragment, size))) {
        retry_early(mail);
        return;
    }
    struct parcel *parcel = parcel_new(&mail->spares, size);
    parcel_append(parcel, fragment, size);
    queue_push(&mail->early, parcel);
}

void mail_begin_epoch(struct mail *mail, int epoch, int self, int members, const int *slots, bool spin)
{
    forget_peers(mail);
    mail->peers = allocate((size_t)members, sizeof *mail->peers);
    for (int member = 0; member < members; member++) {
        mail->peers[member].slot = slots[member];
        SHOW(mail, sent[member], 0);
        SHOW(mail, received[member], 0);
    }
    mail->epoch = epoch;
    mail->self = self;
    mail->members = members;
    mail->spin = spin;
    mail->interrupted = false;
    SHOW(mail, epoch, epoch);
    retry_early(mail);
}

void mail_interrupt(struct mail *mail)
{
    mail->interrupted = true;
}

bool mail_interrupted(const struct mail *mail)
{
    return mail->interrupted;
}

bool mail_is_near(const struct mail *mail, int member)
{
    return mail->peers[member].slot != FAR_AWAY;
}

bool mail_has_backlog(const struct mail *mail, int to)
{
    return mail->peers[to].backlog.first != NULL;
}

struct waits mail_waits(const struct mail *mail)
{
    return mail->patience.waits;
}

static void wake(struct mail *mail, const struct peer *peer)
{
    struct slot *slot = board_slot(mail->board, peer->slot);
    if (atomic_load(&slot->asleep) && atomic_exchange(&slot->asleep, false))
        board_ring_bell(mail->board, mail->bell, peer->slot);
}

static void flush_backlog(struct mail *mail, struct peer *peer)
{
    for (struct parcel *first; (first = peer->backlog.first) != NULL;) {
        if (!ring_write(peer->to, first->data, first->size, NULL, 0))
            return;
        parcel_recycle(&mail->spares, queue_pop(&peer->backlog));
        mail->backlogged--;
        SHOW(mail, progress, ++mail->progress);
        wake(mail, peer);
    }
}

static void flush_backlogs(struct mail *mail)
{
    for (int member = 0; member < mail->members && mail->backlogged > 0; member++)
        flush_backlog(mail, &mail->peers[member]);
}

static void send_near(struct mail *mail, struct peer *peer, const struct fragment_head *head,
                      const void *body, size_t size)
{
    if (peer->to == NULL)
        peer->to = board_ring(mail->board, mail->own_slot, peer->slot);
    flush_backlog(mail, peer);
    if (peer->backlog.first != NULL || !ring_write(peer->to, head, sizeof *head, body, size)) {
        struct parcel *parcel = parcel_new(&mail->spares, sizeof *head + size);
        parcel_append(parcel, head, sizeof *head);
        parcel_append(parcel, body, size);
        queue_push(&peer->backlog, parcel);
        mail->backlogged++;
    }
    wake(mail, peer);
}

static void send_far(struct mail *mail, int to, const struct fragment_head *head, const void *body,
                     size_t size)
{
    mail->outgoing.size = 0;
    put_bytes(&mail->outgoing, head, sizeof *head);
    put_bytes(&mail->outgoing, body, size);
    SHOW(mail, waits_for, to);
    SHOW(mail, sending, true);
    double start = clock_now();
    mail->outside.send(mail->outside.context, to, mail->outgoing.data, mail->outgoing.size);
    patience_count(&mail->patience, start);
    SHOW(mail, sending, false);
    SHOW(mail, waits_for, WAITS_FOR_NOBODY);
}

void mail_send(struct mail *mail, int to, enum channel channel, const void *data, size_t size)
{
    REQUIRE(to >= 0 && to < mail->members && to != mail->self);
    struct peer *peer = &mail->peers[to];
    struct reader rest = reader_of(data, size);
    while (!mail->interrupted) {
        struct fragment_head head = {mail->epoch, mail->self, channel, peer->sent++, size};
        size_t part = rest.left < FRAGMENT_BYTES ? rest.left : FRAGMENT_BYTES;
        SHOW(mail, sent[to], peer->sent);
        SHOW(mail, progress, ++mail->progress);
        if (peer->slot != FAR_AWAY)
            send_near(mail, peer, &head, get_span(&rest, part), part);
        else
            send_far(mail, to, &head, get_span(&rest, part), part);
        if (rest.left == 0)
            return;
    }
}

static void drain_ring(struct mail *mail, struct peer *peer)
{
    if (peer->from == NULL)
        peer->from = board_ring(mail->board, peer->slot, mail->own_slot);
    bool made_room = false;
    for (struct reader fragment; ring_peek(peer->from, &fragment) && accept_fragment(mail, fragment);) {
        ring_drop(peer->from);
        made_room = true;
    }
    if (made_room && atomic_load(&board_slot(mail->board, peer->slot)->wants_room))
        wake(mail, peer);
}

bool mail_has(struct mail *mail, int from, enum channel channel)
{
    struct peer *peer = &mail->peers[from];
    flush_backlogs(mail);
    if (peer->inbox.ready[channel].first != NULL)
        return true;
    if (peer->slot != FAR_AWAY)
        drain_ring(mail, peer);
    else
        mail->outside.listen(mail->outside.context, mail->bell, 0);
    return peer->inbox.ready[channel].first != NULL;
}

static bool spin_for(struct mail *mail, struct peer *near, double start)
{
    int64_t before = mail->progress;
    double looked_at = start;
    while (mail->progress == before && !mail->interrupted &&
           patience_spin(&mail->patience, start, &looked_at)) {
        flush_backlogs(mail);
        if (near != NULL)
            drain_ring(mail, near);
        else
            mail->outside.listen(mail->outside.context, mail->bell, 0);
    }
    return mail->progress != before || mail->interrupted;
}

/* Looks once more after raising the flags: a writer then either sees them, or has been seen. */
static void sleep_for(struct mail *mail, struct peer *near)
{
    int64_t before = mail->progress;
    atomic_store(&mail->shown->wants_room, mail->backlogged > 0);
    atomic_store(&mail->shown->asleep, true);
    flush_backlogs(mail);
    if (near != NULL)
        drain_ring(mail, near);
    if (mail->progress == before)
        mail->outside.listen(mail->outside.context, mail->bell, NAP_SECONDS);
    atomic_store(&mail->shown->asleep, false);
    atomic_store(&mail->shown->wants_room, false);
}

bool mail_wait(struct mail *mail, int whom)
{
    if (mail->interrupted)
        return false;
    struct peer *near = whom >= 0 && mail_is_near(mail, whom) ? &mail->peers[whom] : NULL;
    double start = clock_now();
    SHOW(mail, waits_for, whom);
    if (whom < 0 || !mail->spin || !spin_for(mail, near, start))
        sleep_for(mail, near);
    patience_count(&mail->patience, start);
    return !mail->interrupted;
}

void mail_stop_waiting(struct mail *mail)
{
    SHOW(mail, waits_for, WAITS_FOR_NOBODY);
}

bool mail_receive(struct mail *mail, int from, enum channel channel, struct reader *message)
{
    REQUIRE(from >= 0 && from < mail->members && from != mail->self);
    struct peer *peer = &mail->peers[from];
    if (peer->slot != FAR_AWAY)
        mail_has(mail, from, channel);
    while (peer->inbox.ready[channel].first == NULL && mail_wait(mail, from))
        continue;
    mail_stop_waiting(mail);
    if (mail->interrupted)
        return false;
    parcel_recycle(&mail->spares, mail->lent[channel]);
    mail->lent[channel] = queue_pop(&peer->inbox.ready[channel]);
    *message = reader_of(mail->lent[channel]->data, mail->lent[channel]->size);
    return true;
}
