/* When snapshots are taken, when they count, and what follows a hold. */
#include <inttypes.h>
#include <math.h>

#include "master/coordinator/internal.h"

static const double REPLICA_SHARE = 0.005, SHORTEST_REPLICA_INTERVAL = 0.1;
static const double SAVE_SHARE = 0.005, LONGEST_SAVE_INTERVAL = 300, ASSUMED_SECONDS_BETWEEN_FAULTS = 3600;

const struct snapshot *newest_snapshot(const struct coordinator *c)
{
    const struct snapshot *newest = c->held.number > c->replica.number ? &c->held : &c->replica;
    return newest->number != 0 && newest->number >= c->disk_number ? newest : NULL;
}

void forget_holder(struct snapshot *snapshot, int worker)
{
    for (int piece = 0; snapshot->number != 0 && piece < snapshot->pieces; piece++) {
        int *holders = snapshot->holders[piece];
        for (int copy = 0; copy < 2; copy++)
            if (holders[copy] == worker)
                holders[copy] = NONE;
        if (holders[0] == NONE && holders[1] == NONE)
            snapshot->number = 0;
    }
}

static bool is_replay(const struct coordinator *c)
{
    return c->policy.goal_step != NO_STEP;
}

/* Young and Daly's rule, over the faults that replicas did not cover. */
static double save_interval(const struct coordinator *c)
{
    if (c->policy.checkpoint_every > 0)
        return c->policy.checkpoint_every;
    if (c->disk_recoveries > 0)
        return fmin(sqrt(2 * c->save_seconds * (c->now - c->started_at) / c->disk_recoveries),
                    LONGEST_SAVE_INTERVAL);
    return fmin(
        fmax(sqrt(2 * c->save_seconds * ASSUMED_SECONDS_BETWEEN_FAULTS), c->save_seconds / SAVE_SHARE),
        LONGEST_SAVE_INTERVAL);
}

static bool save_is_due(const struct coordinator *c)
{
    return !is_replay(c) && c->now - c->saved_at >= save_interval(c);
}

static bool replica_is_due(const struct coordinator *c)
{
    return c->tables.task_count > 1 &&
           c->now - c->replica_at >= fmax(SHORTEST_REPLICA_INTERVAL, c->replica_seconds / REPLICA_SHARE);
}

bool audit_is_due(const struct coordinator *c)
{
    return c->policy.verify > 0 &&
           (double)c->audit.steps_done <= c->policy.verify * (double)(c->step - c->first_step);
}

static void order(struct coordinator *c, uint64_t gate)
{
    act(c, ACTION_ORDER)->gate = gate;
    c->awaited |= gate & (GATE_REPLICATE | GATE_SAVE | GATE_HOLD);
}

void order_next_gate(struct coordinator *c, bool staffed)
{
    /* An audit ends by itself, and nothing in it may count before it is confirmed. */
    if (c->awaited & GATE_HOLD || c->audit.running)
        return;
    /* A hold finishes whatever is on its way. */
    if (c->stopping || (c->plan_is_new && staffed) || audit_is_due(c))
        order(c, GATE_HOLD);
    else if (c->awaited != 0)
        return;
    else if (save_is_due(c))
        order(c, GATE_SAVE | (c->tables.task_count > 1 ? GATE_REPLICATE : 0));
    else if (replica_is_due(c))
        order(c, GATE_REPLICATE);
}

void on_snapshot(struct coordinator *c, event_in event)
{
    struct snapshot *taken = &c->taken;
    taken->number = event->number;
    taken->step = c->step = event->step;
    taken->pieces = c->tables.task_count;
    for (int task = 0; task < taken->pieces; task++) {
        int holder = event->gate & GATE_REPLICATE ? c->assignment.holder[task] : NO_HOLDER;
        taken->holders[task][0] = c->task_worker[task];
        taken->holders[task][1] = holder != NO_HOLDER ? c->task_worker[holder] : NONE;
    }
    c->taken_gate = event->gate;
    if (event->gate & GATE_HOLD) {
        c->phase = PHASE_HOLDING;
        c->frozen_at = c->now - event->seconds;
    }
}

static void release_before(struct coordinator *c, int64_t number)
{
    c->held.number = 0;
    if (c->replica.number < number)
        c->replica.number = 0;
    order(c, GATE_RELEASE | (uint64_t)(uint32_t)number << RELEASE_SHIFT);
}

static void note_safe(struct coordinator *c, int64_t step)
{
    if (step <= c->safe_step)
        return;
    c->safe_step = step;
    c->futile_epochs = 0;
}

void on_replica(struct coordinator *c, event_in event)
{
    REQUIRE(event->number == c->taken.number);
    c->replica = c->taken;
    note_safe(c, c->replica.step);
    c->replica_at = c->now;
    c->replica_seconds = event->seconds;
    c->awaited &= ~(uint64_t)GATE_REPLICATE;
    release_before(c, event->number);
}

static void leave_hold(struct coordinator *c)
{
    int chosen[MAX_TASKS];
    c->awaited = 0;
    if (c->taken_gate & GATE_END) {
        c->replica.number = c->held.number = 0; /* the tasks free them to make room */
        c->phase = PHASE_CLOSING;
        act(c, ACTION_PROCEED);
    } else if (c->stopping && c->disk_number == c->taken.number) {
        act_end(c, STATUS_STOPPED, "stopped");
    } else if (c->assignment.trail || audit_is_due(c) || (c->plan_is_new && staff_plan(c, chosen))) {
        c->held = c->taken;
        note_safe(c, c->held.step);
        end_epoch(c);
    } else {
        c->phase = PHASE_STEPPING;
        act(c, ACTION_PROCEED);
    }
}

void on_saved(struct coordinator *c, event_in event)
{
    c->disk_number = event->number;
    c->disk_step = event->step;
    note_safe(c, event->step);
    c->saved_at = c->now;
    c->save_seconds = event->seconds;
    c->awaited &= ~(uint64_t)GATE_SAVE;
    if (c->phase == PHASE_SAVING)
        leave_hold(c);
    else if (c->tables.task_count == 1)
        release_before(c, event->number + 1);
}

/* False if the stretch has to be computed again. */
static bool pass_audit(struct coordinator *c, event_in event)
{
    int hosts[MAX_TASKS];
    for (int task = 0; task < c->tables.task_count; task++)
        hosts[task] = c->tables.tasks[task].host;
    int64_t start = c->audit.start;
    struct finding finding =
        audit_judge(&c->audit, event->trails, hosts, c->tables.task_count, c->step, c->now - c->stepping_at);
    if (finding.faulty_host != NONE) {
        act_record(c, "mismatch", "%s computed a wrong result between steps %" PRId64 " and %" PRId64,
                   host_name(c, finding.faulty_host), start, c->step)
            ->host = finding.faulty_host;
        ban_host(c, finding.faulty_host, "it computes wrongly");
    }
    if (finding.outcome == AUDIT_HOPELESS)
        act_end(c, STATUS_FAILED,
                "steps %" PRId64 " to %" PRId64 " keep coming out differently, and no host can be "
                "singled out; resume with each host alone to find the faulty one",
                start, c->step);
    else if (finding.outcome == AUDIT_AGAIN)
        end_epoch(c);
    return finding.outcome == AUDIT_PASSED;
}

void on_held(struct coordinator *c, event_in event)
{
    if (c->audit.running && !pass_audit(c, event))
        return;
    if (is_replay(c) && (c->stopping || c->taken_gate & (GATE_GOAL | GATE_END))) {
        act_end(c, c->stopping ? STATUS_STOPPED : STATUS_FINISHED, "replayed");
    } else if (!is_replay(c) && (c->taken_gate & (GATE_KEEP | GATE_END) || c->stopping ||
                                 (c->assignment.trail && save_is_due(c)))) {
        c->phase = PHASE_SAVING;
        act(c, ACTION_SAVE_HELD);
    } else {
        leave_hold(c);
    }
}
