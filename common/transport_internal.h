/* What the transport's two files share. Nothing else sees PVM's headers. */
#ifndef COMMON_TRANSPORT_INTERNAL_H
#define COMMON_TRANSPORT_INTERNAL_H

#include <stdio.h>

/* After stdio.h, which they need. */
#include <pvm3.h>
#include <pvmproto.h>

#include "common/transport.h"

/* libpvm has no timeouts, and prints what it meets to stderr. In the master, a call between these two is
 * silent, and is ended by closing the socket that it waits for: the receiver's, or for NO_TID the daemon's.
 */
void transport_begin_call(int receiver);
int transport_end_call(int result);
#define GUARDED(call) (transport_begin_call(NO_TID), transport_end_call(call))

const char *transport_complaint(int code);
/* Turns the daemon's request to the hoster into the body of a TAG_DAEMON_WANTED. */
void transport_read_daemon_request(int buffer, int size, struct bytes *out);

static inline int unpack_int(void)
{
    int value = 0;
    pvm_upkint(&value, 1, 1);
    return value;
}

#endif
