#include "tests/support/rig.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>

#include "common/memory.h"
#include "worker/team/membership.h"

struct crew {
    struct board *board;
    int tasks, *slots;
    atomic_bool failed;
    bool (*body)(struct team *team, void *context);
    void *context;
};

struct hand {
    struct crew *crew;
    int self;
    struct mail *mail;
    pthread_t thread;
};

static void listen_for_failure(void *context, int bell, double seconds)
{
    struct hand *member = context;
    if (poll(&(struct pollfd){.fd = bell, .events = POLLIN}, 1, (int)(seconds * 1000)) > 0)
        board_silence_bell(bell);
    if (member->crew->failed)
        mail_interrupt(member->mail);
}

static void *run_member(void *context)
{
    struct hand *member = context;
    struct crew *crew = member->crew;
    mail_begin_epoch(member->mail, 1, member->self, crew->tasks, crew->slots, false);
    struct team *team = team_new(member->mail, member->self, crew->tasks);
    if (!crew->body(team, crew->context))
        crew->failed = true;
    for (int to = 0; to < crew->tasks; to++)
        while (mail_has_backlog(member->mail, to) && mail_wait(member->mail, to))
            continue;
    team_free(team);
    return NULL;
}

bool rig_team(int tasks, bool (*body)(struct team *team, void *context), void *context)
{
    struct error err;
    struct crew crew = {board_create(&err), tasks, allocate(tasks, sizeof(int)), .body = body,
                        .context = context};
    struct hand *members = allocate(tasks, sizeof *members);
    REQUIRE(crew.board != NULL);
    for (int task = 0; task < tasks; task++) {
        struct outside outside = {.context = &members[task], .listen = listen_for_failure};
        members[task] =
            (struct hand){.crew = &crew, .self = task, .mail = mail_new(crew.board, task, outside)};
        crew.slots[task] = task;
    }
    for (int task = 0; task < tasks; task++)
        REQUIRE(pthread_create(&members[task].thread, NULL, run_member, &members[task]) == 0);
    for (int task = 0; task < tasks; task++)
        pthread_join(members[task].thread, NULL);
    for (int task = 0; task < tasks; task++)
        mail_free(members[task].mail);
    free(members);
    free(crew.slots);
    board_free(crew.board);
    return !crew.failed;
}

struct task_result {
    struct state state;
    struct columns atoms, shown;
    struct thermo thermo;
    int64_t tally[TALLY_COUNT];
    struct error err;
};

struct rig_job {
    struct rig_run *run;
    struct layout layout;
    struct task_result *results;
};

static void ignore_warning(void *listener, const char *text)
{
    (void)listener;
    (void)text;
}

static bool run_engine(struct team *team, void *context)
{
    struct rig_job *rig = context;
    const struct rig_run *run = rig->run;
    struct task_result *own = &rig->results[team_self(team)];
    struct engine_setup setup = {.job = run->job,
                                 .state = &own->state,
                                 .layout = &rig->layout,
                                 .team = team,
                                 .simd = run->simd,
                                 .tally = own->tally,
                                 .warn = ignore_warning};
    state_copy(&own->state, run->state);
    if (team_self(team) == 0)
        columns_copy(&own->atoms, run->atoms);
    else
        columns_append(&own->atoms, run->atoms, NULL, 0);
    if (!team_deal_by_position(team, &own->atoms, &rig->layout, &own->state.box))
        return false;
    struct engine *engine = run->kind->open(&setup, &own->atoms, &own->err);
    if (engine == NULL)
        return false;
    bool ok = true;
    for (int64_t left = run->steps; ok && left > 0 && !state_stage_is_over(&own->state, run->job); left--) {
        ok = run->kind->advance(engine, left == 1 ? run->view | VIEW_THERMO : 0, &own->err);
        own->state.step++;
    }
    ok = ok && run->kind->measure(engine, &own->thermo, &own->err) &&
         (run->view == 0 || run->kind->export(engine, run->view, &own->shown, &own->err)) &&
         run->kind->export(engine, VIEW_CHECKPOINT, &own->atoms, &own->err);
    run->kind->close(engine);
    return ok;
}

static void move_rows(struct columns *to, struct columns *from)
{
    struct bytes block = {0};
    columns_encode(from, 0, from->rows, &block);
    struct reader in = reader_of(block.data, block.size);
    REQUIRE(columns_decode(to, &in));
    bytes_free(&block);
    columns_free(from);
}

static void cut_evenly(struct layout *layout, const struct rig_run *run)
{
    struct bytes samples = {0};
    double share[MAX_TASKS];
    for (int task = 0; task < run->tasks; task++)
        share[task] = 1;
    layout_sample(run->atoms, &run->state->box, 1 + (int64_t)run->atoms->rows / 50000, &samples);
    layout_cut(layout, run->tasks, share, (struct sample *)samples.data, samples.size / sizeof(struct sample),
               &run->state->box);
    bytes_free(&samples);
}

bool rig_run(struct rig_run *run)
{
    struct rig_job rig = {.run = run, .results = allocate(run->tasks, sizeof *rig.results)};
    cut_evenly(&rig.layout, run);
    bool ok = rig_team(run->tasks, run_engine, &rig);
    if (ok) {
        state_copy(run->state, &rig.results[0].state);
        run->thermo = rig.results[0].thermo;
        columns_free(run->atoms);
        columns_free(&run->shown);
    }
    for (struct task_result *result = rig.results; result < rig.results + run->tasks; result++) {
        if (ok) {
            move_rows(run->atoms, &result->atoms);
            move_rows(&run->shown, &result->shown);
        } else if (result->err.text[0] != '\0') {
            run->err = result->err;
        }
        for (int i = 0; i < TALLY_COUNT; i++)
            run->tally[i] += result->tally[i];
        columns_free(&result->atoms);
        columns_free(&result->shown);
        state_free(&result->state);
    }
    atoms_sort_by_id(run->atoms);
    atoms_sort_by_id(&run->shown);
    free(rig.results);
    return ok;
}
