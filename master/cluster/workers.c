/* Workers from their spawn to their end. Their sentinel does both; the master only keeps the list. */
#include "common/memory.h"
#include "master/cluster/internal.h"

static const double BIRTH_SECONDS = 20;

struct spawned_worker *worker_with_tid(const struct cluster *cluster, int tid)
{
    for (size_t i = 0; tid != NO_TID && i < cluster->worker_count; i++)
        if (cluster->workers[i].tid == tid)
            return &cluster->workers[i];
    return NULL;
}

static struct spawned_worker *worker_with_ticket(const struct cluster *cluster, int ticket)
{
    for (size_t i = 0; i < cluster->worker_count; i++)
        if (cluster->workers[i].ticket == ticket)
            return &cluster->workers[i];
    return NULL;
}

static void forget(struct cluster *cluster, struct spawned_worker *worker)
{
    if (worker->tid != NO_TID)
        transport_sever(worker->tid);
    watchdog_forget(&cluster->watchdog, worker->tid);
    *worker = cluster->workers[--cluster->worker_count];
}

static void kill_worker(struct cluster *cluster, struct spawned_worker *worker)
{
    put_i32(&cluster->outgoing, worker->ticket);
    tell_sentinel(cluster->hosts[worker->host], TAG_KILL);
    forget(cluster, worker);
}

static void give_up_on(struct cluster *cluster, struct spawned_worker *worker, const char *why)
{
    int ticket = worker->ticket;
    kill_worker(cluster, worker);
    cluster->listener.worker_unborn(cluster->listener.context, ticket, why);
}

void cluster_spawn(struct cluster *cluster, int host, int ticket)
{
    if (cluster->hosts[host]->stage != STAGE_UP)
        return; /* its loss is about to be told */
    GROW(cluster->workers, cluster->worker_capacity, cluster->worker_count + 1);
    cluster->workers[cluster->worker_count++] =
        (struct spawned_worker){host, ticket, NO_TID, awake_seconds(cluster)};
    put_i32(&cluster->outgoing, ticket);
    tell_sentinel(cluster->hosts[host], TAG_SPAWN);
}

void cluster_kill(struct cluster *cluster, int tid)
{
    struct spawned_worker *worker = worker_with_tid(cluster, tid);
    if (worker != NULL)
        kill_worker(cluster, worker);
}

void cluster_send(struct cluster *cluster, int tid, int tag, const void *data, size_t size)
{
    if (worker_with_tid(cluster, tid) == NULL)
        return;
    transport_send(tid, tag, data, size);
    look_soon(cluster);
}

void cluster_watch_members(struct cluster *cluster, int epoch, const int *tids, int count)
{
    int hosts[MAX_MEMBERS];
    REQUIRE(count <= MAX_MEMBERS);
    for (int i = 0; i < count; i++) {
        const struct spawned_worker *worker = worker_with_tid(cluster, tids[i]);
        hosts[i] = worker != NULL ? worker->host : -1;
    }
    watchdog_watch(&cluster->watchdog, epoch, tids, hosts, count, awake_seconds(cluster));
}

void on_worker_hello(struct cluster *cluster, struct letter *letter)
{
    struct error err;
    int ticket = 0;
    bool is_fit = hello_decode(&ticket, &letter->body, &err);
    struct spawned_worker *worker = worker_with_ticket(cluster, ticket);
    if (worker == NULL || worker->tid != NO_TID) {
        transport_sever(letter->from);
    } else if (!is_fit) {
        give_up_on(cluster, worker, err.text);
    } else {
        worker->tid = letter->from;
        pid_t pid = get_i32(&letter->body);
        int slot = get_i32(&letter->body);
        cluster->listener.worker_ready(cluster->listener.context, ticket, letter->from, pid, slot);
    }
}

void on_worker_reaped(struct host *host, struct reader *body)
{
    struct cluster *cluster = host->cluster;
    int ticket = get_i32(body);
    struct spawned_worker *worker = worker_with_ticket(cluster, ticket);
    if (worker == NULL)
        return;
    struct worker_end end = {.tid = worker->tid};
    end.crashed = get_i32(body) != 0;
    end.step = get_i64(body);
    end.last_words = get_text(body);
    forget(cluster, worker);
    if (end.tid == NO_TID)
        cluster->listener.worker_unborn(cluster->listener.context, ticket, end.last_words);
    else
        cluster->listener.worker_ended(cluster->listener.context, &end);
}

void forget_workers_of(struct host *host)
{
    struct cluster *cluster = host->cluster;
    for (size_t i = cluster->worker_count; i-- > 0;)
        if (cluster->workers[i].host == host->number)
            forget(cluster, &cluster->workers[i]);
}

void tend_workers(struct cluster *cluster)
{
    double now = awake_seconds(cluster);
    for (size_t i = 0; i < cluster->worker_count; i++)
        if (cluster->workers[i].tid == NO_TID && now - cluster->workers[i].since > BIRTH_SECONDS)
            give_up_on(cluster, &cluster->workers[i], "the worker has not reached the master in time");
}
