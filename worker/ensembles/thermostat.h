/* Bussi's stochastic rescaling, Langevin's friction and noise, and a Nose-Hoover chain. Each acts once in a
 * few steps, for the whole interval, by a map that keeps the canonical distribution. */
#ifndef WORKER_ENSEMBLES_THERMOSTAT_H
#define WORKER_ENSEMBLES_THERMOSTAT_H

#include "worker/ensembles/system.h"

/* Before each step of a stage that has a thermostat. False if the team was interrupted. */
bool thermostat_act(const struct system *system);

#endif
