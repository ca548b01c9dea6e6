/* A small real run, which alone shows that workers reach each other and that the hosts compute the same bits.
 */
#ifndef MASTER_DOCTOR_TRIAL_H
#define MASTER_DOCTOR_TRIAL_H

#include "common/error.h"

/* Compares a run of that many tasks with one of a single task on this machine. `hostfile` may be NULL. */
bool trial_run(const char *hostfile, int tasks, struct error *err);

#endif
