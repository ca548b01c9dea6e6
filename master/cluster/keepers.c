/* The master's child processes: each is a host's keeper, or the ssh that runs one on another machine. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "master/cluster/internal.h"
#include "master/cluster/shell.h"

static const double LEAVING_SECONDS = 3;

enum { LONGEST_LINE = 8192 };

[[noreturn]] static void become_keeper(char **command, bool is_local, int socket, pid_t master)
{
    /* Either keeps Ctrl-C away. A session also keeps ssh from prompting, but Linux may schedule it as a group
     * of its own, which would undo `nice` for the workers. */
    if (is_local)
        setpgid(0, 0);
    else
        setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != master)
        _exit(STATUS_FAILED);
    for (int signal = 1; signal < NSIG; signal++)
        sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        dup2(socket, stream);
    closefrom(STDERR_FILENO + 1); /* PVM's would stay open */
    execvp(command[0], command);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", command[0], strerror(errno));
    _exit(STATUS_FAILED);
}

static void take_line(struct host *host, char *line)
{
    size_t length = strlen(line);
    if (length > 0 && line[length - 1] == '\r')
        line[--length] = '\0';
    if (strncmp(line, KEEPER_SAYS, strlen(KEEPER_SAYS)) == 0)
        on_keeper_line(host, line + strlen(KEEPER_SAYS));
    else if (length > 0)
        error_set(&host->keeper.complaint, "%s", line);
}

static void on_keeper_gone(struct host *host)
{
    const char *complaint = host->keeper.complaint.text;
    if (complaint[0] == '\0')
        lose_host(host, host->is_local ? "its PVM daemon has ended"
                                       : "its PVM daemon or its ssh session has ended");
    else
        lose_host(host, "%s%s", complaint, host->stage == STAGE_AWAITS_KEEPER ? shell_remedy(complaint) : "");
}

static void on_readable(evutil_socket_t socket, short what, void *context)
{
    (void)what;
    struct host *host = context;
    char chunk[512];
    ssize_t size = recv(socket, chunk, sizeof chunk, MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR))
        on_keeper_gone(host);
    /* A line may lose the host, and with it the keeper. */
    for (ssize_t i = 0; i < size && host->keeper.pid != 0; i++) {
        struct bytes *input = &host->keeper.input;
        if (chunk[i] != '\n' && input->size < LONGEST_LINE)
            put_bytes(input, chunk + i, 1);
        if (chunk[i] != '\n')
            continue;
        char *line = text_new("%.*s", (int)input->size, input->size > 0 ? (const char *)input->data : "");
        input->size = 0;
        take_line(host, line);
        free(line);
    }
}

/* libpvm can use only descriptors below FD_SETSIZE, and the largest runs need those for their routes. */
static int moved_out_of_the_way(int socket)
{
    struct rlimit files;
    rlim_t wanted = FD_SETSIZE + 2 * MAX_HOSTS;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < wanted && files.rlim_max >= wanted)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){wanted, files.rlim_max});
    int moved = fcntl(socket, F_DUPFD_CLOEXEC, FD_SETSIZE);
    if (moved < 0)
        return socket;
    close(socket);
    return moved;
}

bool keeper_start(struct host *host, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_system(err, "cannot open a socket");
    char **command = shell_command(&host->entry, host->is_local, host->cluster->program);
    /* Until it has reset them, the child must not run the master's handlers. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t master = getpid(), pid = fork();
    if (pid == 0)
        become_keeper(command, host->is_local, ends[1], master);
    bool ok = pid > 0 || error_system(err, "cannot start a process");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    shell_command_free(command);
    close(ends[1]);
    if (!ok) {
        close(ends[0]);
        return false;
    }
    ends[0] = moved_out_of_the_way(ends[0]);
    host->keeper = (struct keeper){.pid = pid, .socket = ends[0]};
    host->keeper.readable = event_new(host->cluster->base, ends[0], EV_READ | EV_PERSIST, on_readable, host);
    REQUIRE(host->keeper.readable != NULL && event_add(host->keeper.readable, NULL) == 0);
    return true;
}

void keeper_tell(struct host *host, const char *format, ...)
{
    char line[LONGEST_LINE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    char *text = text_new("%s\n", line);
    /* If that fails, reading will too. */
    send(host->keeper.socket, text, strlen(text), MSG_NOSIGNAL);
    free(text);
}

void keeper_dismiss(struct host *host)
{
    struct keeper *keeper = &host->keeper;
    if (keeper->pid == 0)
        return;
    event_free(keeper->readable);
    close(keeper->socket);
    bytes_free(&keeper->input);
    kill(keeper->pid, SIGTERM);
    kill(keeper->pid, SIGCONT);
    add_leaver(host->cluster, (struct leaver){.pid = keeper->pid, .deadline = clock_now() + LEAVING_SECONDS});
    keeper->pid = 0;
}

void add_leaver(struct cluster *cluster, struct leaver leaver)
{
    GROW(cluster->leavers, cluster->leaver_capacity, cluster->leaver_count + 1);
    cluster->leavers[cluster->leaver_count++] = leaver;
}

void forget_leaver(struct cluster *cluster, int sentinel)
{
    for (size_t i = cluster->leaver_count; i-- > 0;)
        if (cluster->leavers[i].sentinel == sentinel)
            cluster->leavers[i] = cluster->leavers[--cluster->leaver_count];
}

static bool has_left(struct cluster *cluster, const struct leaver *leaver)
{
    bool is_late = clock_now() > leaver->deadline;
    if (leaver->pid > 0) {
        if (is_late)
            kill(leaver->pid, SIGKILL);
        return waitpid(leaver->pid, NULL, is_late ? 0 : WNOHANG) != 0;
    }
    if (is_late && cluster->tid != NO_TID) {
        transport_fail_host(leaver->pvm_host);
        look_soon(cluster);
    }
    return is_late || cluster->tid == NO_TID;
}

void tend_leavers(struct cluster *cluster)
{
    for (size_t i = cluster->leaver_count; i-- > 0;)
        if (has_left(cluster, &cluster->leavers[i]))
            cluster->leavers[i] = cluster->leavers[--cluster->leaver_count];
}
