/* Ordered messages of any size between the members of an epoch: through rings on one host, and through the
 * `outside` (PVM) between hosts. Whatever belongs to an older epoch is dropped here. */
#ifndef WORKER_TEAM_MAIL_H
#define WORKER_TEAM_MAIL_H

#include "worker/team/board.h"
#include "worker/team/patience.h"

/* Each has its own order. */
enum channel { CHANNEL_ENGINE, CHANNEL_REDUCTION, CHANNEL_PIECES, CHANNEL_COUNT };

struct outside {
    void *context;
    /* Hands a fragment to the member's mail_deliver, in any order. */
    void (*send)(void *context, int member, const void *fragment, size_t size);
    /* Handles what has arrived. If that is nothing, first sleeps until something does, `bell` is readable or
     * the time is up. Silences the bell. */
    void (*listen)(void *context, int bell, double seconds);
};

enum { FAR_AWAY = -1 };

struct mail;

struct mail *mail_new(struct board *board, int slot, struct outside outside);
/* A worker keeps its mail for life. The tests run many teams in one process. */
void mail_free(struct mail *mail);

/* `slots` has each member's place on this host's board, or FAR_AWAY. `spin` says that every worker here has a
 * core of its own, so that it may wait without sleeping. */
void mail_begin_epoch(struct mail *mail, int epoch, int self, int members, const int *slots, bool spin);
/* Fails every wait, until the next epoch. */
void mail_interrupt(struct mail *mail);
bool mail_interrupted(const struct mail *mail);
bool mail_is_near(const struct mail *mail, int member);

void mail_send(struct mail *mail, int to, enum channel channel, const void *data, size_t size);
/* Whether some of what was sent still waits for room in the receiver's ring. A worker need not ask, since it
 * goes on to wait for the master; a member that ends has to mail_wait until this is false. */
bool mail_has_backlog(const struct mail *mail, int to);
void mail_deliver(struct mail *mail, const void *fragment, size_t size);
bool mail_has(struct mail *mail, int from, enum channel channel);
/* The message is aligned, and valid until the next mail_receive on its channel. */
bool mail_receive(struct mail *mail, int from, enum channel channel, struct reader *message);
/* Waits a while for anything at all. `whom` is a member or WAITS_FOR_MASTER. False if interrupted. */
bool mail_wait(struct mail *mail, int whom);
/* Ends a series of mail_wait, which the sentinel sees as one wait. */
void mail_stop_waiting(struct mail *mail);
/* All so far. */
struct waits mail_waits(const struct mail *mail);

#endif
