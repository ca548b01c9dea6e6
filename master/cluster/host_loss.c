/* Finding that a host is lost, and writing it off. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "master/cluster/internal.h"

/* How long a host on this machine may be silent while it is seen to wait for a processor. */
static const double STARVED_SECONDS = 30;
static const double SENTINEL_END_SECONDS = 0.1;

void answer_for_daemon(struct host *host, const char *line)
{
    if (host->owes_answer)
        transport_answer_for_daemon(host->request, host->pvm_host, line);
    host->owes_answer = false;
}

/* A dead host that PVM still counts on holds up the daemons' traffic to all others. */
static void remove_from_pvm(struct host *host)
{
    struct cluster *cluster = host->cluster;
    answer_for_daemon(host, NULL);
    if (host->sentinel != NO_TID)
        transport_sever(host->sentinel);
    if (host->pvm_host == NO_TID)
        return;
    if (!cluster->options.attach) {
        transport_fail_host(host->pvm_host);
    } else if (host->sentinel != NO_TID) {
        /* The user's daemon stays if it can still report the sentinel's end. */
        transport_report_end(host->sentinel);
        double deadline = clock_now() + SENTINEL_END_SECONDS + 4 * host->round_trip;
        add_leaver(cluster, (struct leaver){0, host->sentinel, host->pvm_host, deadline});
    }
}

/* A daemon of the user's does not go with the host, and a task that is stopped would not see the master let
 * go. Host 0 takes all others with it. */
static void kill_tasks_of(const struct host *host)
{
    const struct cluster *cluster = host->cluster;
    for (size_t i = 0; i < cluster->worker_count; i++)
        if (cluster->workers[i].tid != NO_TID &&
            (host->number == 0 || cluster->workers[i].host == host->number))
            transport_kill(cluster->workers[i].tid);
    for (int number = 0; number < cluster->host_count; number++)
        if (cluster->hosts[number]->sentinel != NO_TID && (host->number == 0 || number == host->number))
            transport_kill(cluster->hosts[number]->sentinel);
}

void write_off(struct host *host)
{
    struct cluster *cluster = host->cluster;
    if (cluster->options.attach && cluster->tid != NO_TID)
        kill_tasks_of(host);
    forget_workers_of(host);
    if (host->number == 0) {
        transport_leave();
        cluster->tid = NO_TID;
    } else if (cluster->tid != NO_TID) {
        remove_from_pvm(host);
    }
    keeper_dismiss(host);
    free(host->program);
    *host = (struct host){.cluster = cluster,
                          .number = host->number,
                          .entry = host->entry,
                          .is_local = host->is_local,
                          .is_unproven = host->is_unproven};
    look_soon(cluster);
}

void lose_host(struct host *host, const char *format, ...)
{
    struct cluster *cluster = host->cluster;
    if (host->stage == STAGE_DOWN) {
        if (host->number == 0)
            write_off(host); /* --attach joins before any start */
        return;
    }
    char why[sizeof host->loss.text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    write_off(host);
    host->loss_untold = true;
    error_set(&host->loss, "%s", why);
    for (int number = 1; host->number == 0 && number < cluster->host_count; number++)
        lose_host(cluster->hosts[number], "it went with the PVM daemon on %s", host->entry.name);
}

void cluster_drop_host(struct cluster *cluster, int host)
{
    REQUIRE(host > 0 && host < cluster->host_count);
    write_off(cluster->hosts[host]);
}

static bool is_starved(const struct host *host)
{
    if (!host->is_local)
        return false;
    char sentinel = process_state(host->facts.sentinel_pid), daemon = process_state(host->facts.daemon_pid);
    return sentinel == 'R' || (sentinel == 'S' && daemon == 'R');
}

void tend_host(struct host *host)
{
    struct cluster *cluster = host->cluster;
    double waited = awake_seconds(cluster) - host->since;
    if (host->stage != STAGE_UP) {
        if (host->stage != STAGE_DOWN)
            tend_start(host, waited);
    } else if (host->pinged_at == 0) {
        host->pinged_at = clock_now();
        put_i32(&cluster->outgoing, cluster->watchdog.count);
        tell_sentinel(host, TAG_PING);
    } else if (waited >= SILENCE_SECONDS && (waited >= STARVED_SECONDS || !is_starved(host))) {
        lose_host(host, "it has been silent for %.0f s", waited);
    }
}
