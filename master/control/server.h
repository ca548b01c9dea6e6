/* The master's end of the control socket, which client.h describes. The socket is its owner's alone. */
#ifndef MASTER_CONTROL_SERVER_H
#define MASTER_CONTROL_SERVER_H

#include <event2/event.h>
#include <jansson.h>

#include "common/bytes.h"
#include "common/error.h"

/* In a run's folder. A status that has not ended, where no master holds the lock, was interrupted. */
#define STATUS_FILE "status.json"
#define SOCKET_FILE "control.sock"

struct control_server;

/* Borrows `request`. Tickets are positive and not used again. */
typedef void control_handler(void *context, int ticket, json_t *request);

/* The caller holds the folder's lock. From now on the process ignores SIGPIPE. */
struct control_server *control_serve(const char *folder, struct event_base *base, control_handler *handler,
                                     void *context, struct error *err);
/* Takes over `reply`, and adds "size" to it if there is a payload. Never blocks. The asker may be gone. */
void control_reply(struct control_server *server, int ticket, json_t *reply, const struct bytes *payload);
/* Sends what replies it can without waiting long, and removes the socket. Accepts NULL. */
void control_close(struct control_server *server);

#endif
