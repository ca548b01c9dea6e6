/* Letters, and the routes that they take. */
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
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/transport_internal.h"

/* Notices that go to handlers, which libpvm runs wherever it reads, even inside a blocked send. */
enum { NOTICE_ROUTE = TAG_DAEMON_WANTED + 1, NOTICE_PEER_ENDED, NOTICE_NEEDED_GONE };
static_assert((int)NOTICE_NEEDED_GONE < (int)FIRST_MACHINE_TAG, "the notices need tags of their own");

enum { SOCKET_BUFFER_BYTES = 1 << 20, ORPHANED_AFTER_MS = 3500 };
/* Counted in ticks, so that time spent suspended counts as one. */
enum { TICK_MICROSECONDS = 100000, PATIENCE_TICKS = 40 };

static struct {
    enum transport_role role;
    int tid, daemon;            /* `daemon` is a descriptor */
    int route_peer[FD_SETSIZE]; /* by descriptor; stale once libpvm has closed it */
    int *watched;
    size_t watched_count, watched_capacity;
    struct bytes body;
    FILE *nowhere, *real_stderr;
} self;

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

static volatile sig_atomic_t ticks_blocked, blocking_route;

static void on_tick(int signal)
{
    (void)signal;
    int saved = errno, ticks = ++ticks_blocked;
    if (ticks % PATIENCE_TICKS == 0)
        shutdown(ticks == PATIENCE_TICKS ? blocking_route : self.daemon, SHUT_RDWR);
    errno = saved;
}

void transport_begin_call(int receiver)
{
    if (self.role != ROLE_MASTER)
        return;
    ticks_blocked = 0;
    blocking_route = receiver == NO_TID ? self.daemon : route_to(receiver);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, TICK_MICROSECONDS}, {0, TICK_MICROSECONDS}}, NULL);
    self.real_stderr = stderr;
    stderr = self.nowhere;
}

int transport_end_call(int result)
{
    if (self.role == ROLE_MASTER) {
        stderr = self.real_stderr;
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    }
    return result;
}

/* Takes the C library's place, for libpvm's sake. That fixes a route's receive buffer at 32 kB before the
 * handshake, which limits its window for good and can leave it below one loopback segment: the route then
 * moves 64 kB in 200 ms. Left alone, the kernel sizes it well. */
int setsockopt(int fd, int level, int optname, const void *optval, socklen_t optlen)
{
    if (level == SOL_SOCKET && optname == SO_RCVBUF)
        return 0;
    return (int)syscall(SYS_setsockopt, fd, level, optname, optval, optlen);
}

static void set_option(int socket, int level, int name, int value)
{
    setsockopt(socket, level, name, &value, sizeof value);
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
        error_set(err, "%s", transport_complaint(tid));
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
    transport_begin_call(to);
    /* A failure means that the daemon is gone, which the next receive finds too. */
    transport_end_call(pvm_psend(to, tag, (void *)data, (int)size, PVM_BYTE));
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
        transport_read_daemon_request(buffer, size, &self.body);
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

#if __has_feature(address_sanitizer)
/* PVM never frees a few strings of its own. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libpvm3.so";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
#endif
