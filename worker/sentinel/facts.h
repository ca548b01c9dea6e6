/* What this host has to offer. */
#ifndef WORKER_SENTINEL_FACTS_H
#define WORKER_SENTINEL_FACTS_H

#include "common/machine.h"

/* All but the pids. Takes about a millisecond. */
struct host_facts measure_host(void);

#endif
