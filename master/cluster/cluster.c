/* The cluster's place in the event loop: letters in, and a tick that judges silence. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "master/cluster/internal.h"

static const struct timeval TICK = {0, 100000}, AT_ONCE = {0, 0};

/* More in one turn would keep the rest of the event loop waiting. */
enum { LETTERS_IN_A_TURN = 64 };

double awake_seconds(struct cluster *cluster)
{
    double now = clock_now();
    cluster->awake += fmin(now - cluster->awake_at, LONGEST_GAP_SECONDS);
    cluster->awake_at = now;
    return cluster->awake;
}

void look_soon(struct cluster *cluster)
{
    evtimer_add(cluster->soon, &AT_ONCE);
}

void tell_sentinel(struct host *host, enum machine_tag tag)
{
    struct cluster *cluster = host->cluster;
    if (host->stage == STAGE_UP)
        transport_send(host->sentinel, (int)tag, cluster->outgoing.data, cluster->outgoing.size);
    cluster->outgoing.size = 0;
    look_soon(cluster);
}

static struct host *host_with_sentinel(const struct cluster *cluster, int tid)
{
    for (int number = 0; number < cluster->host_count; number++)
        if (cluster->hosts[number]->stage == STAGE_UP && cluster->hosts[number]->sentinel == tid)
            return cluster->hosts[number];
    return NULL;
}

static void on_beat(struct host *host, struct reader *beat)
{
    double seconds = clock_now() - host->pinged_at;
    /* Delays at either end only ever add to it, so it falls faster than it rises. */
    if (host->round_trip == 0 || seconds < host->round_trip)
        host->round_trip = seconds;
    else
        host->round_trip += 0.1 * (fmin(seconds, 2 * host->round_trip) - host->round_trip);
    host->pinged_at = 0;
    watchdog_hear_beat(&host->cluster->watchdog, host->number, beat, host->since);
}

static void on_sentinel_letter(struct host *host, struct letter *letter)
{
    host->since = awake_seconds(host->cluster);
    if (letter->tag == TAG_BEAT)
        on_beat(host, &letter->body);
    else if (letter->tag == TAG_WORKER_ENDED)
        on_worker_reaped(host, &letter->body);
    else if (letter->tag == TAG_ROUTE_CLOSED || letter->tag == TAG_TASK_ENDED)
        lose_host(host, "its PVM daemon or its sentinel has ended");
}

static void on_letter(struct cluster *cluster, struct letter *letter)
{
    if (letter->tag >= FIRST_RUN_TAG) {
        if (worker_with_tid(cluster, letter->from) == NULL)
            return;
        watchdog_hear_letter(&cluster->watchdog, cluster->awake);
        cluster->listener.letter(cluster->listener.context, letter);
        return;
    }
    struct host *host = host_with_sentinel(cluster, letter->from);
    if (host != NULL)
        on_sentinel_letter(host, letter);
    else if (letter->tag == TAG_DAEMON_GONE)
        lose_host(cluster->hosts[0], "its PVM daemon has ended");
    else if (letter->tag == TAG_DAEMON_WANTED)
        on_daemon_wanted(cluster, &letter->body);
    else if (letter->tag == TAG_WORKER_HELLO)
        on_worker_hello(cluster, letter);
    else if (letter->tag == TAG_HOST_HELLO || letter->tag == TAG_HOST_ADDED || letter->tag == TAG_HOST_FAILED)
        on_start_news(cluster, letter);
    if (letter->tag == TAG_TASK_ENDED)
        forget_leaver(cluster, letter->from);
}

static void tell_losses(struct cluster *cluster)
{
    for (int number = 0; number < cluster->host_count; number++) {
        struct host *host = cluster->hosts[number];
        if (!host->loss_untold)
            continue;
        struct error why = host->loss;
        host->loss_untold = false;
        cluster->listener.host_lost(cluster->listener.context, number, why.text);
    }
}

static void on_readable(evutil_socket_t descriptor, short what, void *context);

static void poll_descriptors(struct cluster *cluster)
{
    bool wanted[FD_SETSIZE] = {false};
    const int *descriptors = NULL;
    for (int i = transport_descriptors(&descriptors) - 1; i >= 0; i--)
        wanted[descriptors[i]] = true;
    for (int descriptor = 0; descriptor < FD_SETSIZE; descriptor++) {
        struct event **event = &cluster->readable[descriptor];
        if (wanted[descriptor] && *event == NULL) {
            *event = event_new(cluster->base, descriptor, EV_READ | EV_PERSIST, on_readable, cluster);
            REQUIRE(*event != NULL && event_add(*event, NULL) == 0);
        } else if (!wanted[descriptor] && *event != NULL) {
            event_free(*event);
            *event = NULL;
        }
    }
}

/* Says whether no letter is left. */
static bool take_letters(struct cluster *cluster)
{
    struct letter letter;
    int taken = 0;
    for (tell_losses(cluster); taken < LETTERS_IN_A_TURN && transport_receive(&letter); taken++) {
        on_letter(cluster, &letter);
        tell_losses(cluster);
    }
    poll_descriptors(cluster);
    if (taken == LETTERS_IN_A_TURN)
        look_soon(cluster);
    return taken < LETTERS_IN_A_TURN;
}

static void on_readable(evutil_socket_t descriptor, short what, void *context)
{
    (void)descriptor, (void)what;
    take_letters(context);
}

/* If that host does not answer, workers that open a route are held up through no fault of their link. */
static bool is_adding_a_host(const struct cluster *cluster)
{
    for (int number = 0; number < cluster->host_count; number++)
        if (cluster->hosts[number]->stage == STAGE_AWAITS_SENTINEL)
            return true;
    return false;
}

static void on_tick(evutil_socket_t descriptor, short what, void *context)
{
    (void)descriptor, (void)what;
    struct cluster *cluster = context;
    /* A beat may wait behind other letters. While they keep coming, time stands still. */
    if (!take_letters(cluster)) {
        cluster->awake_at = clock_now();
        return;
    }
    for (int number = 0; number < cluster->host_count; number++)
        tend_host(cluster->hosts[number]);
    tell_losses(cluster);
    tend_workers(cluster);
    tend_leavers(cluster);
    if (is_adding_a_host(cluster))
        return;
    struct diagnosis diagnosis = watchdog_judge(&cluster->watchdog, awake_seconds(cluster));
    if (diagnosis.kind == LINK_IS_CUT)
        cluster->listener.link_cut(cluster->listener.context, diagnosis.tid, diagnosis.other_tid);
    else if (diagnosis.kind == ALL_ARE_STUCK)
        cluster->listener.all_stuck(cluster->listener.context);
}

/* libpvm closes and reuses descriptors behind our back, which epoll would not follow. */
struct event_base *cluster_event_base_new(void)
{
    struct event_config *config = event_config_new();
    REQUIRE(config != NULL && event_config_avoid_method(config, "epoll") == 0);
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_IGNORE_ENV);
    struct event_base *base = event_base_new_with_config(config);
    REQUIRE(base != NULL);
    event_config_free(config);
    return base;
}

struct cluster *cluster_open(const struct cluster_options *options, struct event_base *base,
                             struct cluster_listener listener, struct error *err)
{
    struct cluster *cluster = allocate(1, sizeof *cluster);
    cluster->options = *options;
    cluster->listener = listener;
    cluster->base = base;
    cluster->awake_at = clock_now();
    cluster->soon = evtimer_new(base, on_readable, cluster);
    cluster->tick = event_new(base, -1, EV_PERSIST, on_tick, cluster);
    REQUIRE(cluster->soon != NULL && cluster->tick != NULL && event_add(cluster->tick, &TICK) == 0);

    char *program = own_program();
    *strrchr(program, '/') = '\0';
    cluster->program = text_new("%s/" WORKER_PROGRAM, program);
    free(program);
    if (learn_first_hosts(cluster, err))
        return cluster;
    cluster_close(cluster);
    return NULL;
}

void cluster_close(struct cluster *cluster)
{
    if (cluster == NULL)
        return;
    for (int number = 0; number < cluster->host_count; number++)
        write_off(cluster->hosts[number]);
    for (int number = 0; number < cluster->host_count; number++)
        free(cluster->hosts[number]);
    transport_leave();
    poll_descriptors(cluster);
    for (tend_leavers(cluster); cluster->leaver_count > 0; tend_leavers(cluster))
        usleep(500);
    watchdog_free(&cluster->watchdog);
    event_free(cluster->tick);
    event_free(cluster->soon);
    bytes_free(&cluster->outgoing);
    free(cluster->workers);
    free(cluster->leavers);
    free(cluster->program);
    free(cluster);
}

double cluster_round_trip(const struct cluster *cluster, int host)
{
    return cluster->hosts[host]->round_trip;
}

bool cluster_is_own_daemon(const struct cluster *cluster, pid_t pid)
{
    for (int i = 0; i < DAEMONS_REMEMBERED; i++)
        if (pid > 0 && cluster->daemons[i] == pid)
            return true;
    return false;
}

void cluster_harm(struct cluster *cluster, enum harm harm, int host, int tid, double factor)
{
    const struct spawned_worker *worker = harm == HARM_KILL_TASK ? worker_with_tid(cluster, tid) : NULL;
    if (harm == HARM_KILL_TASK && worker == NULL)
        return;
    put_i32(&cluster->outgoing, (int32_t)harm);
    put_i32(&cluster->outgoing, tid);
    put_f64(&cluster->outgoing, factor);
    tell_sentinel(cluster->hosts[worker != NULL ? worker->host : host], TAG_HARM);
}
