#ifndef COMMON_PROTOCOL_H
#define COMMON_PROTOCOL_H

#include "common/layout.h"

/* The members of an epoch are its tasks, then the workers that only hand over a piece of the checkpoint. */
enum { MAX_MEMBERS = 2 * MAX_TASKS, WAITS_FOR_NOBODY = -1, WAITS_FOR_MASTER = -2 };

#endif
