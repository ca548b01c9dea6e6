/* The four things that steadmd-worker can be. Each gets the arguments after its name, as main.c lists them.
 */
#ifndef WORKER_SENTINEL_MODES_H
#define WORKER_SENTINEL_MODES_H

#include "common/machine.h"

[[noreturn]] void be_keeper(char **arguments);
[[noreturn]] void be_errand(char **arguments);
[[noreturn]] void be_sentinel(char **arguments);
[[noreturn]] void be_task(char **arguments);

int number_argument(const char *text);
/* For a process that PVM has spawned. It ends with its daemon, and with the task that it serves. Gives its
 * tid. */
int join_as_spawned(enum transport_role role, int served);

#endif
