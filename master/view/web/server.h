/* The dashboard's HTTP server. One event loop talks to the browsers. Each question is answered by a thread
 * of its own, so that a slow command or a large file holds up nothing else. */
#ifndef MASTER_VIEW_WEB_SERVER_H
#define MASTER_VIEW_WEB_SERVER_H

#include "common/error.h"

struct server;

/* Listens on 127.0.0.1; port 0 is any free one. The server lasts as long as the process. */
struct server *server_start(const char *folder, int port, struct error *err);
/* With the token. */
const char *server_address(const struct server *server);
/* Returns only if the event loop fails. */
void server_serve(struct server *server);

#endif
