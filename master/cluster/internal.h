/* What the files of this folder share. */
#ifndef MASTER_CLUSTER_INTERNAL_H
#define MASTER_CLUSTER_INTERNAL_H

#include <netinet/in.h>
#include <sys/select.h>

#include "master/cluster/cluster.h"
#include "master/cluster/watchdog.h"

/* In the order of a start. With --attach there is no keeper, and it begins at STAGE_AWAITS_PVM. */
enum host_stage {
    STAGE_DOWN,
    STAGE_AWAITS_KEEPER,
    STAGE_AWAITS_PVM, /* until host 0 has its daemon */
    STAGE_AWAITS_DAEMON,
    STAGE_AWAITS_SENTINEL,
    STAGE_UP,
};

/* A child process that is a keeper, or the ssh that runs one. */
struct keeper {
    pid_t pid;
    int socket;
    struct event *readable;
    struct bytes input;
    struct error complaint; /* the last line that was not the keeper's own */
};

struct host {
    struct cluster *cluster;
    int number;
    struct host_entry entry;
    bool is_local;
    bool is_unproven; /* the entry came from a command, and has not brought the host up yet */

    /* Of the present start. */
    enum host_stage stage;
    int ticket;
    double since; /* that stage began or, once it is up, the last letter came */
    struct keeper keeper;
    char *program;
    int pvm_host, sentinel;
    bool owes_answer; /* to PVM, which adds no other host until then */
    int request;
    struct host_facts facts;
    double pinged_at; /* 0 unless a ping is unanswered */
    double round_trip;

    /* Of the last one. */
    bool loss_untold;
    struct error loss;
};

struct spawned_worker {
    int host, ticket;
    int tid; /* NO_TID until it is ready */
    double since;
};

/* Something that has been told to end, and is dealt with harshly if it has not by the deadline. */
struct leaver {
    pid_t pid;              /* a keeper, or else: */
    int sentinel, pvm_host; /* on a daemon of the user's, which may be alive */
    double deadline;
};

enum { DAEMONS_REMEMBERED = 8 };

struct cluster {
    struct cluster_options options;
    struct cluster_listener listener;
    struct event_base *base;
    struct event *tick, *soon, *readable[FD_SETSIZE];
    /* Stands still while the master does, so that only time in which it listened counts against others. */
    double awake, awake_at;

    char *program;                      /* steadmd-worker, beside this program */
    struct in_addr address, listens_on; /* they differ while the machine has lost the former */
    int tid, last_ticket;
    pid_t daemons[DAEMONS_REMEMBERED]; /* host 0's, the newest first */

    struct host *hosts[MAX_HOSTS];
    int host_count;
    struct spawned_worker *workers;
    size_t worker_count, worker_capacity;
    struct leaver *leavers;
    size_t leaver_count, leaver_capacity;
    struct watchdog watchdog;
    struct bytes outgoing;
};

/* cluster.c */
double awake_seconds(struct cluster *cluster);
/* Must follow every call of the transport, which may have read letters and closed descriptors. */
void look_soon(struct cluster *cluster);
/* Sends `outgoing`, and empties it. */
void tell_sentinel(struct host *host, enum machine_tag tag);

/* roster.c */
bool learn_first_hosts(struct cluster *cluster, struct error *err);
/* Sets `listens_on`, for a new daemon on host 0. */
void choose_listening_address(struct cluster *cluster);

/* keepers.c */
bool keeper_start(struct host *host, struct error *err);
void keeper_tell(struct host *host, const char *format, ...) PRINTF_LIKE(2);
void keeper_dismiss(struct host *host);
void add_leaver(struct cluster *cluster, struct leaver leaver);
void forget_leaver(struct cluster *cluster, int sentinel);
void tend_leavers(struct cluster *cluster);

/* host_start.c */
bool join_pvm(struct cluster *cluster, const char *daemon_socket, struct error *err);
void on_keeper_line(struct host *host, const char *line);
void on_daemon_wanted(struct cluster *cluster, struct reader *request);
void on_start_news(struct cluster *cluster, struct letter *letter);
void tend_start(struct host *host, double waited);

/* host_loss.c */
/* `line` is NULL if the daemon will not come. */
void answer_for_daemon(struct host *host, const char *line);
void lose_host(struct host *host, const char *format, ...) PRINTF_LIKE(2);
void write_off(struct host *host);
void tend_host(struct host *host);

/* workers.c */
struct spawned_worker *worker_with_tid(const struct cluster *cluster, int tid);
void on_worker_hello(struct cluster *cluster, struct letter *letter);
void on_worker_reaped(struct host *host, struct reader *body);
void forget_workers_of(struct host *host);
void tend_workers(struct cluster *cluster);

#endif
