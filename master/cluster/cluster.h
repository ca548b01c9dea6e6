/* The virtual machine as the master sees it: hosts that come up and get lost, and workers that start and end.
 * No call blocks on a host, and no call reports back before it has returned.
 *
 * Hosts are numbered for good, in the order in which they became known. Host 0 is the master's machine. */
#ifndef MASTER_CLUSTER_CLUSTER_H
#define MASTER_CLUSTER_CLUSTER_H

#include <event2/event.h>
#include <sys/types.h>

#include "common/machine.h"
#include "master/cluster/hostfile.h"

struct worker_end {
    int tid;
    bool crashed;           /* by its own fault, and not by SIGKILL, SIGTERM or for being frozen */
    int64_t step;           /* that its slot showed; -1 before its first */
    const char *last_words; /* or else how it ended; never empty */
};

struct cluster_listener {
    void *context;
    /* Each cluster_start_host is answered by one of these two in bounded time, and a host that is up may be
     * lost later: killed, shut down, or silent for 2 s. It is then already written off, and nothing more is
     * heard from it or its workers. Losing host 0 loses all the others, which are reported right after it. */
    void (*host_up)(void *context, int host, const struct host_facts *facts);
    void (*host_lost)(void *context, int host, const char *why);
    /* Each cluster_spawn is answered by one of these two in bounded time, unless its host goes first. Once a
     * worker is ready, letters to and from it keep their order. */
    void (*worker_ready)(void *context, int ticket, int tid, pid_t pid, int slot);
    void (*worker_unborn)(void *context, int ticket, const char *why);
    /* Also for one that was frozen for 2 s, which its sentinel has then killed. Not after cluster_kill. */
    void (*worker_ended)(void *context, const struct worker_end *end);
    /* For 2 s, what one member has sent has not reached another that waits for it. */
    void (*link_cut)(void *context, int tid, int other_tid);
    /* For 20 s in which the master was listening, every member has waited without progress. */
    void (*all_stuck)(void *context);
    /* One with a tag of protocol.h, from a ready worker. */
    void (*letter)(void *context, const struct letter *letter);
};

/* At most one of the first three is given. */
struct cluster_options {
    int local_hosts;      /* 0 if not given */
    const char *hostfile; /* or NULL */
    bool attach;
    bool simd_given; /* a host that lacks the level cannot be started */
    enum simd_level simd;
};

struct cluster;

struct event_base *cluster_event_base_new(void);
/* Learns the first hosts, and starts none. `base` is of that kind. Failure is the user's to mend. */
struct cluster *cluster_open(const struct cluster_options *options, struct event_base *base,
                             struct cluster_listener listener, struct error *err);
/* Ends all that it started, within moments. Accepts NULL. Not from inside a listener's function. */
void cluster_close(struct cluster *cluster);

int cluster_host_count(const struct cluster *cluster);
const struct host_entry *cluster_host(const struct cluster *cluster, int host);
bool cluster_can_add_local_host(const struct cluster *cluster);
/* Makes a host known, from a hostfile line or, for NULL, as one more local host. Gives its number, which is
 * an old one for a name that is known, or -1. Options replace those of a host that is not up. This call alone
 * may wait, for the name service; that time counts against no host. */
int cluster_learn_host(struct cluster *cluster, const char *line, struct error *err);
/* For host 0 it starts the virtual machine, anew if that was lost. Other hosts wait for that by themselves.
 */
void cluster_start_host(struct cluster *cluster, int host);
/* Writes off a host other than 0, up or starting, with its workers. Nothing more is heard of them. */
void cluster_drop_host(struct cluster *cluster, int host);
/* Seconds, smoothed; 0 before the first measurement. */
double cluster_round_trip(const struct cluster *cluster, int host);

void cluster_spawn(struct cluster *cluster, int host, int ticket);
void cluster_kill(struct cluster *cluster, int tid);
/* To a ready worker. The caller keeps under 160 kB in flight to each, so that it cannot block. */
void cluster_send(struct cluster *cluster, int tid, int tag, const void *data, size_t size);
/* The members of the present epoch, for link_cut and all_stuck. None, between epochs. */
void cluster_watch_members(struct cluster *cluster, int epoch, const int *tids, int count);
/* Whether a SIGTERM from that process is only the machine's own daemon going down. */
bool cluster_is_own_daemon(const struct cluster *cluster, pid_t pid);

/* Real signals to real processes, whose effect is left to the ordinary detection. Harm to a host hits its
 * daemon, sentinel and workers, but never the master. A slow host's workers get 1 / factor of their time. */
void cluster_harm(struct cluster *cluster, enum harm harm, int host, int tid, double factor);

#endif
