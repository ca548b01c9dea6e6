/* The usual part of the virial (readings.c), in vectors. */
#ifndef WORKER_FORCES_VIRIAL_H
#define WORKER_FORCES_VIRIAL_H

#include "worker/forces/patch.h"

/* Adds place x force, modulo 2^128, for every cluster that has no wide force. Returns false, with `sum`
 * spoilt, if a place is too far from zero for this method. */
typedef bool virial_kernel(const struct patch *patch, unsigned __int128 sum[6]);

#endif
