/* A host's keeper starts its PVM daemon in a private folder. When its input closes, as it does however the
 * master ends, it ends the daemon and all its tasks and removes that folder. It makes no PVM call, so nothing
 * that happens to the virtual machine can hold it up. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/network.h"
#include "common/scratch.h"
#include "config.h"
#include "worker/sentinel/modes.h"

enum { MOST_WORDS = 16, LINE_SIZE = 1024 };
/* In pvmd's arguments, counted from the end: the first host's ADDRESS:PORT, the MTU, this host's number. */
enum { FIRST_HOST_FROM_END = 3 };

static struct {
    char *folder;
    pid_t daemon;
    int signals;
} self;

static void clean_up(void)
{
    if (self.daemon > 0) {
        kill(-self.daemon, SIGKILL);
        kill(self.daemon, SIGKILL); /* in case it has no group of its own yet */
        while (wait(NULL) > 0)
            continue;
    }
    scratch_folder_remove(self.folder);
}

static void block_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGHUP);
    sigaddset(&set, SIGCHLD);
    self.signals = signalfd(-1, &set, SFD_CLOEXEC);
    sigaddset(&set, SIGPIPE);
    sigprocmask(SIG_SETMASK, &set, NULL);
}

/* Returns when `input` is readable. Exits on a signal, at the daemon's end, or when the master's side closes.
 */
static void await(int input)
{
    struct pollfd set[] = {{input, POLLIN, 0}, {self.signals, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    while (poll(set, COUNT_OF(set), -1) < 0)
        continue;
    if (set[0].revents == 0)
        exit(STATUS_FINISHED);
}

static bool read_line(int input, char line[LINE_SIZE])
{
    size_t length = 0;
    for (; length < LINE_SIZE - 1; length++) {
        await(input);
        if (read(input, line + length, 1) != 1)
            return false;
        if (line[length] == '\n')
            break;
    }
    line[length] = '\0';
    return true;
}

[[noreturn]] static void become_daemon(char **command, int output, pid_t keeper)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != keeper)
        _exit(STATUS_FAILED);
    /* At each spawn pvmd closes every descriptor that it could have. */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max < FD_SETSIZE ? files.rlim_max : FD_SETSIZE;
    setrlimit(RLIMIT_NOFILE, &files);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    execvp(command[0], command);
    dprintf(STDERR_FILENO,
            "cannot run %s (%s); install PVM, or give its daemon's path with dx= in the hostfile\n",
            command[0], strerror(errno));
    _exit(STATUS_FAILED);
}

/* Gives a descriptor for what it prints. */
static int start_daemon(char **command)
{
    transport_forget_environment();
    unsetenv("PVMSOCK");
    setenv("PVM_TMP", self.folder, 1);
    setenv("PVM_ALLOW_ROOT", "1", 1);
    int output[2];
    pid_t keeper = getpid();
    self.daemon = pipe2(output, O_CLOEXEC) == 0 ? fork() : -1;
    if (self.daemon < 0)
        fatal("cannot start a process: %s", strerror(errno));
    if (self.daemon == 0)
        become_daemon(command, output[1], keeper);
    close(output[1]);
    return output[0];
}

/* The address goes through a hostfile, so that pvmd looks up no name. */
static int start_first_daemon(char *program, const char *address)
{
    char *path = text_new("%s/hosts", self.folder);
    FILE *file = fopen(path, "we");
    if (file == NULL || fprintf(file, "&" FIRST_HOST_LABEL " ip=%s\n", address) < 0 || fclose(file) != 0)
        fatal("cannot write %s: %s", path, strerror(errno));
    int output = start_daemon((char *[]){program, "-n" FIRST_HOST_LABEL, path, NULL});
    free(path);
    return output;
}

/* It listens on the address by which this machine reaches the first host, whatever its own name means. */
static int start_next_daemon(char *program, char *arguments)
{
    /* -S: wait for nothing on the input. -f: stay in the foreground. */
    char *command[MOST_WORDS + 2] = {program, "-S", "-f"}, own[16];
    int count = 3;
    for (char *word; count < MOST_WORDS && (word = strsep(&arguments, " ")) != NULL;)
        command[count++] = word;
    struct in_addr first = {htonl((uint32_t)strtoul(command[count - FIRST_HOST_FROM_END], NULL, 16))};
    struct in_addr address = first;
    if (!is_own_address(first) && !address_toward(first, &address))
        fatal("it has no route to the master's address %s; give the master's machine a line with ip= in the "
              "hostfile",
              inet_ntoa(first));
    snprintf(own, sizeof own, "%08x:0000", ntohl(address.s_addr));
    command[count] = own;
    return start_daemon(command);
}

void be_keeper(char **arguments)
{
    block_signals();
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP}, NULL);
    prctl(PR_SET_PDEATHSIG, SIGCONT); /* so that even a stopped keeper sees its input close */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    atexit(clean_up);
    struct error err;
    self.folder = scratch_folder_new(&err);
    if (self.folder == NULL)
        fatal("%s", err.text);
    /* systemd clears old files out of /tmp, but spares a locked folder. */
    flock(open(self.folder, O_RDONLY | O_CLOEXEC), LOCK_SH);
    char *program = own_program(), line[LINE_SIZE];
    dprintf(STDOUT_FILENO, "\n" KEEPER_SAYS "ready %d %d %s\n", PROTOCOL_VERSION, NUMERICS_VERSION, program);
    free(program);
    if (!read_line(STDIN_FILENO, line))
        exit(STATUS_FINISHED);

    char *daemon = arguments[0] != NULL ? arguments[0] : PVMD_PATH, *rest = line;
    bool is_first = strcmp(strsep(&rest, " "), "first") == 0;
    if (rest == NULL)
        fatal("the order \"%s\" is incomplete", line);
    int output = is_first ? start_first_daemon(daemon, rest) : start_next_daemon(daemon, rest);
    const char *success = is_first ? self.folder : "ddpro<";
    bool started = false;
    while (!started && read_line(output, line)) {
        started = strncmp(line, success, strlen(success)) == 0;
        dprintf(STDOUT_FILENO, "%s%s\n", started ? KEEPER_SAYS "started " : "", line);
    }
    while (started && read_line(output, line))
        continue;
    /* pvmd may close its output long before it ends. */
    if (started)
        await(-1);
    exit(STATUS_FAILED);
}
