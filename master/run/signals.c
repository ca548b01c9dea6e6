/* SIGINT, SIGTERM and SIGHUP stop the run at a checkpoint. libevent's own signals would not tell who sent
 * them. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

#include "common/clock.h"
#include "master/run/run.h"

/* A terminal, a wrapper and a batch system may each pass on the same request. */
static const double ECHO_SECONDS = 0.5;

struct arrival {
    int signal;
    pid_t sender;
};

static int arrivals[2];
static double first_stop_at;

static void note_arrival(int signal, siginfo_t *info, void *unused)
{
    (void)unused;
    int saved = errno;
    struct arrival arrival = {signal, info->si_pid};
    (void)!write(arrivals[1], &arrival, sizeof arrival);
    errno = saved;
}

static void on_arrival(evutil_socket_t descriptor, short what, void *context)
{
    (void)what;
    struct run *run = context;
    struct arrival arrival;
    if (read(descriptor, &arrival, sizeof arrival) != sizeof arrival ||
        cluster_is_own_daemon(run->cluster, arrival.sender))
        return;
    double now = clock_now();
    if (first_stop_at == 0) {
        first_stop_at = now;
        terminal_say(run, "stopping at a checkpoint; Ctrl-C again stops at once, at the one before");
    }
    bool at_once = arrival.signal == SIGINT && now - first_stop_at > ECHO_SECONDS;
    run_tell(run, (struct coordinator_event){.kind = EVENT_STOP, .deadline = at_once ? now : INFINITY});
}

struct event *signals_watch(struct run *run)
{
    REQUIRE(pipe2(arrivals, O_CLOEXEC | O_NONBLOCK) == 0);
    struct sigaction noting = {.sa_sigaction = note_arrival, .sa_flags = SA_SIGINFO | SA_RESTART}, hangup;
    sigaction(SIGINT, &noting, NULL);
    sigaction(SIGTERM, &noting, NULL);
    /* nohup has asked for the run to outlive its terminal. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &noting, NULL);
    struct event *watch = event_new(run->base, arrivals[0], EV_READ | EV_PERSIST, on_arrival, run);
    REQUIRE(watch != NULL && event_add(watch, NULL) == 0);
    return watch;
}
