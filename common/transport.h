/* The one module that calls PVM. A process is in one virtual machine at a time, and uses it from one thread.
 */
#ifndef COMMON_TRANSPORT_H
#define COMMON_TRANSPORT_H

#include "common/bytes.h"
#include "common/error.h"

enum { NO_TID = 0 };

/* Tags from here on are those of protocol.h. The ones below are for running the machine itself. */
enum { FIRST_RUN_TAG = 100 };

struct letter {
    int from, tag;
    struct reader body; /* valid until the next transport_receive; sends may come in between */
};

/* In a worker, over a direct route. It may block until the receiver reads, or until the end of a receiver
 * that transport_watch_peer has named. What is sent to a dead task is dropped. */
void transport_send(int to, int tag, const void *data, size_t size);
/* Does not wait. A worker ends here once its daemon or the master is gone. */
bool transport_receive(struct letter *letter);
/* After transport_receive has found nothing: until a letter may have come, `descriptor` is readable, or the
 * time is up. Says whether it is readable. */
bool transport_sleep(int descriptor, double seconds);
/* Lets the end of that task release a send that is blocked on it. Naming one again costs nothing. */
void transport_watch_peer(int tid);

#endif
