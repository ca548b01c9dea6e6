#include "common/state.h"

#include <xxhash.h>

enum { STAGE_DONE = 1, STARTED = 2, THERMO_FRESH = 4 };

void state_free(struct state *state)
{
    columns_free(&state->run_values);
    columns_free(&state->stage_values);
}

void state_copy(struct state *to, const struct state *from)
{
    struct state copy = *from;
    copy.run_values = to->run_values;
    copy.stage_values = to->stage_values;
    columns_copy(&copy.run_values, &from->run_values);
    columns_copy(&copy.stage_values, &from->stage_values);
    *to = copy;
}

double state_time(const struct state *state, const struct job *job)
{
    const struct stage *stage = &job->stages[state->stage];
    double timestep = stage->type == STAGE_MINIMIZE ? 0 : stage->timestep;
    return state->stage_start_time + (double)(state->step - state->stage_start) * timestep;
}

bool state_stage_is_over(const struct state *state, const struct job *job)
{
    return state->stage_done || state->step - state->stage_start >= job->stages[state->stage].steps;
}

int64_t state_last_step(const struct state *state, const struct job *job)
{
    int64_t last = state->stage_done ? state->step : state->stage_start + job->stages[state->stage].steps;
    for (int stage = state->stage + 1; stage < job->stage_count; stage++)
        last += job->stages[stage].steps;
    return last;
}

uint64_t state_digest(const struct state *state)
{
    struct bytes encoded = {0};
    state_encode(state, &encoded);
    uint64_t digest = XXH3_64bits(encoded.data, encoded.size);
    bytes_free(&encoded);
    return digest;
}

void state_encode(const struct state *state, struct bytes *out)
{
    put_i64(out, state->step);
    put_i32(out, state->stage);
    put_i64(out, state->stage_start);
    put_f64(out, state->stage_start_time);
    put_i32(out,
            state->stage_done * STAGE_DONE | state->started * STARTED | state->thermo_fresh * THERMO_FRESH);
    box_encode(&state->box, out);
    columns_encode_values(&state->run_values, out);
    columns_encode_values(&state->stage_values, out);
}

bool state_decode(struct state *state, struct reader *in)
{
    state->step = get_i64(in);
    state->stage = get_i32(in);
    state->stage_start = get_i64(in);
    state->stage_start_time = get_f64(in);
    int32_t flags = get_i32(in);
    state->stage_done = flags & STAGE_DONE;
    state->started = flags & STARTED;
    state->thermo_fresh = flags & THERMO_FRESH;
    box_decode(&state->box, in);
    state_free(state);
    return columns_decode(&state->run_values, in) && columns_decode(&state->stage_values, in);
}
