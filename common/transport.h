/* The one module that calls PVM. A process is in one virtual machine at a time, and uses it from one thread.
 */
#ifndef COMMON_TRANSPORT_H
#define COMMON_TRANSPORT_H

#include <sys/types.h>

#include "common/bytes.h"
#include "common/error.h"

enum { NO_TID = 0 };

/* Tags from here on are those of protocol.h. The ones below are for running the machine itself. */
enum { FIRST_RUN_TAG = 100 };

struct letter {
    int from, tag;
    struct reader body; /* valid until the next transport_receive; sends may come in between */
};

/* In a worker, over a direct route. It may block until the receiver reads, or until the end of a receiver
 * that transport_watch_peer has named. What is sent to a dead task is dropped. */
void transport_send(int to, int tag, const void *data, size_t size);
/* Does not wait. A worker ends here once its daemon or the master is gone. */
bool transport_receive(struct letter *letter);
/* After transport_receive has found nothing: until a letter may have come, `descriptor` is readable, or the
 * time is up. Says whether it is readable. */
bool transport_sleep(int descriptor, double seconds);
/* Lets the end of that task release a send that is blocked on it. Naming one again costs nothing. */
void transport_watch_peer(int tid);

/* The rest is for running the machine: master/cluster and worker/sentinel. */

/* Letters that the transport writes itself. `from` is the task that they are about. */
enum {
    TAG_TASK_ENDED = 1, /* see transport_report_end */
    TAG_ROUTE_CLOSED,   /* see transport_report_closing */
    TAG_DAEMON_GONE,    /* to the master, which must then leave */
    TAG_DAEMON_WANTED,  /* to the hoster: I32 the request, I32 the host, and pvmd's command line as text */
    FIRST_MACHINE_TAG = 10,
};

enum transport_role {
    ROLE_MASTER, /* opens no route, outlives its daemon, and gives up any call that blocks for seconds */
    ROLE_WORKER, /* and sentinel: opens a direct route to each task that it writes to */
    ROLE_ERRAND, /* writes through the daemons */
};

/* At the daemon with that socket or, for NULL, the one that PVM finds by itself. Gives the tid, or NO_TID. */
int transport_join(enum transport_role role, const char *daemon_socket, struct error *err);
/* The master leaves at once; others wait until their last letter is on its way. */
void transport_leave(void);
/* Unsets what the user has set for a PVM of their own, and a private one must not inherit. */
void transport_forget_environment(void);
/* libpvm closes and reuses them in any call. */
int transport_descriptors(const int **descriptors);

pid_t transport_daemon_pid(void);
/* Blocks while the daemon is frozen. */
void transport_call_daemon(void);
/* The tid of the daemon that a task runs under, which also stands for its host. */
int transport_host_of(int tid);

void transport_report_end(int tid);
/* Only after a letter has come over that route. */
void transport_report_closing(int tid);
/* This process exits when that task ends, even from inside a blocked call. */
void transport_depend_on(int tid);
/* And also when the route to it closes. */
void transport_depend_on_route(int tid);
/* Has the route close once that task's machine has given no sign for seconds. Only for a route with little
 * traffic, since a receiver that is full counts as gone. False if PVM could open no direct route. */
bool transport_keep_probing(int tid);
/* Closes the route, so that nothing more comes over it and nothing waits for it. */
void transport_sever(int tid);

/* On the named host, or "." for this one. Blocks for minutes if that host is dead. Gives NO_TID on failure.
 */
int transport_spawn(const char *program, char **arguments, const char *host, struct error *err);
/* SIGKILL, by way of the daemons. */
void transport_kill(int tid);

struct pvm_host {
    int tid, speed;
    const char *name; /* valid until the next transport_hosts */
};

/* The caller frees the list. */
int transport_hosts(struct pvm_host **hosts);
/* Takes a line of a PVM hostfile, and gives the host or NO_TID. Blocks for minutes while any host is dead. */
int transport_add_host(const char *line, struct error *err);
/* Makes PVM give a host up now instead of in three minutes, which also releases all that waits for it. */
void transport_fail_host(int host);
/* From now on this process starts the daemons of new hosts. Each TAG_DAEMON_WANTED needs an answer. */
bool transport_become_hoster(struct error *err);
/* `line` is what the new daemon has printed, or NULL if there is none. */
void transport_answer_for_daemon(int request, int host, const char *line);

#endif
