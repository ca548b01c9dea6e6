/* A look at the atoms of a live run, for the dashboard. */
#include <math.h>

#include "common/clock.h"
#include "master/control/fields.h"
#include "master/run/records/json.h"
#include "master/run/run.h"

/* What one costs, and the share of the run's time that they may take. */
static const double SECONDS_AN_ATOM = 10e-9, SECONDS_A_SHOWN_ATOM = 100e-9, STEPS_FOR_ENERGY = 2,
                    SHARE = 0.01;
/* A client waits 5 s. */
static const double LONGEST_PAUSE = 3;
static const double MOST_SHOWN = 1e6;

void peek_ask(struct run *run, int ticket, const json_t *request)
{
    struct peek *peek = &run->peek;
    if (!requests_queue(run, &peek->askers, ticket))
        return;
    peek->most_atoms = (int64_t)fmax(1, fmin(number_in(request, "atoms"), MOST_SHOWN));
    peek->energy |= json_is_true(json_object_get(request, "energy"));
    peek_tick(run);
}

void peek_tick(struct run *run)
{
    const struct coordinator *c = run->coordinator;
    struct peek *peek = &run->peek;
    if (peek->askers.count == 0 || c->phase != PHASE_STEPPING ||
        (peek->epoch == c->epoch && peek->parts_awaited > 0) || clock_now() < peek->due_at)
        return;
    int64_t thinning = (run->input.job.atom_count + peek->most_atoms - 1) / peek->most_atoms;
    int64_t order = GATE_PEEK | (peek->energy ? GATE_PEEK_ENERGY : 0) |
                    (thinning < MOST_THINNING ? thinning : MOST_THINNING) << PEEK_SHIFT;
    columns_free(&peek->atoms);
    peek->epoch = c->epoch;
    peek->parts_awaited = c->tables.task_count;
    run_send(run, c->assignment.members[0].tid, TAG_ORDER, &order, 1);
}

static double cost_of_peek(const struct run *run)
{
    const struct peek *peek = &run->peek;
    double rate = run->figures.steps_per_second;
    return SECONDS_AN_ATOM * (double)run->input.job.atom_count / run->intake.tasks +
           SECONDS_A_SHOWN_ATOM * (double)peek->atoms.rows +
           (peek->energy && rate > 0 ? STEPS_FOR_ENERGY / rate : 0);
}

void peek_take_part(struct run *run, struct reader *body)
{
    struct peek *peek = &run->peek;
    struct box box;
    int64_t step = get_i64(body);
    double time = get_f64(body);
    box_decode(&box, body);
    REQUIRE(columns_decode(&peek->atoms, body));
    if (--peek->parts_awaited > 0)
        return;
    struct bytes picture = {0};
    box_encode(&box, &picture);
    columns_encode(&peek->atoms, 0, peek->atoms.rows, &picture);
    while (peek->askers.count > 0) {
        json_t *reply = json_object();
        set_count(reply, "step", step);
        set_real(reply, "time", time);
        control_reply(run->control, peek->askers.tickets[--peek->askers.count], reply, &picture);
    }
    peek->due_at = clock_now() + fmin(cost_of_peek(run) / SHARE, LONGEST_PAUSE);
    peek->energy = false;
    bytes_free(&picture);
    columns_free(&peek->atoms);
}
