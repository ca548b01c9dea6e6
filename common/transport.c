#include "common/transport.h"

#include <errno.h>
#include <limits.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

/* After stdio.h, which they need. */
#include <pvm3.h>
#include <pvmproto.h>

#include "common/memory.h"

/* Notices that go to handlers, which libpvm runs wherever it reads, even inside a blocked send. */
enum { NOTICE_ROUTE = TAG_DAEMON_WANTED + 1, NOTICE_PEER_ENDED, NOTICE_NEEDED_GONE };
_Static_assert((int)NOTICE_NEEDED_GONE < (int)FIRST_MACHINE_TAG, "the notices need tags of their own");

enum { SOCKET_BUFFER_BYTES = 1 << 20, ORPHANED_AFTER_MS = 3500, TICKLE_FAIL_HOST = 8 };
/* Counted in ticks, so that time spent suspended counts as one. */
enum { TICK_MICROSECONDS = 100000, PATIENCE_TICKS = 40 };
enum { LONGEST_PAUSE_MICROSECONDS = 100000 };

static struct {
    enum transport_role role;
    int tid, daemon;            /* `daemon` is a descriptor */
    int route_peer[FD_SETSIZE]; /* by descriptor; stale once libpvm has closed it */
    int *watched;
    size_t watched_count, watched_capacity;
    struct bytes body;
    FILE *nowhere, *real_stderr;
} self;

static volatile sig_atomic_t ticks_blocked, blocking_route;

static void on_tick(int signal)
{
    (void)signal;
    int saved = errno, ticks = ++ticks_blocked;
    if (ticks % PATIENCE_TICKS == 0)
        shutdown(ticks == PATIENCE_TICKS ? blocking_route : self.daemon, SHUT_RDWR);
    errno = saved;
}

/* libpvm has no timeouts, and prints what it meets to stderr. In the master, a call between these two is
 * silent, and is ended by closing the descriptor that it waits for. */
static void begin_call(int descriptor)
{
    if (self.role != ROLE_MASTER)
        return;
    ticks_blocked = 0;
    blocking_route = descriptor;
    setitimer(ITIMER_REAL, &(struct itimerval){{0, TICK_MICROSECONDS}, {0, TICK_MICROSECONDS}}, NULL);
    self.real_stderr = stderr;
    stderr = self.nowhere;
}

static int end_call(int result)
{
    if (self.role == ROLE_MASTER) {
        stderr = self.real_stderr;
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    }
    return result;
}

#define GUARDED(call) (begin_call(self.daemon), end_call(call))

static const char *pvm_complaint(int code)
{
    switch (code) {
    case PvmSysErr:
        return "the PVM daemon does not answer";
    case PvmNoFile:
        return "there is no such program";
    case PvmNoHost:
        return "PVM does not know that host";
    case PvmCantStart:
        return "PVM cannot start its daemon there";
    case PvmDupHost:
        return "PVM has that host already, under another name";
    case PvmBadVersion:
        return "its PVM is of another version";
    case PvmOutOfRes:
        return "PVM is out of processes or descriptors";
    default:
        return pvm_strerror();
    }
}

static int own_daemon(void)
{
    return pvm_tidtohost(self.tid) | INT_MIN;
}

static int unpack_int(void)
{
    int value = 0;
    pvm_upkint(&value, 1, 1);
    return value;
}

static void set_option(int socket, int level, int name, int value)
{
    setsockopt(socket, level, name, &value, sizeof value);
}

int transport_descriptors(const int **descriptors)
{
    int *list = NULL, count = self.tid == NO_TID ? 0 : pvm_getfds(&list);
    *descriptors = list;
    return count;
}

/* The daemon's descriptor stands in where there is no direct route. */
static int route_to(int tid)
{
    const int *descriptors = NULL;
    for (int i = transport_descriptors(&descriptors) - 1; i > 0; i--)
        if (self.route_peer[descriptors[i]] == tid)
            return descriptors[i];
    return self.daemon;
}

void transport_sever(int tid)
{
    int route = route_to(tid);
    if (route == self.daemon)
        return;
    setsockopt(route, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    shutdown(route, SHUT_RDWR);
}

static int on_route(int buffer)
{
    int tid = unpack_int(), route = unpack_int();
    REQUIRE(route >= 0 && route < FD_SETSIZE);
    self.route_peer[route] = tid;
    set_option(route, SOL_SOCKET, SO_SNDBUF, SOCKET_BUFFER_BYTES);
    set_option(route, SOL_SOCKET, SO_RCVBUF, SOCKET_BUFFER_BYTES);
    /* As libpvm sets it, closing a cut route would take a minute. */
    setsockopt(route, SOL_SOCKET, SO_LINGER, &(struct linger){0, 0}, sizeof(struct linger));
    return pvm_freebuf(buffer);
}

static int on_peer_ended(int buffer)
{
    int tid = unpack_int();
    transport_sever(tid);
    for (size_t i = 0; i < self.watched_count; i++)
        if (self.watched[i] == tid)
            self.watched[i] = self.watched[--self.watched_count];
    return pvm_freebuf(buffer);
}

static int on_needed_gone(int buffer)
{
    (void)buffer;
    exit(STATUS_FINISHED);
}

static void use_daemon_at(const char *socket)
{
    /* Tasks prove their user, and meet each other, through files beside the daemon's socket. libpvm keeps the
     * pointer that getenv first gave it, so a later daemon's folder must go into the same memory. */
    static char folder[PATH_MAX];
    const char *slash = strrchr(socket, '/');
    snprintf(folder, sizeof folder, "PVM_TMP=%.*s", slash == NULL ? 0 : (int)(slash - socket), socket);
    putenv(folder);
    setenv("PVMSOCK", socket, 1);
    transport_forget_environment();
}

void transport_forget_environment(void)
{
    static const char *const names[] = {"PVM_EXPORT",     "PVM_VMID",   "PVM_WD",    "PVM_MAX_TASKS",
                                        "PVMCTX",         "PVMEPID",    "PVMDDEBUG", "PVMTASKDEBUG",
                                        "PVMNETSOCKPORT", "PVMHOSTFILE"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        unsetenv(names[i]);
}

int transport_join(enum transport_role role, const char *daemon_socket, struct error *err)
{
    signal(SIGPIPE, SIG_IGN);
    self.role = role;
    setenv("PVM_ALLOW_ROOT", "1", 1);
    if (role == ROLE_MASTER && self.nowhere == NULL) {
        self.nowhere = fopencookie(NULL, "w", (cookie_io_functions_t){0});
        REQUIRE(self.nowhere != NULL);
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, NULL);
    }
    if (daemon_socket != NULL)
        use_daemon_at(daemon_socket);
    pvm_setopt(PvmAutoErr, 0);
    /* libpvm's socket will get the lowest free descriptor. */
    self.daemon = dup(STDERR_FILENO);
    close(self.daemon);
    int tid = GUARDED(pvm_mytid());
    if (tid < 0) {
        error_set(err, "%s", pvm_complaint(tid));
        return NO_TID;
    }
    self.tid = tid;
    const int *descriptors = NULL;
    REQUIRE(transport_descriptors(&descriptors) > 0);
    self.daemon = descriptors[0];
    pvm_setopt(PvmResvTids, 1);
    pvm_setopt(PvmRoute, role == ROLE_WORKER ? PvmRouteDirect : PvmAllowDirect);
    pvm_addmhf(-1, NOTICE_ROUTE, -1, on_route);
    pvm_addmhf(-1, NOTICE_PEER_ENDED, -1, on_peer_ended);
    pvm_addmhf(-1, NOTICE_NEEDED_GONE, -1, on_needed_gone);
    pvm_notify(PvmRouteAdd, NOTICE_ROUTE, -1, NULL);
    return tid;
}

void transport_leave(void)
{
    if (self.tid == NO_TID)
        return;
    if (self.role == ROLE_MASTER)
        shutdown(self.daemon, SHUT_RDWR);
    GUARDED(pvm_exit());
    self.tid = NO_TID;
    self.watched_count = 0;
}

void transport_send(int to, int tag, const void *data, size_t size)
{
    REQUIRE(size <= INT_MAX && self.tid != NO_TID);
    begin_call(self.role == ROLE_MASTER ? route_to(to) : self.daemon);
    /* A failure means that the daemon is gone, which the next receive finds too. */
    end_call(pvm_psend(to, tag, (void *)data, (int)size, PVM_BYTE));
}

static void read_daemon_request(int buffer, int size)
{
    struct pvmminfo info;
    pvm_getminfo(buffer, &info);
    put_i32(&self.body, info.wid);
    unpack_int(); /* the number of hosts, which transport_add_host keeps at one */
    put_i32(&self.body, unpack_int());
    char *text = allocate((size_t)size + 1, 1);
    for (int field = 0; field < 3; field++) /* options, login, command */
        pvm_upkstr(text);
    put_text(&self.body, text);
    free(text);
}

bool transport_receive(struct letter *letter)
{
    if (self.tid == NO_TID)
        return false;
    int buffer = GUARDED(pvm_nrecv(-1, -1)), size = 0;
    /* libpvm queues the notice of a closed route without counting it as received. */
    if (buffer == 0 && self.role == ROLE_MASTER)
        buffer = GUARDED(pvm_nrecv(-1, -1));
    if (buffer == 0)
        return false;
    if (buffer < 0 && self.role != ROLE_MASTER)
        exit(STATUS_FINISHED);
    *letter = (struct letter){.tag = TAG_DAEMON_GONE};
    self.body.size = 0;
    if (buffer > 0)
        pvm_bufinfo(buffer, &size, &letter->tag, &letter->from);
    if (letter->tag == TAG_TASK_ENDED || letter->tag == TAG_ROUTE_CLOSED) {
        letter->from = unpack_int();
    } else if (letter->tag == SM_STHOST) {
        letter->tag = TAG_DAEMON_WANTED;
        read_daemon_request(buffer, size);
    } else if (size > 0 && pvm_upkbyte(bytes_extend(&self.body, (size_t)size), size, 1) < 0) {
        self.body.size = 0;
    }
    letter->body = reader_of(self.body.data, self.body.size);
    return true;
}

bool transport_sleep(int descriptor, double seconds)
{
    struct pollfd set[FD_SETSIZE + 1];
    const int *descriptors = NULL;
    int count = transport_descriptors(&descriptors);
    for (int i = 0; i < count; i++)
        set[i] = (struct pollfd){.fd = descriptors[i], .events = POLLIN};
    set[count] = (struct pollfd){.fd = descriptor, .events = POLLIN};
    struct timespec limit = {(time_t)seconds, (long)(1e9 * (seconds - (double)(time_t)seconds))};
    return ppoll(set, (nfds_t)count + 1, &limit, NULL) > 0 && set[count].revents != 0;
}

static void notify(int what, int tag, int tid)
{
    GUARDED(pvm_notify(what, tag, 1, &tid));
}

void transport_watch_peer(int tid)
{
    for (size_t i = 0; i < self.watched_count; i++)
        if (self.watched[i] == tid)
            return;
    GROW(self.watched, self.watched_capacity, self.watched_count + 1);
    self.watched[self.watched_count++] = tid;
    notify(PvmTaskExit, NOTICE_PEER_ENDED, tid);
}

void transport_report_end(int tid)
{
    notify(PvmTaskExit, TAG_TASK_ENDED, tid);
}

void transport_report_closing(int tid)
{
    notify(PvmRouteDelete, TAG_ROUTE_CLOSED, tid);
}

void transport_depend_on(int tid)
{
    notify(PvmTaskExit, NOTICE_NEEDED_GONE, tid);
}

static bool stays_on_this_machine(int route)
{
    struct sockaddr_in near = {0}, far = {0};
    getsockname(route, (struct sockaddr *)&near, &(socklen_t){sizeof near});
    getpeername(route, (struct sockaddr *)&far, &(socklen_t){sizeof far});
    return near.sin_family != AF_INET || near.sin_addr.s_addr == far.sin_addr.s_addr;
}

void transport_depend_on_route(int tid)
{
    notify(PvmRouteDelete, NOTICE_NEEDED_GONE, tid);
}

bool transport_keep_probing(int tid)
{
    int route = route_to(tid);
    if (route == self.daemon || stays_on_this_machine(route))
        return route != self.daemon;
    /* The other kernel answers these probes even while its task is stopped. */
    set_option(route, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(route, IPPROTO_TCP, TCP_KEEPIDLE, 1);
    set_option(route, IPPROTO_TCP, TCP_KEEPINTVL, 1);
    set_option(route, IPPROTO_TCP, TCP_USER_TIMEOUT, ORPHANED_AFTER_MS);
    return true;
}

pid_t transport_daemon_pid(void)
{
    struct ucred peer = {0};
    getsockopt(self.daemon, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.pid;
}

void transport_call_daemon(void)
{
    GUARDED(pvm_pstat(self.tid));
}

int transport_host_of(int tid)
{
    return pvm_tidtohost(tid);
}

int transport_spawn(const char *program, char **arguments, const char *host, struct error *err)
{
    int tid = 0, count = GUARDED(pvm_spawn((char *)program, arguments, PvmTaskHost, (char *)host, 1, &tid));
    if (count == 1)
        return tid;
    error_set(err, "cannot start %s: %s", program, pvm_complaint(count < 0 ? count : tid));
    return NO_TID;
}

void transport_kill(int tid)
{
    GUARDED(pvm_sendsig(tid, SIGKILL));
}

int transport_hosts(struct pvm_host **hosts)
{
    struct pvmhostinfo *info = NULL;
    int count = 0, formats = 0;
    if (GUARDED(pvm_config(&count, &formats, &info)) < 0)
        count = 0;
    *hosts = allocate((size_t)count + 1, sizeof **hosts);
    for (int i = 0; i < count; i++)
        (*hosts)[i] = (struct pvm_host){info[i].hi_tid, info[i].hi_speed, info[i].hi_name};
    return count;
}

int transport_add_host(const char *line, struct error *err)
{
    int host = 0, count = 0;
    /* PVM adds one host at a time. */
    for (useconds_t pause = 1000; (count = pvm_addhosts((char *[]){(char *)line}, 1, &host)) == PvmAlready;) {
        usleep(pause);
        pause += pause < LONGEST_PAUSE_MICROSECONDS ? pause / 8 : 0;
    }
    if (count == 1)
        return host;
    error_set(err, "%s", pvm_complaint(count < 0 ? count : host));
    return NO_TID;
}

void transport_fail_host(int host)
{
    GUARDED(pvm_tickle(2, (int[]){TICKLE_FAIL_HOST, host}, NULL, NULL));
}

/* pvm_reg_hoster toggles a flag that outlives pvm_exit, so it would work for a process's first daemon only.
 */
bool transport_become_hoster(struct error *err)
{
    pvm_initsend(PvmDataDefault);
    pvm_pkint(&(int){true}, 1, 1);
    int result = GUARDED(pvm_send(own_daemon(), TM_HOSTER));
    if (result >= 0)
        result = GUARDED(pvm_recv(-1, TM_HOSTER));
    if (result >= 0)
        result = unpack_int();
    return result >= 0 || error_set(err, "%s", pvm_complaint(result));
}

void transport_answer_for_daemon(int request, int host, const char *line)
{
    struct pvmminfo info;
    int buffer = pvm_initsend(PvmDataDefault);
    pvm_pkint((int[]){1, host}, 2, 1); /* pvmd wants the count, though the man page calls it implied */
    pvm_pkstr((char *)(line != NULL ? line : "PvmCantStart"));
    pvm_getminfo(buffer, &info);
    info.wid = request;
    pvm_setminfo(buffer, &info);
    GUARDED(pvm_send(own_daemon(), SM_STHOSTACK));
}
