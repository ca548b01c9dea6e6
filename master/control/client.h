/* Talks to the master of a live run, through the socket in its folder. A request is one line of JSON, and
 * so is the reply; a reply with "size" is followed by that many bytes.
 *
 *   {"command": "status"}                              the object of `steadmd status --json`
 *   {"command": "stop"}                                answered when the run has ended
 *   {"command": "inject", "fault": "kill-task:1"}
 *   {"command": "migrate", "task": 1, "host": "host2"} this and the next two are answered when done
 *   {"command": "add-host", "line": "..."}             without "line", one more local host
 *   {"command": "drain", "host": "host2"}
 *   {"command": "peek", "atoms": 200000, "energy": false}
 *
 * `peek` gives at most about that many atoms, the same ones each time. The reply has "step" and "time"; its
 * bytes are box_encode's, then one block of columns: id, species, position and velocity, "task" (I32), and
 * diameter and energy if there are any. The master paces peeks, so that they cost the run about 1%.
 *
 * Any other reply is {"message": TEXT}, or {"error": TEXT, "exit": STATUS}. */
#ifndef MASTER_CONTROL_CLIENT_H
#define MASTER_CONTROL_CLIENT_H

#include <jansson.h>

#include "common/bytes.h"
#include "common/error.h"

/* A connected socket, or -1 when no run is live there. */
int control_connect(const char *folder, struct error *err);
/* Blocks, but for `status` and `peek` no longer than 5 s. Takes over `request`. NULL when no master answers.
 * `payload` is replaced, and may be NULL. */
json_t *control_ask(const char *folder, json_t *request, struct bytes *payload, struct error *err);
/* The same on a connected socket, which stays open for further requests. */
json_t *control_exchange(int connection, json_t *request, struct bytes *payload, struct error *err);
/* From the master if it lives, else from the folder. NULL if that is no run's folder. */
json_t *control_status(const char *folder, struct error *err);

#endif
