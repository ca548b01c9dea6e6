/* The tasks of the simulated cluster, which keep and drop pieces of snapshots as worker/task does. */
#include "tests/support/world.h"

enum { STEPS_A_ROUND = 12 };

static struct world_worker *member(struct world *world, int number)
{
    return &world->workers[world->epoch.assignment.members[number].tid - 1];
}

static void announce(struct world *world, struct coordinator_event event)
{
    event.epoch = world->epoch.assignment.epoch;
    event.step = event.kind == EVENT_SAVED ? event.step : world->epoch.step;
    event.last_step = world->last_step;
    world_post(world, event, NONE);
}

static const struct world_piece *find_piece(const struct world_worker *worker, int64_t snapshot, int task)
{
    for (const struct world_piece *piece = worker->pieces; piece < worker->pieces + worker->piece_count;
         piece++)
        if (piece->snapshot == snapshot && piece->task == task)
            return piece;
    return NULL;
}

static void add_piece(struct world *world, int holder, struct world_piece piece)
{
    struct world_worker *worker = member(world, holder);
    HOLDS(world, worker->piece_count < WORLD_PIECES);
    worker->pieces[worker->piece_count++] = piece;
}

/* Those from `first` to `last`, but for two. */
static void drop_pieces(struct world *world, int members, int64_t first, int64_t last, int64_t spared,
                        int64_t also_spared)
{
    for (int number = 0; number < members; number++) {
        struct world_worker *worker = member(world, number);
        for (int i = worker->piece_count - 1; i >= 0; i--) {
            int64_t snapshot = worker->pieces[i].snapshot;
            if (snapshot >= first && snapshot <= last && snapshot != spared && snapshot != also_spared)
                worker->pieces[i] = worker->pieces[--worker->piece_count];
        }
    }
}

static void check_tables(struct world *world, const struct assignment *assignment)
{
    const struct tables *tables = &world->c->tables;
    int listed = 0;
    HOLDS(world, tables->task_count == assignment->layout.tasks && tables->task_count <= WORLD_TASKS);
    for (int host = 0; host < tables->host_count; host++)
        for (int i = 0; i < tables->hosts[host].task_count; i++, listed++)
            HOLDS(world,
                  tables->hosts[host].usable && tables->tasks[tables->hosts[host].tasks[i]].host == host);
    HOLDS(world, listed == tables->task_count);
    for (int task = 0; task < tables->task_count; task++) {
        int holder = assignment->holder[task], host = member(world, task)->host;
        HOLDS(world,
              tables->tasks[task].tid == assignment->members[task].tid && tables->tasks[task].host == host);
        HOLDS(world, holder != task && (holder == NO_HOLDER) == (tables->task_count == 1));
        HOLDS(world,
              tables->hosts[host].task_count == tables->task_count || member(world, holder)->host != host);
    }
    for (int one = 0; one < assignment->member_count; one++) {
        HOLDS(world, !member(world, one)->written_off);
        for (int other = 0; other < one; other++)
            HOLDS(world, member(world, one) != member(world, other));
    }
}

static void assign(struct world *world)
{
    struct world_epoch *epoch = &world->epoch;
    const struct assignment *assignment = &world->c->assignment;
    int64_t reached = epoch->step;
    HOLDS(world, assignment->epoch > epoch->assignment.epoch);
    *epoch = (struct world_epoch){.assignment = *assignment, .phase = TEAM_OPENING, .step = world->disk_step};
    check_tables(world, assignment);
    HOLDS(world, (assignment->snapshot == FROM_DISK) == (assignment->piece_count == 0));
    for (int task = 0; task < assignment->piece_count; task++) {
        const struct world_piece *piece =
            find_piece(member(world, assignment->giver[task]), assignment->snapshot, task);
        HOLDS(world, piece != NULL && (task == 0 || piece->step == epoch->step));
        epoch->step = piece->step;
    }
    /* Else rows would be missing, or a checkpoint would count rows that were cut. */
    HOLDS(world,
          epoch->step <= world->written && epoch->step >= world->disk_step && epoch->step == world->c->step);
    world->written = epoch->step;
    world->rollbacks += epoch->step < reached;
    drop_pieces(world, assignment->member_count, 0, INT64_MAX, assignment->snapshot, assignment->spared);
}

static bool all_alive(struct world *world, int members)
{
    for (int number = 0; number < members; number++)
        if (!member(world, number)->alive)
            return false;
    return true;
}

void world_perform_in_epoch(struct world *world, const struct action *action)
{
    struct world_epoch *epoch = &world->epoch;
    int tasks = epoch->assignment.layout.tasks;
    HOLDS(world, action->kind == ACTION_ASSIGN || epoch->assignment.epoch == world->c->epoch);
    HOLDS(world,
          action->kind == ACTION_ASSIGN || action->kind == ACTION_ORDER || epoch->phase == TEAM_HOLDING);
    if (action->kind == ACTION_ASSIGN) {
        assign(world);
    } else if (action->kind == ACTION_ORDER) {
        epoch->orders =
            (action->gate & GATE_RELEASE ? (uint32_t)epoch->orders : epoch->orders) | action->gate;
    } else if (action->kind == ACTION_SAVE_HELD && all_alive(world, tasks)) {
        announce(world,
                 (struct coordinator_event){.kind = EVENT_SAVED, .number = epoch->held, .step = epoch->step});
    } else if (action->kind == ACTION_PROCEED) {
        epoch->orders &= ~(uint64_t)(GATE_REPLICATE | GATE_SAVE | GATE_HOLD);
        epoch->phase = epoch->step == world->last_step ? TEAM_CLOSING : TEAM_STEPPING;
        drop_pieces(world, tasks, epoch->held, epoch->held, 0, 0);
        if (epoch->phase == TEAM_CLOSING)
            drop_pieces(world, tasks, 0, INT64_MAX, 0, 0);
    }
}

void world_hear_of_epoch(struct world *world, const struct coordinator_event *event)
{
    if (event->kind == EVENT_SAVED)
        world->disk_step = event->step;
    else
        world->written = event->step;
}

static int64_t take_snapshot(struct world *world, uint64_t gate)
{
    struct world_epoch *epoch = &world->epoch;
    int64_t number = snapshot_number(epoch->assignment.epoch, ++epoch->snapshots);
    HOLDS(world, epoch->copying == 0 && epoch->saving == 0);
    for (int task = 0; task < epoch->assignment.layout.tasks; task++)
        add_piece(world, task, (struct world_piece){number, epoch->step, task});
    announce(world, (struct coordinator_event){.kind = EVENT_SNAPSHOT, .number = number, .gate = gate});
    epoch->copying = gate & GATE_REPLICATE ? number : 0;
    epoch->saving = gate & GATE_SAVE ? number : 0;
    epoch->saving_step = epoch->step;
    return number;
}

static void move_snapshots(struct world *world, bool all)
{
    struct world_epoch *epoch = &world->epoch;
    if (epoch->saving != 0 && (all || world_pick(world, 3) == 0)) {
        announce(world, (struct coordinator_event){
                            .kind = EVENT_SAVED, .number = epoch->saving, .step = epoch->saving_step});
        epoch->saving = 0;
    }
    if (epoch->copying != 0 && (all || world_pick(world, 3) == 0)) {
        for (int task = 0; task < epoch->assignment.layout.tasks; task++)
            if (epoch->assignment.holder[task] != NO_HOLDER)
                add_piece(world, epoch->assignment.holder[task],
                          (struct world_piece){epoch->copying, epoch->saving_step, task});
        announce(world, (struct coordinator_event){.kind = EVENT_REPLICA, .number = epoch->copying});
        epoch->copying = 0;
    }
}

static void take_step(struct world *world)
{
    struct world_epoch *epoch = &world->epoch;
    int tasks = epoch->assignment.layout.tasks;
    uint64_t gate = epoch->orders;
    epoch->orders = 0;
    epoch->step++;
    gate |= (epoch->step == world->last_step ? GATE_END : 0) |
            (epoch->step >= epoch->assignment.goal_step ? GATE_GOAL : 0) |
            (world->keep_every > 0 && epoch->step % world->keep_every == 0 ? GATE_KEEP : 0);
    uint64_t reasons = gate & (GATE_HOLD | GATE_END | GATE_GOAL | GATE_KEEP);
    if (gate & GATE_RELEASE)
        drop_pieces(world, tasks, 0, snapshot_number(epoch->assignment.epoch, gate >> RELEASE_SHIFT) - 1, 0,
                    0);
    move_snapshots(world, reasons != 0);
    announce(world, (struct coordinator_event){.kind = EVENT_PROGRESS});
    if (reasons != 0) {
        epoch->held = take_snapshot(world, reasons | GATE_HOLD);
        epoch->phase = TEAM_HOLDING;
        announce(world, (struct coordinator_event){.kind = EVENT_HELD});
        return;
    }
    for (int task = 0; epoch->step % STEPS_A_ROUND == 0 && task < tasks; task++)
        announce(world, (struct coordinator_event){.kind = EVENT_LOAD, .task = task});
    if (gate & (GATE_REPLICATE | GATE_SAVE))
        take_snapshot(world, gate & (GATE_REPLICATE | GATE_SAVE));
}

void world_advance_tasks(struct world *world)
{
    struct world_epoch *epoch = &world->epoch;
    if (!all_alive(world, epoch->phase == TEAM_OPENING ? epoch->assignment.member_count
                                                       : epoch->assignment.layout.tasks))
        return;
    if (epoch->phase == TEAM_OPENING) {
        announce(world, (struct coordinator_event){.kind = EVENT_STEPPING});
        epoch->phase = epoch->step == world->last_step ? TEAM_CLOSING : TEAM_STEPPING;
        if (epoch->assignment.snapshot != FROM_DISK)
            take_snapshot(world, GATE_REPLICATE);
    } else if (epoch->phase == TEAM_STEPPING) {
        take_step(world);
    } else if (epoch->phase == TEAM_CLOSING) {
        announce(world, (struct coordinator_event){.kind = EVENT_FINISHED});
        epoch->phase = TEAM_IDLE;
    }
}
