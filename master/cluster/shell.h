/* The command that starts a host's keeper: through sh on this machine, and through ssh on another. */
#ifndef MASTER_CLUSTER_SHELL_H
#define MASTER_CLUSTER_SHELL_H

#include <netinet/in.h>

#include "master/cluster/hostfile.h"

/* Its words, ended by NULL. `program` is where steadmd-worker is on this machine. */
char **shell_command(const struct host_entry *host, bool is_local, const char *program);
void shell_command_free(char **command);
/* What to add to the last line that such a command has printed before it failed; may be "". */
const char *shell_remedy(const char *complaint);
/* The IPv4 address that ssh would call: its own configuration may make the name an alias. It may block. */
bool shell_address_of(const struct host_entry *host, struct in_addr *address);

#endif
