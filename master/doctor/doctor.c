/* `steadmd doctor` starts the hosts, and a worker on each, just as a run does. So it cannot pass a host that
 * a run would fail on, and its complaints are the run's own. */
#include <argp.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "master/cluster/cluster.h"
#include "master/commands/commands.h"
#include "master/doctor/trial.h"
#include "master/text/printable.h"

/* The hosts stay up this long after the last one's start, for a few pings. */
static const struct timeval PING_TIME = {0, 450000};
/* Each step takes a few round trips. */
static const double SLOW_ROUND_TRIP = 2e-3;

enum { MOST_TRIAL_TASKS = 64, OPTION_HOSTFILE = 0x100 };

struct finding {
    enum { DEFERRED, UNANSWERED, HEALTHY, FAULTY } state;
    struct host_facts facts;
    struct error fault;
};

struct doctor {
    struct event_base *base;
    struct cluster *cluster;
    struct finding findings[MAX_HOSTS];
    int unanswered;
};

static void conclude(struct doctor *doctor, int host, const char *fault)
{
    struct finding *finding = &doctor->findings[host];
    if (finding->state == UNANSWERED && --doctor->unanswered == 0)
        event_base_loopexit(doctor->base, &PING_TIME);
    finding->state = fault == NULL ? HEALTHY : FAULTY;
    error_set(&finding->fault, "%s", fault == NULL ? "" : fault);
    make_printable(finding->fault.text, JOIN_LINES);
}

/* A worker's ticket is its host's number. */
static void host_up(void *context, int host, const struct host_facts *facts)
{
    struct doctor *doctor = context;
    doctor->findings[host].facts = *facts;
    cluster_spawn(doctor->cluster, host, host);
}

static void found_fault(void *doctor, int host, const char *why)
{
    conclude(doctor, host, why);
}

static void worker_ready(void *doctor, int ticket, int tid, pid_t pid, int slot)
{
    (void)tid, (void)pid, (void)slot;
    conclude(doctor, ticket, NULL);
}

/* An idle worker's end is left to the trial run. */
static void worker_ended(void *doctor, const struct worker_end *end)
{
    (void)doctor, (void)end;
}

static void print_finding(const struct doctor *doctor, int host, int width)
{
    const struct finding *finding = &doctor->findings[host];
    const struct host_facts *facts = &finding->facts;
    printf("%-*s  ", width, cluster_host(doctor->cluster, host)->name);
    if (finding->state == FAULTY) {
        printf("FAULT  %s\n", finding->fault.text);
        return;
    }
    if (finding->state == DEFERRED) {
        puts("skip   it is marked &; remove that to check it");
        return;
    }
    double round_trip = cluster_round_trip(doctor->cluster, host);
    printf("ok     %d core%s, %s, round trip %.2f ms\n", facts->cores, facts->cores == 1 ? "" : "s",
           simd_name(facts->simd), 1e3 * round_trip);
    if (round_trip > SLOW_ROUND_TRIP && facts->daemon_pid == 0)
        printf("%-*s  note   so far away, it will speed up only large systems\n", width, "");
}

/* Gives the number of faulty hosts, and that of tasks which would put all `started` ones to work. */
static int print_findings(const struct doctor *doctor, int started, int *tasks)
{
    int hosts = cluster_host_count(doctor->cluster), width = 0, faults = 0, cores = 0;
    for (int host = 0; host < hosts; host++)
        width = (int)fmax(width, (double)strlen(cluster_host(doctor->cluster, host)->name));
    for (int host = 0; host < hosts; host++) {
        print_finding(doctor, host, width);
        faults += doctor->findings[host].state == FAULTY;
        cores += doctor->findings[host].facts.cores;
    }
    *tasks = (int)fmax(started, fmin(cores, MOST_TRIAL_TASKS));
    return faults;
}

/* Returns how many. All are counted first, since a start can fail at once. */
static int start_hosts(struct doctor *doctor)
{
    int known = cluster_host_count(doctor->cluster), started = 0;
    for (int host = 0; host < known; host++) {
        bool deferred = cluster_host(doctor->cluster, host)->deferred;
        doctor->findings[host].state = deferred ? DEFERRED : UNANSWERED;
        started += !deferred;
    }
    doctor->unanswered = started;
    for (int host = 0; host < known; host++)
        if (doctor->findings[host].state != DEFERRED)
            cluster_start_host(doctor->cluster, host);
    return started;
}

static enum exit_status check_hosts(struct doctor *doctor, const char *hostfile, int *tasks,
                                    struct error *err)
{
    struct cluster_listener listener = {.context = doctor,
                                        .host_up = host_up,
                                        .host_lost = found_fault,
                                        .worker_ready = worker_ready,
                                        .worker_unborn = found_fault,
                                        .worker_ended = worker_ended};
    doctor->cluster =
        cluster_open(&(struct cluster_options){.hostfile = hostfile}, doctor->base, listener, err);
    if (doctor->cluster == NULL)
        return STATUS_BAD_INPUT;
    int hosts = start_hosts(doctor);
    event_base_dispatch(doctor->base);
    int faults = print_findings(doctor, hosts, tasks);
    cluster_close(doctor->cluster);
    if (faults == 0)
        return STATUS_FINISHED;
    error_set(err, "%d of %d host%s cannot be used", faults, hosts, hosts == 1 ? "" : "s");
    return STATUS_FAILED;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    if (key != OPTION_HOSTFILE)
        return ARGP_ERR_UNKNOWN;
    *(char **)state->input = argument;
    return 0;
}

enum exit_status command_doctor(int argc, char **argv, struct error *err)
{
    static const struct argp_option options[] = {
        {"hostfile", OPTION_HOSTFILE, "FILE", 0, "Check these hosts too", 0}, {0}};
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .doc =
            "Start PVM and a worker on each host, say how to fix what is wrong, and make a small trial run.",
    };
    char *hostfile = NULL;
    if (argp_parse(&parser, argc, argv, 0, NULL, &hostfile) != 0)
        return STATUS_BAD_INPUT;
    struct doctor *doctor = allocate(1, sizeof *doctor);
    doctor->base = cluster_event_base_new();
    int tasks = 0;
    enum exit_status status = check_hosts(doctor, hostfile, &tasks, err);
    event_base_free(doctor->base);
    free(doctor);
    if (status != STATUS_FINISHED)
        return status;
    printf("every host that was started has PVM, and a worker of protocol %d and numerics %d\n",
           PROTOCOL_VERSION, NUMERICS_VERSION);
    if (!trial_run(hostfile, tasks, err)) {
        error_set(err, "the trial run has failed: %s", err->text);
        return STATUS_FAILED;
    }
    printf("a trial run of %d task%s gives the same bytes as one task here\n", tasks, tasks == 1 ? "" : "s");
    return STATUS_FINISHED;
}
