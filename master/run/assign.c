/* Begins an epoch: cuts the results back to its checkpoint, tells each member its part, and hands out the job
 * and the atoms. */
#include <fcntl.h>
#include <unistd.h>

#include "master/run/run.h"

static bool has_own_core(const struct coordinator *c, int host)
{
    const struct host_facts *facts = &c->tables.hosts[host].facts;
    int sharing = 0;
    for (const struct hostName *other = c->tables.hosts; other < c->tables.hosts + c->tables.host_count;
         other++)
        sharing += other->facts.machine == facts->machine ? other->task_count : 0;
    return sharing <= facts->cores;
}

void assign_watch(struct run *run, int members)
{
    const struct assignment *assignment = &run->coordinator->assignment;
    int tids[MAX_MEMBERS];
    for (int member = 0; member < members; member++)
        tids[member] = assignment->members[member].tid;
    cluster_watch_members(run->cluster, assignment->epoch, tids, members);
}

static void send_assignments(struct run *run)
{
    struct coordinator *c = run->coordinator;
    struct assignment *assignment = &c->assignment;
    const struct checkpoint *checkpoint = &run->store.kept[0];
    int tasks = assignment->layout.tasks;
    struct bytes letter = {0};
    assignment->job_size = (int64_t)run->encoded_job.size;
    assignment->alert_step = harm_next_step(run);
    for (int self = 0; self < assignment->member_count; self++) {
        assignment->self = self;
        assignment->own_core = has_own_core(c, assignment->members[self].host);
        if (assignment->snapshot == FROM_DISK) {
            assignment->file_begin = checkpoint->offsets[checkpoint->blocks * self / tasks];
            assignment->file_end = checkpoint->offsets[checkpoint->blocks * (self + 1) / tasks];
        }
        letter.size = 0;
        put_i32(&letter, assignment->epoch);
        assignment_encode(assignment, &letter);
        cluster_send(run->cluster, assignment->members[self].tid, TAG_ASSIGN, letter.data, letter.size);
    }
    bytes_free(&letter);
    assign_watch(run, assignment->member_count);
}

static bool go_back(struct run *run, const struct state *state, const struct columns *shape,
                    const struct columns *ledger, struct error *err)
{
    state_copy(&run->coordinator->assignment.state, state);
    columns_copy(&run->coordinator->assignment.shape, shape);
    store_abandon(&run->store);
    return run->results == NULL || results_rewind(run->results, ledger, err);
}

static bool go_back_to_disk(struct run *run, struct error *err)
{
    const struct checkpoint *checkpoint = &run->store.kept[0];
    /* A replay keeps its file, which a live run may have removed by now. */
    if (run->folder != NULL) {
        if (run->checkpoint_file >= 0)
            close(run->checkpoint_file);
        run->checkpoint_file = open(checkpoint->path, O_RDONLY | O_CLOEXEC);
    }
    if (run->checkpoint_file < 0)
        return error_system(err, "cannot open %s", checkpoint->path);
    return go_back(run, &checkpoint->state, &checkpoint->shape, &checkpoint->ledger, err);
}

void assign_epoch(struct run *run)
{
    struct error err;
    if (!run->settled && !harm_check_options(run, &err)) {
        run_end(run, STATUS_BAD_INPUT, err.text);
        return;
    }
    int64_t snapshot = run->coordinator->assignment.snapshot;
    const struct mark *mark = snapshot != FROM_DISK ? mark_find(run, snapshot) : NULL;
    if ((run->settled || run->folder == NULL || folder_settle(run, &err)) &&
        (mark != NULL ? go_back(run, &mark->state, &mark->shape, &mark->ledger, &err)
                      : go_back_to_disk(run, &err)))
        send_assignments(run);
    else
        run_fail(run, &err);
}

void assign_serve_fetch(struct run *run, int tid, struct reader *body)
{
    enum fetch_source source = (enum fetch_source)get_i32(body);
    int64_t offset = get_i64(body), size = get_i64(body);
    REQUIRE(offset >= 0 && size >= 0 && size <= FETCH_BYTES);
    struct error err;
    struct bytes letter = {0};
    put_i32(&letter, run->coordinator->epoch);
    if (source == FETCH_JOB) {
        REQUIRE((size_t)(offset + size) <= run->encoded_job.size);
        put_bytes(&letter, run->encoded_job.data + offset, (size_t)size);
    } else if (pread(run->checkpoint_file, bytes_extend(&letter, (size_t)size), (size_t)size, offset) !=
               size) {
        error_set(&err, "cannot read %s any more", run->store.kept[0].path);
        run_fail(run, &err);
    }
    if (!run->ended)
        cluster_send(run->cluster, tid, TAG_FETCHED, letter.data, letter.size);
    bytes_free(&letter);
}
