/* All that the future depends on, apart from the job and the atoms. Every task holds the same. */
#ifndef COMMON_STATE_H
#define COMMON_STATE_H

#include "common/box.h"
#include "common/job.h"

struct state {
    int64_t step;
    int stage;           /* counts from 0 */
    int64_t stage_start; /* the step at which it began */
    double stage_start_time;
    bool stage_done;   /* an engine sets it to end the stage early, as when a minimisation has converged */
    bool started;      /* step 0's output is written */
    bool thermo_fresh; /* the last thermo row is of this step and stage */
    struct box box;
    /* An engine's own, through columns_values(). The second is emptied when a stage begins. */
    struct columns run_values, stage_values;
};

void state_free(struct state *state);
void state_copy(struct state *to, const struct state *from);
double state_time(const struct state *state, const struct job *job);
bool state_stage_is_over(const struct state *state, const struct job *job);
/* The step at which the run ends, if no stage from now on ends early. */
int64_t state_last_step(const struct state *state, const struct job *job);

/* Covers every bit, and adds to atoms_digest. */
uint64_t state_digest(const struct state *state);

void state_encode(const struct state *state, struct bytes *out);
bool state_decode(struct state *state, struct reader *in);

#endif
