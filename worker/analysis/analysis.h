/* Samples for rdf.csv, msd.csv and profile.csv. They work on exported atoms, so they serve either engine.
 * All tasks call together. Task 0's `payload` is then a report's, and is the same on every layout. */
#ifndef WORKER_ANALYSIS_ANALYSIS_H
#define WORKER_ANALYSIS_ANALYSIS_H

#include "worker/engine.h"

/* Before a stage's engine first opens: adds, resets or removes the columns that the stage's samples need.
 * `atoms` is a VIEW_CHECKPOINT, and `now` the same rows as a VIEW_ATOMS. */
void analysis_begin_stage(const struct engine_setup *setup, struct columns *atoms, const struct columns *now);

/* An atom may lie a little outside its task's brick. These fail as an engine's calls do. */
bool analysis_rdf(const struct engine_setup *setup, const struct columns *atoms, struct bytes *payload,
                  struct error *err);
bool analysis_msd(const struct engine_setup *setup, const struct columns *atoms, struct bytes *payload,
                  struct error *err);
bool analysis_profile(const struct engine_setup *setup, const struct columns *atoms, struct bytes *payload,
                      struct error *err);

#endif
